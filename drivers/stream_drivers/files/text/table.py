"""Reading a table, or a bare list of numbers."""

import numpy as np

from stream_drivers.errors import UserError
from stream_drivers.files.hints import Hints
from stream_drivers.files.text import clock, columns, ecg, intervals, layout
from stream_drivers.files.text.clock import Clock
from stream_drivers.files.text.columns import Column, Columns
from stream_drivers.files.text.names import Role, heading
from stream_drivers.files.text.preamble import Preamble
from stream_drivers.files.timeline import Draft, Flags, sport_named
from stream_drivers.readings import Activity, Channel, Floats

_CHANNELS: dict[Role, Channel] = {
    "hr": Channel.HR_BPM,
    "power": Channel.POWER_W,
    "cadence": Channel.CADENCE_RPM,
    "speed": Channel.SPEED_M_S,
    "balance": Channel.BALANCE_PERCENT,
}
_SCALES = {"kw": 1000.0, "km/h": 1 / 3.6, "mph": 0.44704}


def parse(data: bytes, hints: Hints) -> Activity:
    found = layout.find(data)
    preamble = Preamble(found, hints)
    draft = Draft(sport_named(preamble.get("sport", "activitytype")), preamble.start_unix_s())
    stated = heading(preamble.get("unit")[:20])
    ecg_unit = hints.ecg_unit or (stated.unit if stated and stated.role == "ecg" else "")
    if found.headings:
        table = columns.named(data, found, draft.warnings)
    else:
        table = columns.bare(data, found, hints.rr_unit, is_ecg=bool(ecg_unit))
    best = {role: _filled(table[role]) for role in table.keys() & {*_CHANNELS, "rr", "ecg"}}
    if "speed" in best and not best["speed"].unit:
        del best["speed"]  # km/h, mph and m/s look alike, and the engine can do without it
    if not best:
        return draft.activity()

    rr_ms, rr_rows, unread = np.zeros(0), np.zeros(0, np.intp), []
    if "rr" in best:
        values, rr_rows, unread = intervals.spread(best["rr"].cells)
        rr_ms = intervals.in_ms(values, best["rr"].unit, hints)
    alone = best.keys() == {"rr"}
    t_s = _row_times(table, draft, hints, preamble, "ecg" if "ecg" in best else "rr" * alone)
    if t_s is None:
        t_s = _by_beats(draft, rr_ms, rr_rows, len(next(iter(best.values())).cells), alone)
        keep, rr_rows = ~np.isnan(t_s), rr_rows[:0]
    else:
        keep = draft.sound(t_s)
        unread = [row for row in unread if keep[row]]
        _check_times(t_s, best)

    rows = slice(None) if keep.all() else keep
    held = {role: best[role] for role in _CHANNELS if role in best}
    if held:
        scaled = {
            _CHANNELS[r]: c.cells.numbers[rows] * _SCALES.get(c.unit, 1) for r, c in held.items()
        }
        draft.add_table(t_s[rows], scaled)
    if "ecg" in best:
        samples, unit = best["ecg"]
        ecg.add(draft, t_s[rows], samples.numbers[rows], ecg_unit or unit)
    if (timed := keep[rr_rows]).any():
        trusted = table["blocker"][0].cells.numbers[rr_rows] != 1 if "blocker" in table else timed
        intervals.add(draft, rr_ms[timed], t_s[rr_rows[timed]], trusted[timed], alone)
    _warn_of_unread(draft, best, keep, unread)
    return draft.activity()


def _filled(candidates: list[Column]) -> Column:
    """The best named column that holds anything."""
    return next((c for c in candidates if (np.abs(c.cells.numbers) > 0).any()), candidates[0])


def _row_times(
    table: Columns, draft: Draft, hints: Hints, above: Preamble, of: str
) -> Floats | None:
    """Each row's time, or None if the rows have none. It also dates the draft."""
    clocks, fault = [], None
    for cells, unit in table.get("time", []) + table.get("date", []):
        try:
            clocks.append(clock.read(cells, unit, hints, of))
        except UserError as error:
            fault = fault or error
    clocks = [found for found in clocks if np.isfinite(found.t_s).any()]
    chosen = _finest(clocks, of)
    rate_hz = hints.sample_rate_hz or (None if chosen or "rr" in table else above.rate_hz)
    if rate_hz and of != "rr":
        any_cells = next(iter(table.values()))[0].cells
        chosen = Clock(np.arange(len(any_cells)) / rate_hz)
    if chosen is None and fault:
        raise fault
    if dated := next((found for found in [chosen, *clocks] if found and found.is_dated), None):
        draft.warnings += filter(None, [dated.warning])
        draft.epoch_unix_s = clock.epoch_of(chosen, dated)
    elif chosen and draft.epoch_unix_s is not None:
        draft.epoch_unix_s -= np.nanmin(chosen.t_s)
    return chosen.t_s if chosen else None


def _finest(clocks: list[Clock], of: str) -> Clock | None:
    """The best named clock that tells the rows apart. For an ECG, the sensor's beats the phone's."""
    if of == "ecg":
        clocks = sorted(clocks, key=lambda found: found.is_dated)
    ticking = [found for found in clocks if found.ticks]
    longest_s = 0.03 if of == "ecg" else 30.0
    fine = (found for found in ticking if not clock.typical_step(found.t_s) > longest_s)
    return next(fine, ticking[0] if ticking else None)


def _by_beats(draft: Draft, rr_ms: Floats, rr_rows: np.ndarray, count: int, alone: bool) -> Floats:
    """Rows with no times are a list of beats, or cannot be placed."""
    if not len(rr_ms) and not alone:
        raise UserError(
            "has no column of time that tells its rows apart; "
            "if they are evenly spaced, give --sample-rate HZ"
        )
    draft.add_list(rr_ms)
    t_s = np.full(count, np.nan)
    if not alone:
        t_s[rr_rows] = np.cumsum(rr_ms) / 1000
    return t_s


def _check_times(t_s: Floats, best: dict[Role, Column]) -> None:
    """Totals below a table have no time, but if most rows have none, the times were misread."""
    untimed = np.isnan(t_s)
    if untimed.sum() > max(100, len(t_s) / 2):
        lost = np.any([column.cells.numbers[untimed] > 0 for column in best.values()], axis=0)
        if lost.sum() > len(t_s) / 2:
            raise UserError(f"{lost.sum()} of its {len(t_s)} rows have no time that can be read")


def _warn_of_unread(draft: Draft, best: dict[Role, Column], keep: Flags, of_rr: list[int]) -> None:
    for role, (cells, _) in best.items():
        rows = of_rr if role == "rr" else [row for row in cells.unread if keep[row]]
        if texts := [text for row in rows[:1000] if not heading((text := cells.text(row))[:80])]:
            draft.warnings.append(f"left out cells that are not numbers, such as {texts[0][:30]!r}")
            return
