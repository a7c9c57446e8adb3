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
_SEPARATORS = "\t;,| "
_LINE = re.compile(rb"[^\r\n]+")
_NUMERIC = re.compile(r"[\s\"']*[-+]?[.,]?\d[-+\d\s\"'.,;:|/eETZ]*")
_NUMBER_FIRST = re.compile(r"[-+\[(]?[.,]?\d")


@dataclass(frozen=True)
class Layout:
    separator: str
    headings: dict[int, Heading]  # by column; empty for bare numbers
    names: list[str]  # every cell of the header, or of the first row of bare numbers
    body: int  # the offset of the first row
    above: list[str]  # the lines before the header


def find(data: bytes) -> Layout:
    """The first header with a signal and numbers below it, or else the first bare numbers."""
    start = 3 if data.startswith(b"\xef\xbb\xbf") else 0
    found = (m for m in _LINE.finditer(data, start, _HEAD_BYTES) if m[0].strip(b' \t,;"'))
    matches: list[re.Match[bytes]] = []
    lines: list[str] = []
    numeric = 0
    for match in itertools.islice(found, _HEAD_LINES):
        matches.append(match)
        lines.append(match[0].decode(errors="replace"))
        numeric = numeric + 1 if _NUMERIC.fullmatch(lines[-1]) else 0
        if numeric == 12:
            break
    untimed = None
    for at, line in enumerate(lines):
        if not _NUMERIC.fullmatch(line) and (header := _header(line, lines[at + 1 : at + 9])):
            layout = Layout(*header, matches[at].end(), lines[:at])
            if any(h.role in ("time", "date", "rr") for h in layout.headings.values()):
                return layout
            untimed = layout
    if untimed:
        return untimed
    for at in range(len(lines)):
        rows = lines[at : at + 3]
        if all(map(_NUMERIC.fullmatch, rows)):
            separator = _bare_separator(lines[at : at + 12])
            names = cut(rows[0], separator)
            if at and len(names) > 2:
                break
            return Layout(separator, {}, names, matches[at].start(), lines[:at])
    raise NoWorkout("has no column of heart rate, power, RR intervals or ECG")


def cut(line: str, separator: str) -> list[str]:
    """The cells of one line, without the empty ones at its end."""
    if separator == " ":
        cells = re.findall(r'"[^"]*"|\S+(?: [(\[][^)\]]*[)\]])?', line)
    else:
        reader = csv.reader([line.replace("\0", "")], delimiter=separator, skipinitialspace=True)
        cells = next(reader, [])
    cells = [cell.strip().strip("\"'") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _header(line: str, below: list[str]) -> tuple[str, dict[int, Heading], list[str]] | None:
    """The line as a header, cut by whichever separator gives the most known columns."""
    line = line.lstrip("#% ")
    options = [(s, cut(line, s)) for s in _SEPARATORS if s in line]
    options.insert(0, ("\n", [line]))  # one column, in which a comma is a decimal mark
    if " " in line and re.search(r"\S  +\S", line):
        options.append((" ", re.split(r"  +", line.strip())))
    best = None
    for separator, names in options:
        if separator == "\n" and re.search(r"[\t;,|]", line):
            continue
        rows = [cut(row, "\t" if separator == "\n" else separator) for row in below]
        if rows and not any(map(_NUMBER_FIRST.match, rows[0])):  # perhaps a row of units
            units = itertools.chain(rows[0], itertools.repeat(""))
            names = [
                f"{n} ({u})" if 0 < len(u) < 9 else n for n, u in zip(names, units, strict=False)
            ]
        headings = {i: h for i, name in enumerate(names) if len(name) < 80 and (h := heading(name))}
        if _heads(headings, rows, separator, len(names)) and len(headings) > len(
            best[1] if best else ()
        ):
            best = separator, headings, names
    return best


def _heads(headings: dict[int, Heading], rows: list[list[str]], separator: str, width: int) -> bool:
    roles = {h.role for h in headings.values()}
    if {"event", "value", "time"} <= roles:
        return True
    if not roles & SIGNALS:
        return False
    rows = [row for row in rows if any(_NUMBER_FIRST.match(cell) for cell in row)]
    if separator in "\n ":  # a title has words too, so ask for an exact fit
        cells = [row if separator == " " else row[0].split() for row in rows]
        return bool(rows) and (
            all(len(row) == width for row in cells[-3:]) or width == 1 == len(rows[0])
        )
    if len(roles) == 1 and not all(len(row) >= min(width, 2) for row in rows[:2]):
        return False
    wider = [row for row in rows if len(row) > width]
    if separator == "," and "rr" not in roles and len(wider) > len(rows) / 2:
        if not any("." in cell for row in wider for cell in row):
            raise UserError(
                "its rows have more cells than its header, as if commas were both separators and "
                "decimal marks; save it with semicolons"
            )
    return any(len(row) > min(headings) for row in rows)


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
