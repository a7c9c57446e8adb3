"""Where a text file's table starts, how its cells are separated, and what its columns are."""

import csv
import itertools
import re
from dataclasses import dataclass

from stream_drivers.errors import UserError
from stream_drivers.files.limits import NoWorkout
from stream_drivers.files.text.names import SIGNALS, Heading, heading

_HEAD_BYTES = 65536
_HEAD_LINES = 200  # titles and summaries above the header
_LINE = re.compile(rb"[^\r\n\0][^\r\n]*")
_NUMERIC = re.compile(r"[\s\"']*[-+]?[.,]?\d[-+\d\s\"'.,;:|/eETZ]*")
_STAMP = re.compile(r"\d:\d\d:\d\d")
_VAGUE = re.compile(r"(?i)rr|interval|beat|val|data|\b(ms|s|[xy]|v\d)\b")  # could head intervals
_NUMBER_FIRST = re.compile(r"[-+\[(]?[.,]?\d")
_SAMPLE_ROWS = 12
_SHORT_PREAMBLE = 4  # a longer one may hold tables of its own, such as Wahoo's laps
# Headers in which the intervals have a name that means something else in other files.
_RR_COLUMN = {("duration", "offline"): 0, ("secs", "hr", "msecs"): 2}  # Polar Flow, GoldenCheetah
_STAGES_ROW = re.compile(r"0:[0-5]\d,0(\.\d\d?)?,\d\d?(\.\d\d?)?,\d{1,4},[12]?\d?\d,[12]?\d?\d")
_STAGES_NAMES = ["Time", "Distance", "Speed", "Watts", "HR", "RPM"]


@dataclass(frozen=True)
class Layout:
    separator: str
    headings: dict[int, Heading]  # by column; empty for bare numbers
    names: list[str]  # every cell of the header, or of the first row of bare numbers
    body: int  # the offset of the first row
    above: list[str]  # the lines before the header
    runs_on: bool = False  # the cells past the header's last column are more intervals
    warning: str = ""


def find(data: bytes) -> Layout:
    """The first header with a signal and numbers below it, or else the first bare numbers."""
    matches, lines = _head(data)
    untimed = None
    for at, line in enumerate(lines):
        if not _NUMERIC.fullmatch(line) and (header := _header(line, lines[at + 1 : at + 9])):
            runs_on = _runs_on(lines[at + 1 :], *header)
            layout = Layout(*header, matches[at].end(), lines[:at], runs_on)
            if any(h.role in ("time", "date", "rr") for h in layout.headings.values()):
                return layout
            if not untimed or untimed.names != layout.names:  # a header may come again
                untimed = layout
    if untimed:
        return untimed
    if len(lines) >= _SAMPLE_ROWS and all(map(_STAGES_ROW.fullmatch, lines[:_SAMPLE_ROWS])):
        warning = f"has no header; read as a Stages bike's {', '.join(_STAGES_NAMES)}"
        headings = _headings(_STAGES_NAMES, [])
        return Layout(",", headings, _STAGES_NAMES, matches[0].start(), [], warning=warning)
    for at in range(len(lines)):
        rows = lines[at : at + 3]
        if all(map(_NUMERIC.fullmatch, rows)):
            separator = _bare_separator(lines[at : at + _SAMPLE_ROWS])
            names = cut(rows[0], separator)
            if at and not _may_be_intervals(lines[at - 1], separator, len(names)):
                break
            return Layout(separator, {}, names, matches[at].start(), lines[:at])
    raise NoWorkout("has no table of heart rate, power, RR intervals or ECG")


def _head(data: bytes) -> tuple[list[re.Match[bytes]], list[str]]:
    """The first lines that hold anything, up to a good sample of rows."""
    start = 3 if data.startswith(b"\xef\xbb\xbf") else 0
    found = (m for m in _LINE.finditer(data, start, _HEAD_BYTES) if m[0].strip(b' \t,;"'))
    matches, lines, numeric, worded = [], [], 0, 0
    for match in itertools.islice(found, _HEAD_LINES):
        matches.append(match)
        lines.append(line := match[0].decode(errors="replace"))
        numeric = numeric + 1 if _NUMERIC.fullmatch(line) else 0
        worded += not numeric and not line.startswith("#")
        if numeric == _SAMPLE_ROWS and worded <= _SHORT_PREAMBLE:
            break
    return matches, lines


def _runs_on(
    lines: list[str], separator: str, headings: dict[int, Heading], names: list[str]
) -> bool:
    """Whether intervals spill past the last column. Their running sum there is none of them."""
    last = len(names) - 1
    if last not in headings or headings[last].role != "rr":
        return False
    long = (line for line in lines if separator == " " or line.count(separator) > last)
    tails = [tail for line in long if len(tail := cut(line, separator)[last:]) > 1]
    # Both cells are spelled alike, so their digits compare whatever the marks between them.
    sums = [[int("0" + re.sub(r"[^0-9]", "", c[:20])) for c in t] for t in tails if len(t) == 2]
    grows = (after - before > rr / 2 for (rr, before), (_, after) in itertools.pairwise(sums))
    return bool(tails) and not (len(sums) > 2 and sum(grows) > 0.8 * (len(sums) - 1))


