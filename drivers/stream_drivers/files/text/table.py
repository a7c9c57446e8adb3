"""Reading a table, or a bare list of numbers."""

import re

import numpy as np

from stream_drivers.errors import UserError
from stream_drivers.files.hints import Hints
from stream_drivers.files.text import columns, ecg, intervals, layout, timing
from stream_drivers.files.text.columns import Column, Columns
from stream_drivers.files.text.names import Role, heading
from stream_drivers.files.text.preamble import Preamble
from stream_drivers.files.timeline import Draft, sport_named
from stream_drivers.readings import Activity, Channel, Floats

_HELD: dict[Role, Channel] = {
    "hr": Channel.HR_BPM,
    "power": Channel.POWER_W,
    "cadence": Channel.CADENCE_RPM,
    "speed": Channel.SPEED_M_S,
    "balance": Channel.BALANCE_PERCENT,
}
_SCALES = {"kw": 1000.0, "km/h": 1 / 3.6, "mph": 0.44704}
_MAX_TOTALS = 30  # rows of totals below a table


def parse(data: bytes, hints: Hints) -> Activity:
    found = layout.find(data)
    above = Preamble(found, hints)
    draft = Draft(sport_named(above.get("sport", "activitytype")), above.start_unix_s())
    draft.warnings += filter(None, [found.warning])
    stated = heading(above.get("unit")[:20])
    ecg_unit = stated.unit if stated and stated.role == "ecg" else hints.ecg_unit or ""
    if found.headings:
        table = columns.named(data, found, draft.warnings)
    else:
        table = columns.bare(data, found, hints.rr_unit, is_ecg=bool(ecg_unit))
    if signals := _signals(table):
        blocker = table["blocker"][0].cells if "blocker" in table else None
        beats = intervals.read(*signals["rr"], blocker, hints) if "rr" in signals else None
        t_s = timing.row_times(table, set(signals), draft, hints, above)
        if t_s is None:
            t_s = _times_by_beats(draft, beats, signals)
        else:
            _check_untimed(draft, t_s, signals)
            t_s[~draft.sound(t_s)] = np.nan
            _add_rows(draft, t_s, signals, ecg_unit)
            if beats:
                intervals.add(draft, beats, t_s, alone=len(signals) == 1)
        _check_unread(draft, t_s, signals, beats)
    return draft.activity()


def _signals(table: Columns) -> dict[Role, Column]:
    """For each kind of reading, the best named column that holds anything."""
    found = {}
    for role in (*_HELD, "rr", "ecg"):
        # km/h, mph and m/s look alike, and the engine can do without speed.
        usable = [c for c in table.get(role, []) if c.unit or role != "speed"]
        if len(usable) > 1:
            usable.sort(key=lambda column: not (np.abs(column.cells.numbers) > 0).any())
        if usable:
            found[role] = usable[0]
    return found


def _add_rows(draft: Draft, t_s: Floats, signals: dict[Role, Column], ecg_unit: str) -> None:
    untimed = np.isnan(t_s)
    rows = ~untimed if untimed.any() else slice(None)
    held = {
        _HELD[role]: cells.numbers[rows] * _SCALES[unit] if unit in _SCALES else cells.numbers[rows]
        for role, (cells, unit) in signals.items()
        if role in _HELD
    }
    if held:
        draft.add_table(t_s[rows], held)
    if "ecg" in signals:
        cells, unit = signals["ecg"]
        ecg.add(draft, t_s[rows], cells.numbers[rows], unit or ecg_unit)


def _times_by_beats(
    draft: Draft, beats: intervals.Intervals | None, signals: dict[Role, Column]
) -> Floats:
    """Rows with no times are a list of beats, or cannot be placed."""
    if beats is None or "ecg" in signals:
        raise UserError(
            "has no column of time that tells its rows apart; "
            "if they are evenly spaced, give --sample-rate HZ"
        )
    t_s = np.zeros(len(signals["rr"].cells))
    draft.add_list(beats.rr_ms)
    if len(signals) > 1:
        t_s[:] = np.nan
        t_s[beats.rows] = np.cumsum(beats.rr_ms) / 1000
        _add_rows(draft, t_s, signals, "")
    return t_s


def _check_untimed(draft: Draft, t_s: Floats, signals: dict[Role, Column]) -> None:
    """Totals below a table have no time. Among the rows, a value with none is lost."""
    untimed = np.flatnonzero(np.isnan(t_s))
    if not len(untimed):
        return
    lost = untimed[np.any([c.cells.numbers[untimed] > 0 for c in signals.values()], axis=0)]
    if len(lost) > max(_MAX_TOTALS, len(t_s) / 2):
        raise UserError(f"{len(lost)} of its {len(t_s)} rows have no time that can be read")
    end = len(t_s) - np.argmax(~np.isnan(t_s[::-1]))
    if (lost < end).any() or len(lost) > _MAX_TOTALS:
        draft.warnings.append(f"left out {len(lost)} row(s) with no time that can be read")


def _check_unread(
    draft: Draft, t_s: Floats, signals: dict[Role, Column], beats: intervals.Intervals | None
) -> None:
    for role, (cells, _) in signals.items():
        for row in (beats.unread if beats and role == "rr" else cells.unread)[:1000]:
            if not np.isnan(t_s[row]) and re.search(r"\d", text := cells.text(row)[:30]):
                draft.warnings.append(f"left out cells that are not numbers, such as {text!r}")
                return
