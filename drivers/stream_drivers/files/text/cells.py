"""Columns of cells, cut from a table's bytes."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from stream_drivers.files.limits import check_rows
from stream_drivers.files.text import scan
from stream_drivers.readings import Floats

# Spellings that are too rare for the kernel: 1 234, 1'234, −5, and a unit after the number.
_LOOSE = re.compile(r"([-−+]?)(\d{1,3}(?:[ '’]\d{3})+|\d+)([.,]\d+)?\s*[a-zA-Zμ%/]{0,5}")
_MISSING = {"na", "n/a", "#n/a", "nan", "null", "none", "nil", "-", "--", "---", "–", "—", "?", "."}


class Cells:
    """One column."""

    def __init__(self, data: bytes | memoryview, spans: scan.Spans, runs_on: bool = False) -> None:
        self.data, self.spans = data, spans
        self.runs_on = runs_on  # a cell is the rest of its line, so a comma in it is a separator
        self._known: tuple[Floats, list[int]] | None = None

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, rows: slice) -> "Cells":
        return Cells(self.data, self.spans[rows], self.runs_on)

    def text(self, row: int) -> str:
        start, end = self.spans[row].tolist()
        return str(self.data[start:end], errors="replace").strip().strip("\"'").strip()

    def line(self, row: int) -> str:
        """The whole line in which the cell stands."""
        start = int(self.spans[row, 0])
        before = re.split(rb"[\r\n]", self.data[max(0, start - 4096) : start])[-1]
        after = re.split(rb"[\r\n]", self.data[start : start + 4096], maxsplit=1)[0]
        return (before + after).decode(errors="replace")

    def replaced(self, numbers: Floats) -> "Cells":
        """The same rows, with other numbers."""
        cells = Cells(self.data, self.spans)
        cells._known = numbers, []
        return cells

    def sample(self) -> list[str]:
        """The first few cells that hold a digit."""
        texts = map(self.text, range(min(len(self), 12)))
        return [text for text in texts if re.search(r"\d", text)]

    @property
    def numbers(self) -> Floats:
        """NaN where there is none."""
        return self._parsed[0]

    @property
    def unread(self) -> list[int]:
        """The rows that hold something that is neither a number nor a word for "missing"."""
        return self._parsed[1]

    def clocks(self) -> tuple[Floats, NDArray[np.int64]]:
        seconds, rests = np.empty(len(self)), np.empty(len(self), np.int64)
        scan.read_clocks(np.frombuffer(self.data, np.uint8), self.spans, seconds, rests)
        return seconds, rests

    @property
    def _parsed(self) -> tuple[Floats, list[int]]:
        # Python 3.11's `cached_property` would let only one thread parse at a time.
        self._known = self._known or self._parse()
        return self._known

    def _parse(self) -> tuple[Floats, list[int]]:
        values, kinds = np.empty(len(self)), np.empty(len(self), np.uint8)
        scan.read_numbers(np.frombuffer(self.data, np.uint8), self.spans, values, kinds)
        unread: list[int] = []
        if kinds.max(initial=0) < scan.GROUPED:
            return values, unread
        if _has_thousands(values, kinds):
            values[kinds == scan.GROUPED] = np.round(values[kinds == scan.GROUPED] * 1000)
        for row in np.flatnonzero(kinds == scan.TEXT).tolist():
            text = unicodedata.normalize("NFKC", self.text(row)[:80])
            if len(text) < 40 and (number := _LOOSE.fullmatch(text)):
                sign, whole, fraction = number.groups("")
                digits = re.sub(r"\D", "", whole) + fraction.replace(",", ".")
                values[row] = float(sign.replace("−", "-") + digits)
            elif text.lower() not in _MISSING:
                unread.append(row)
        return values, unread


def split(
    data: bytes | memoryview, separator: str, columns: Iterable[int], runs_on: bool = False
) -> dict[int, Cells]:
    """These columns of every row. With `runs_on`, the last takes in the rest of its line."""
    wanted = sorted(set(columns))
    slots = np.full(wanted[-1] + 1, -1, np.int64)
    slots[wanted] = range(len(wanted))
    text = np.frombuffer(data, np.uint8)
    lines = scan.count_lines(text)
    check_rows(lines)
    spans = np.empty((len(wanted), lines, 2), np.int32)
    rows = scan.find_cells(text, ord(separator), slots, runs_on, spans)
    return {
        column: Cells(data, spans[slot, :rows], runs_on and column == wanted[-1])
        for slot, column in enumerate(wanted)
    }


def _has_thousands(values: Floats, kinds: scan.Bytes) -> bool:
    """Whether 1,234 is a whole number: it is if it stands among the likes of 987 and no 98,7."""
    grouped = values[kinds == scan.GROUPED]
    plain = np.abs(values[(kinds == scan.WHOLE) | (kinds == scan.FRACTION)])
    if not len(grouped) or not plain.any() or plain.max() >= 1000:
        return False
    return bool(np.abs(grouped).min() < 2.5 and plain.max() > 10 * np.median(np.abs(grouped)))
