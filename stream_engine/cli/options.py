"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option


def _positive(value: float | None) -> float | None:
    if value is not None and not value > 0:
        raise BadParameter("must be above 0")
    return value


ConfigFile = Annotated[
    Path | None,
    Option("--config", metavar="FILE", help="Settings [default: config.yaml in the user's folder]"),
]
DataDir = Annotated[
    Path | None,
    Option("--data-dir", metavar="DIR", help="Where athletes' models and recordings are kept"),
]
Whose = Annotated[
    str | None,
    Option("--athlete", metavar="ID", help="Who rode it [default: me, or a .rec's own athlete]"),
]
Jsonl = Annotated[bool, Option("--jsonl", help="Print each message as a line of JSON")]
Only = Annotated[
    str | None,
    Option("--only", metavar="KIND,KIND", help="With --jsonl: just these, as state,bout"),
]
Broker = Annotated[
    str | None, Option("--broker", metavar="URL", help="Publish to this mqtt:// or mqtts:// URL")
]
Prefix = Annotated[
    str | None, Option("--prefix", metavar="TOPIC", help="The first level of every topic")
]
Speed = Annotated[
    float | None,
    Option("--speed", metavar="X", callback=_positive, help="Run at X times real time"),
]
Duration = Annotated[
    float | None,
    Option("--duration", metavar="SECONDS", callback=_positive, help="End cleanly after this long"),
]
PlanFile = Annotated[
    Path | None, Option("--plan", metavar="FILE", help="Coach this .zwo, .erg, .mrc or YAML plan")
]
Force = Annotated[bool, Option("--force", help="Overwrite the output if it is there")]


def kinds(only: str | None) -> frozenset[str]:
    """The kinds that `--only` asks for; `session` is always among them."""
    from stream_drivers.errors import UserError
    from stream_engine.messages import KINDS

    asked = {kind.strip().lower() for kind in only.split(",")} - {""} if only else {*KINDS}
    if unknown := asked - {*KINDS}:
        raise UserError(f"--only: no kind {min(unknown)!r}; the kinds are {', '.join(KINDS)}")
    return frozenset({"session", *asked})
