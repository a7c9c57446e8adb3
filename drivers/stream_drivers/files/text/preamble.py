"""What the lines above a table say about it: its date, sport, length and sample rate."""

import itertools
import re

from stream_drivers.files.hints import Hints
from stream_drivers.files.text import dates
from stream_drivers.files.text.layout import Layout, cut


class Preamble:
    """Facts stand as `key: value`, as `key,value`, or as a row of keys above a row of values."""

    def __init__(self, layout: Layout, hints: Hints) -> None:
        separator = layout.separator if layout.separator in "\t;|" and layout.headings else ","
        rows = [cut(line.lstrip("# "), separator) for line in layout.above[:40]]
        pairs = [(row[0], row[1]) for row in rows if len(row) == 2]
        pairs += [line.partition(":")[::2] for line in layout.above[:40]]
        for keys, values in itertools.pairwise(rows):
            pairs += zip(keys, values, strict=False) if len(keys) > 2 else []
        self._facts = {re.sub("[^a-z]", "", key.lower()): value.strip() for key, value in pairs}
        if len(rows) > 2 and rows[0][:1] == ["iBike"] and len(rows[-1]) > 4:
            self._facts |= {"samplerates": rows[-1][4], "datetime": _date_of(rows[1])}
        for row in rows:
            if row[:12:2] == ["Year", "Month", "Day", "Hour", "Minute", "Second"]:  # Wahoo
                self._facts["datetime"] = _date_of(row[1:12:2])
            elif row[::2] == ["Total Time", "Minutes"]:  # Schwinn
                self._facts["totalminutes"] = row[1]
        is_polar_flow = self.get("sport") and self.get("starttime") and "-" in self.get("date")
        self._date_order = hints.date_order or ("dmy" if is_polar_flow else None)

    def get(self, *keys: str) -> str:
        return next((self._facts[key] for key in keys if self._facts.get(key)), "")

    @property
    def rate_hz(self) -> float | None:
        rate, step = self.get("samplerate", "samplingrate"), self.get("samplerates")
        number = re.match(r"\d{1,5}([.,]\d+)?", rate or step)
        value = float(number[0].replace(",", ".")) if number else 0
        return (value if rate else 1 / value) if value > 1e-3 else None

    @property
    def duration_s(self) -> float | None:
        minutes = re.fullmatch(r"\d{1,5}(\.\d+)?", self.get("totalminutes"))
        return 60 * float(minutes[0]) if minutes else None

    def start_unix_s(self) -> float | None:
        """None unless there is a date with a time of day, which can be read in only one way."""
        text = self.get("datetime", "recordeddate", "startdate", "date", "start", "starttime")
        if ":" not in text:
            text = f"{text} {self.get('starttime', 'time')}"
        orders = dates.orders(text, self._date_order)
        return dates.unix_s(text, orders[0]) if len(orders) == 1 and ":" in text else None


def _date_of(parts: list[str]) -> str:
    """From a year, month, day, hour, minute and second."""
    padded = [part.zfill(2) for part in parts]
    return f"{'-'.join(padded[:3])} {':'.join(padded[3:])}" if len(parts) == 6 else ""
