"""The options that settle an ambiguous file, for every command that reads files."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, get_type_hints

import typer

from stream_drivers.files import Hints

_OPTIONS = {
    "sport": typer.Option(help="The sport, whatever the file says"),
    "date_order": typer.Option(help="How to read a date such as 01/02/2024"),
    "time_unit": typer.Option(help="The unit of a table's column of time"),
    "rr_unit": typer.Option(help="The unit of RR intervals in a text file"),
    "ecg_unit": typer.Option(help="The unit of an ECG in a text file"),
    "sample_rate_hz": typer.Option(
        "--sample-rate", metavar="HZ", min=0.01, max=20_000, help="For a table with no times"
    ),
}


def with_hints(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's parameter `hints: Hints` with one option for each hint."""

    @functools.wraps(command)
    def wrapper(**options: Any) -> None:
        hints = Hints(**{name: options.pop(name) for name in _OPTIONS})
        command(**options, hints=hints)

    keyword = inspect.Parameter.KEYWORD_ONLY
    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [p.replace(kind=keyword) for p in own if p.name != "hints"] + [
        inspect.Parameter(name, keyword, default=None, annotation=Annotated[kind, _OPTIONS[name]])
        for name, kind in get_type_hints(Hints).items()
    ]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
