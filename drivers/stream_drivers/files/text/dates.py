"""Dates as people spell them. One without a time zone is in this computer's."""

import contextlib
import re
from datetime import datetime

_NUMERIC_DATE = re.compile(r"(?<![\d:.])(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d{2})(?![\d:])")
_YEAR = re.compile(r"\d{4}|\d[-/. ]\w+[-/., ]+\d\d")


def orders(text: str, hint: str | None) -> list[str]:
    """The orders of day and month in which this date can be read."""
    date = _NUMERIC_DATE.search(text)
    if not date:
        return ["mdy"]
    if hint:
        return [hint]
    first, second = int(date[1]), int(date[3])
    if date[2] == "." or first > 12 or first == second:
        return ["dmy"]
    return ["mdy"] if second > 12 else ["dmy", "mdy"]


def unix_s(text: str, order: str) -> float | None:
    """None if it is no date."""
    if len(text) > 64 or not _YEAR.search(text):
        return None
    with contextlib.suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(text).timestamp()
    from dateutil import parser

    day_first = order == "dmy" and bool(_NUMERIC_DATE.search(text))
    text = re.sub(r"(?:GMT|UTC)(?=[-+]\d)| \(.*\)$", "", text.replace("_", " "))
    with contextlib.suppress(ValueError, ArithmeticError, OSError):
        date = parser.parse(text, dayfirst=day_first, yearfirst=order == "ymd", tzinfos=_zone)
        return date.timestamp()
    return None


def _zone(name: str | None, offset_s: int | None) -> int | None:
    """Names such as CST mean different zones in different places, so only an offset counts."""
    return offset_s


def ambiguous(text: str) -> str:
    return (
        f"the date in {text!r} may have its day or its month first, so the session is undated; "
        "give --date-order dmy or mdy"
    )
