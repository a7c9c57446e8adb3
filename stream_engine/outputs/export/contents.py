"""What an export holds: a session's seconds and beats, as the engine sees them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stream_drivers.readings import Activity, Channel, Floats, Rows
from stream_engine.models.intake import FILE_HOLD_S, Intake

_CHANNELS = {
    "hr_bpm": Channel.HR_BPM,
    "power_w": Channel.POWER_W,
    "cadence_rpm": Channel.CADENCE_RPM,
    "speed_m_s": Channel.SPEED_M_S,
    "balance_percent": Channel.BALANCE_PERCENT,
}


@dataclass(frozen=True)
class Contents:
    activity: Activity
    t_s: NDArray[np.intp]  # the first and last seconds, and those with a value or a beat
    columns: dict[str, Floats]  # a value or NaN for each of them
    beats: Rows  # `BEAT` rows that have an interval
    laps_s: Sequence[float]

    @classmethod
    def of(cls, activity: Activity, laps_s: Sequence[float] = ()) -> "Contents":
        seconds, beats = _taken_in(activity)
        beats = beats[beats["rr_ms"] > 0]
        readings, columns = activity.readings, {}
        for name, channel in _CHANNELS.items():
            heard_s = np.ceil(readings["t_s"][readings["channel"] == channel]).astype(np.intp)
            if channel == Channel.HR_BPM:  # it may come from the beats
                heard_s = np.flatnonzero(seconds["hr_age_s"] < 1)
            columns[name] = np.where(_bridged(heard_s, len(seconds)), seconds[name], np.nan)
        wanted = np.any([~np.isnan(values) for values in columns.values()], axis=0)
        # A row just before beats resume tells a reader on which side of a pause they fall.
        around_beats = np.append(second_of(beats), second_of(beats[~beats["follows"]]) - 1)
        wanted[[0, -1]] = wanted[around_beats.clip(0, len(seconds) - 1)] = True
        columns = {name: values[wanted] for name, values in columns.items()}
        return cls(activity, np.flatnonzero(wanted), columns, beats, laps_s)

    def beat_rows(self) -> NDArray[np.intp]:
        """For each beat, the index of its second in `t_s`."""
        return np.searchsorted(self.t_s, second_of(self.beats)).clip(0, len(self.t_s) - 1)


def second_of(beats: Rows) -> NDArray[np.intp]:
    return np.asarray(np.ceil(beats["beat_s"]), np.intp)


def _taken_in(activity: Activity) -> tuple[Rows, Rows]:
    """Every second and beat, by the engine's own rules. An ECG gives its beats."""
    intake = Intake(FILE_HOLD_S, activity.ecg_hz)
    seconds, beats = [], []
    for until_s in intake.put_in_blocks(activity):
        intake.advance(until_s - intake.done_s)
        seconds.append(intake.seconds.copy())
        beats.append(intake.beats.copy())
    return np.concatenate(seconds), np.concatenate(beats)


def _bridged(heard_s: NDArray[np.intp], count: int) -> NDArray[np.bool_]:
    """The seconds with a reading, and short gaps between two: a value must not run into a pause,
    or whatever reads the export would hold it for as long again."""
    around = np.concatenate([[-np.inf], heard_s, [np.inf]])
    t_s = np.arange(count)
    before = around[np.searchsorted(around, t_s, "right") - 1]
    after = around[np.searchsorted(around, t_s, "left")]
    return np.asarray(after - before <= FILE_HOLD_S)