def _may_be_intervals(above: str, separator: str, width: int) -> bool:
    """Whether the line above bare numbers is a title, and not the header of something else."""
    names = cut(above, separator)
    if width == 1:
        return not heading(above[:80])
    return width == 2 and (len(names) != 2 or bool(_VAGUE.search(names[1])))


def cut(line: str, separator: str) -> list[str]:
    """The cells of one line, without the empty ones at its end."""
    if separator == " ":
        cells = re.findall(r'"[^"]*"|\S+(?: [(\[][^)\]]{0,30}[)\]])?', line)
    else:
        reader = csv.reader([line.replace("\0", "")], delimiter=separator, skipinitialspace=True)
        cells = next(reader, [])
    cells = [cell.strip().strip("\"'") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _header(line: str, below: list[str]) -> tuple[str, dict[int, Heading], list[str]] | None:
    """The line as a header, cut by whichever separator gives the most known columns."""
    line = line.lstrip("#% ").removeprefix("col,")  # X-trainer starts its header with a label
    ways = [(separator, cut(line, separator)) for separator in "\t;,|" if separator in line]
    if not ways:
        ways = [(" ", cut(line, " "))]
        ways.insert(0, ("\t", [line.strip('" ')]))  # one column, in which a comma is a decimal mark
        ways.append((" ", re.split("  +", line.strip())))
    best: tuple[str, dict[int, Heading], list[str]] | None = None
    for separator, names in ways:
        if 2 * sum(bool(_NUMERIC.fullmatch(name)) for name in names) >= len(names):
            continue  # a row, such as `12.5,V`
        headings = _headings(names, cut(below[0], separator) if below else [])
        roles = {found.role for found in headings.values()}
        useful = roles & SIGNALS or {"event", "value", "time"} <= roles
        if useful and len(headings) > (len(best[1]) if best else 0):
            rows = [cut(row, separator) for row in below]
            rows = [row for row in rows if any(map(_NUMBER_FIRST.match, row))]
            if _fits(rows, separator, len(names), headings):
                best = separator, _stamps(rows[0], headings) | headings, names
    return best


def _headings(names: list[str], below: list[str]) -> dict[int, Heading]:
    if (rr := _RR_COLUMN.get(tuple(name.lower() for name in names))) is not None:
        return _headings(names[:rr], []) | {rr: Heading("rr", "ms", 0)}
    units = (
        [] if any(map(_NUMBER_FIRST.match, below)) else below
    )  # they may have a row of their own
    found = (
        (len(unit) < 9 and heading(f"{name} ({unit})")) or heading(name) if len(name) < 80 else None
        for name, unit in zip(names, itertools.chain(units, itertools.repeat("")), strict=False)
    )
    return {column: head for column, head in enumerate(found) if head}


def _stamps(row: list[str], headings: dict[int, Heading]) -> dict[int, Heading]:
    """Failing a column that is named as time, one of any name that looks like it."""
    if any(found.role == "time" for found in headings.values()):
        return {}
    return {i: Heading("time", "", 0) for i, cell in enumerate(row) if _STAMP.search(cell)}


def _fits(rows: list[list[str]], separator: str, width: int, headings: dict[int, Heading]) -> bool:
    """Whether these rows of numbers belong to that header: a title can hold a known word too."""
    if not rows:
        return False
    if width == 1:
        return len(re.findall(r"[\d.,]+(?:[eE][-+]?\d+)?", " ".join(rows[-1]))) == 1
    if separator == " ":
        # Computrainer's last name heads 24 cells. A date with a space in it would shift the rest.
        is_open = len(headings) > 3 and width - 1 not in headings and ":" not in "".join(rows[0])
        return all(len(row) == width or (is_open and len(row) > 2 * width) for row in rows[:3])
    wider = [row for row in rows if len(row) > width and "." not in "".join(row)]
    last = headings.get(width - 1)
    if separator == "," and len(wider) > len(rows) / 2 and not (last and last.role == "rr"):
        if len(headings) == 1:
            return False
        raise UserError(
            "its rows have more cells than its header, as if commas were both separators and "
            "decimal marks; save it with semicolons"
        )
    return len(headings) > 1 or any(len(row) > max(width > 2, *headings) for row in rows)


def _bare_separator(rows: list[str]) -> str:
    rows = [row.strip().rstrip(",;") for row in rows if _NUMERIC.fullmatch(row)]
    for separator in "\t;|":
        if separator in rows[0]:
            return separator
    if all(re.search(r"\d\"?\s+\"?\d", row) for row in rows):
        return " "
    # `0,812` is one number, and `1,812` below `0,790` is too, unless the first part counts up.
    pairs = [re.fullmatch(r"(\d+),\d+", row) for row in rows]
    firsts = [int(pair[1][:20]) for pair in pairs if pair]
    counts_up = len(firsts) > 2 and firsts == sorted(firsts) and len(set(firsts)) > len(firsts) / 2
    if all(pair or "," not in row for pair, row in zip(pairs, rows, strict=True)) and not counts_up:
        return ";" if firsts else ","
    return ","
