"""The history as a table for people, and as CSV for spreadsheets."""

import csv
import io
from collections.abc import Sequence
from pathlib import PurePath

from msgspec import structs

from stream_engine.analysis.history import Entry
from stream_engine.outputs.words import clock, printable, whole
from stream_engine.settings.coaching import Thresholds

_NOTES = {"lower_hr": "heart rate has fallen", "higher_hr": "heart rate has risen", None: ""}


def as_text(entries: Sequence[Entry]) -> str:
    references_w = {entry.reference_power_w for entry in entries} - {None}
    reference = whole(references_w.pop(), "W") if len(references_w) == 1 else "usual W"
    rows = [
        (
            "key",
            "date",
            "sport",
            "time",
            "bpm",
            "W",
            "load",
            f"bpm at {reference}",
            "half back",
            "odd/h",
            "",
        )
    ]
    rows += [
        (
            entry.key[:8],
            entry.date[:10] if entry.date else printable(PurePath(entry.source).name[-14:]),
            entry.sport,
            clock(entry.duration_s),
            whole(entry.hr_mean_bpm),
            whole(entry.power_mean_w),
            whole(entry.load),
            whole(entry.hr_at_reference_bpm),
            whole(entry.half_recovery_s, "s"),
            whole(entry.odd_beats_per_h),
            "excluded" if entry.excluded else _NOTES[entry.change],
        )
        for entry in entries
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    widths[-1] = 0  # the notes are not aligned
    return "".join("  ".join(map(str.rjust, row, widths)).rstrip() + "\n" for row in rows)


def as_csv(entries: Sequence[Entry]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*Entry.__struct_fields__[:-1], *Thresholds.__struct_fields__])
    for entry in entries:
        # A spreadsheet would run a name that starts like a formula.
        source = printable(entry.source)
        source = f"'{source}" if source.lstrip().startswith(tuple("=+-@")) else source
        *cells, thresholds = structs.astuple(structs.replace(entry, source=source))
        writer.writerow([*cells, *structs.astuple(thresholds)])
    return text.getvalue()
