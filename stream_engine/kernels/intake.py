"""From readings to one row a second, and one row a beat."""

from typing import Any

import numpy as np

from stream_drivers.jit import kernel
from stream_drivers.readings import Channel, Rows

HR, POWER, CADENCE, SPEED, BALANCE = range(5)  # the channels whose values are held
RR, BREAK, ECG = int(Channel.RR_MS), int(Channel.RR_BREAK), int(Channel.ECG_MV)
LOWEST = (25.0, 0.0, 0.0, 0.0, 0.0)
HIGHEST = (250.0, 3000.0, 300.0, 50.0, 100.0)
RECENT_BEATS = 5  # that give a heart rate where none is reported
ECG_RULES_S = 3.0  # a strap's intervals are dropped for this long after a beat in the ECG

STATE = np.dtype(
    [
        ("hold_s", "f8"),
        ("value", "f8", 5),
        ("value_s", "f8", 5),
        ("heard_s", "f8"),  # the last interval or ECG sample
        ("recent_ms", "f8", RECENT_BEATS),
        ("recent", "i8"),
        ("recent_s", "f8"),
        ("beat_s", "f8"),
        ("rr_ms", "f8"),
        ("ecg_beat_s", "f8"),
        ("from_ecg", "?"),
        ("chained", "?"),
        ("intervals", "i8"),
        ("sum", "f8", 2),  # of heart rate and of power, over the seconds that have one
        ("count", "i8", 2),
    ],
    align=True,
)


def new_state(hold_s: float) -> Rows:
    state = np.zeros(1, STATE)
    state["hold_s"] = hold_s
    for never in ("value_s", "heard_s", "recent_s", "beat_s", "ecg_beat_s"):
        state[never] = -np.inf
    return state


@kernel
def intake(
    state: Rows, readings: Rows, ecg_beats: Rows, first_s: int, seconds: Rows, beats: Rows
) -> int:
    """Fill `seconds` from `first_s` on, and `beats`; say how many beats there are."""
    s = state[0]
    taken = ecg_taken = count = 0
    for i in range(len(seconds)):
        t_s = float(first_s + i)
        while ecg_taken < len(ecg_beats) and ecg_beats[ecg_taken].known_s <= t_s:
            beats[count] = ecg_beats[ecg_taken]
            count += _keep_beat(s, beats[count], t_s)
            ecg_taken += 1
        while taken < len(readings) and readings[taken].t_s <= t_s:
            count += _take(s, readings[taken], t_s, beats[count])
            taken += 1
        _write_second(s, t_s, seconds[i])
        seconds[i].beats_end = count
    return count


@kernel
def _take(s: Any, reading: Any, t_s: float, beat: Any) -> int:
    """Take in one reading. If it is a new beat, write `beat` and return 1."""
    channel, value, at_s = reading.channel, reading.value, reading.t_s - reading.age_s
    if channel <= BALANCE:
        if at_s >= s.value_s[channel]:
            s.value[channel] = value if LOWEST[channel] <= value <= HIGHEST[channel] else np.nan
            s.value_s[channel] = at_s
            if channel == HR and np.isnan(value):
                s.recent_s = -np.inf  # or the intervals would stand in for a strap that is gone
    elif channel == BREAK:
        s.chained = s.chained and s.from_ecg
    elif channel == ECG:
        s.heard_s = reading.t_s
    elif channel == RR and 0 <= value < np.inf:
        s.heard_s = reading.t_s
        repeated = value > 0 and value == s.rr_ms and abs(at_s - s.beat_s) < 1e-4
        if not repeated and t_s - s.ecg_beat_s > ECG_RULES_S:
            beat.beat_s, beat.rr_ms, beat.shape, beat.follows = at_s, value, -1, True
            return _keep_beat(s, beat, t_s)
    return 0


@kernel
def _keep_beat(s: Any, beat: Any, t_s: float) -> int:
    from_ecg = beat.shape >= 0
    if from_ecg:
        s.ecg_beat_s = t_s
    if from_ecg != s.from_ecg and beat.beat_s < s.beat_s + 0.2:
        return 0  # the other source has already given this beat
    beat.beat_s = np.rint(max(beat.beat_s, s.beat_s + 1e-4) * 1e4) / 1e4
    beat.known_s = t_s
    beat.follows = beat.follows and s.chained and from_ecg == s.from_ecg
    s.beat_s, s.rr_ms, s.from_ecg, s.chained = beat.beat_s, beat.rr_ms, from_ecg, True
    s.intervals += not np.isnan(beat.rr_ms)
    if 60000 / HIGHEST[HR] <= beat.rr_ms <= 60000 / LOWEST[HR]:
        if t_s - s.recent_s > s.hold_s:
            s.recent = 0
        s.recent_ms[s.recent % RECENT_BEATS] = beat.rr_ms
        s.recent += 1
        s.recent_s = t_s
    return 1


@kernel
def _held(s: Any, channel: np.int64, t_s: float) -> Any:
    return s.value[channel] if t_s - s.value_s[channel] <= s.hold_s else np.nan


@kernel
def _write_second(s: Any, t_s: float, row: Any) -> None:
    row.t_s = t_s
    live = t_s - s.heard_s <= s.hold_s
    values = (
        _held(s, np.int64(HR), t_s),
        _held(s, np.int64(POWER), t_s),
        _held(s, np.int64(CADENCE), t_s),
        _held(s, np.int64(SPEED), t_s),
        _held(s, np.int64(BALANCE), t_s),
    )
    row.hr_bpm, row.power_w, row.cadence_rpm, row.speed_m_s, row.balance_percent = values
    for value in values:
        live = live or not np.isnan(value)
    row.live = live
    row.hr_age_s, row.power_age_s = t_s - s.value_s[HR], t_s - s.value_s[POWER]

    if np.isnan(row.hr_bpm) and t_s - s.recent_s <= s.hold_s:
        total_ms, count = 0.0, min(s.recent, RECENT_BEATS)
        for i in range(count):
            total_ms += s.recent_ms[i]
        row.hr_bpm, row.hr_age_s = 60000 * count / total_ms, t_s - s.recent_s

    for channel, value in enumerate((row.hr_bpm, row.power_w)):
        if not np.isnan(value):
            s.sum[channel] += value
            s.count[channel] += 1
