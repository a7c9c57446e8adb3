"""`stream-engine history`."""

import logging
from typing import TYPE_CHECKING, Annotated

from typer import Option

from stream_drivers.errors import UserError
from stream_engine.cli import options

if TYPE_CHECKING:
    from stream_engine.store.athlete import AthleteStore

log = logging.getLogger(__name__)


def command(
    athlete: Annotated[str, Option(metavar="ID", help="Whose sessions")] = "me",
    as_json: Annotated[bool, Option("--json", help="Print a JSON list")] = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV")] = False,
    reference_power: Annotated[
        float | None,
        Option(
            metavar="W",
            min=1,
            max=2000,
            help="Compare heart rates at this power [default: the usual]",
        ),
    ] = None,
    exclude: Annotated[
        str | None, Option(metavar="KEY", help="Keep a session, but unlearn it")
    ] = None,
    include: Annotated[str | None, Option(metavar="KEY", help="Undo --exclude")] = None,
    give: Annotated[
        str | None, Option(metavar="KEY", help="Give a session --to an athlete")
    ] = None,
    to: Annotated[str | None, Option(metavar="ID", help="Who gets what --give names")] = None,
    erase: Annotated[
        str | None, Option(metavar="KEY", help="Delete a session and its recording")
    ] = None,
    data_dir: options.DataDir = None,
    config_file: options.ConfigFile = None,
) -> None:
    """Show sessions and trends, or change which sessions count.

    A session's KEY is in the first column of the table.
    """
    from msgspec import json

    from stream_engine.analysis import history
    from stream_engine.outputs import history as show
    from stream_engine.settings.config import load
    from stream_engine.store.athlete import AthleteStore

    if as_json and as_csv:
        raise UserError("choose one of --json and --csv")
    if bool(give) != bool(to) or to == athlete:
        raise UserError("--give KEY goes with --to and another athlete's ID")
    keys = [key for key in (exclude, include, give, erase) if key]
    if len(keys) > 1:
        raise UserError("change one session at a time")
    config = load(config_file)
    store = AthleteStore(config.data_path(data_dir), athlete)
    if keys:
        from stream_engine.pipeline import amend

        past = amend.named(store, *keys)
        try:
            with store.writing():
                if erase:
                    amend.erase(store, past, config.export_dir)
                elif to:
                    with AthleteStore(store.folder.parent, to).writing() as other:
                        amend.give(store, past, other, config.export_dir)
                else:
                    store.exclude(past.key, bool(exclude))
        except OSError as error:
            raise UserError(f"{error.filename or store.folder}: {error.strerror}") from None
    entries = history.entries(store.sessions(), reference_power)
    if as_json:
        print(json.encode(entries).decode())
    elif as_csv:
        print(show.as_csv(entries), end="")
    elif entries:
        print(show.as_text(entries), end="")
        _suggest(store)
    else:
        log.info(
            "No sessions in %s yet: ride, or `stream-engine replay --learn FILE`", store.folder
        )


def _suggest(store: "AthleteStore") -> None:
    from msgspec import structs

    from stream_engine.coaching.suggest import suggest_thresholds

    recent = [past for past in store.sessions() if not past.excluded][-40:]
    totals = (past.summary.training for past in recent if past.sport == recent[-1].sport)
    suggested = {k: v for k, v in structs.asdict(suggest_thresholds(totals)).items() if v}
    if suggested:
        values = ", ".join(f"{name}: {value:.0f}" for name, value in suggested.items())
        print(f"\nThe best recent efforts ({recent[-1].sport}) suggest at least\n  {values}")
