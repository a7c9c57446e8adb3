"""The training numbers."""

import math

import numpy as np
from numpy.typing import ArrayLike

from stream_drivers.readings import Rows
from stream_engine.coaching.zones import hr_zone_starts_bpm, power_zone_starts_w
from stream_engine.kernels import dfa, training
from stream_engine.kernels.efforts import DURATIONS_S
from stream_engine.kernels.rows import BLOCK_S
from stream_engine.kernels.training import ROW
from stream_engine.kernels.variability import rmssd_ms, sdnn_ms
from stream_engine.messages.coaching import BestEffort, Totals
from stream_engine.settings.coaching import Thresholds

__all__ = ["ROW", "Metrics", "dfa_alpha1"]

TRIMP_WEIGHTS = {"male": (0.64, 1.92), "female": (0.86, 1.67), None: (math.nan, math.nan)}
HARD_SHARE_OF_MAX = 0.7  # of the effort before a 60 s recovery


def dfa_alpha1(rr_ms: ArrayLike) -> float | None:
    """DFA α1 of clean intervals; `None` if they are under 48, or do not vary.

    >>> i = np.arange(300)
    >>> round(dfa_alpha1(450 + 10 * np.sin(i / 5) + 5 * np.sin(1.7 * i)), 4)
    1.2424
    """
    intervals = np.array(rr_ms, np.float64).ravel()
    alpha1 = dfa.alpha1(intervals, np.empty((3, len(intervals) + 2)))
    return None if math.isnan(alpha1) else alpha1


class Metrics:
    """One session's training numbers: a `ROW` for each second, and the totals so far."""

    def __init__(self, thresholds: Thresholds) -> None:
        self.rows = np.empty(BLOCK_S, ROW)
        self._state = _first_state(thresholds)
        self._last = 0  # the latest of `rows`
        self.rows[:1] = np.nan

    def update(self, seconds: Rows, judged: Rows, rhythms: Rows, expected: Rows) -> None:
        """Take a block's `SECOND` rows and `JUDGED` beats, and the two models' rows for it."""
        training.update(self._state, seconds, judged, rhythms, expected, self.rows)
        if count := len(seconds):
            self._last = count - 1

    def totals(self) -> Totals:
        state, row = self._state[0], self.rows[self._last]
        power, heart, beats = state["power"], state["heart"], state["variability"]
        has_power = power["seconds"] > 0
        fit = 2 * beats["unfit_beats"] <= beats["beats"]
        return Totals(
            work_kj=_known(power["work_j"] / 1000) if has_power else None,
            weighted_power_w=_known(row["weighted_power_w"]),
            intensity=_known(row["intensity"]),
            load=_known(row["load"]),
            w_prime_lowest_j=_known(power["lowest_balance_j"]) if has_power else None,
            trimp=_known(row["trimp"]),
            decoupling_percent=_known(row["decoupling_percent"]),
            recovery_60s_bpm=_known(row["recovery_60s_bpm"]),
            recovery_60s_power_w=_known(state["efforts"]["recovery_power_w"]),
            hr_excess_bpm=_mean(heart["excess_sum_bpm"], heart["excess_s"]),
            rmssd_ms=_known(rmssd_ms(beats["session"])) if fit else None,
            sdnn_ms=_known(sdnn_ms(beats["session"])) if fit else None,
            dfa_alpha1=_mean(beats["alpha1_sum"], beats["alpha1_count"]),
            artefacts_percent=_mean(100 * beats["artefacts"], beats["beats"]),
            power_zones_s=_zone_times(power),
            hr_zones_s=_zone_times(heart),
            best_efforts=_best_efforts(state["efforts"]),
        )


def _first_state(thresholds: Thresholds) -> Rows:
    state = np.zeros(1, training.STATE)
    power, heart, efforts, beats = (state[p] for p in ("power", "heart", "efforts", "variability"))
    power["ftp_w"], power["cp_w"] = thresholds.ftp_w or np.nan, thresholds.cp_w or np.nan
    power["w_prime_j"] = power["balance_j"] = thresholds.w_prime_j or np.nan
    power["lowest_balance_j"] = power["weighted_w"] = np.nan
    power["zone_starts"] = power_zone_starts_w(thresholds) or np.nan
    heart["rest_bpm"] = thresholds.hr_rest_bpm or np.nan
    heart["max_bpm"] = thresholds.hr_max_bpm or np.nan
    heart["trimp_a"], heart["trimp_b"] = TRIMP_WEIGHTS[thresholds.sex]
    heart["zone_starts"] = hr_zone_starts_bpm(thresholds) or np.nan
    zone_3_bpm = heart["zone_starts"][0, 2]
    efforts["hard_bpm"] = HARD_SHARE_OF_MAX * (thresholds.hr_max_bpm or 0) or zone_3_bpm
    efforts["recovery_bpm"] = efforts["recovery_power_w"] = np.nan
    for name in ("rmssd_ms", "sdnn_ms", "dfa_alpha1", "artefacts_percent"):
        beats[name] = np.nan
    return state


def _known(value: float) -> float | None:
    return round(float(value), 4) if math.isfinite(value) else None


def _mean(total: float, count: float) -> float | None:
    return _known(total / count) if count else None


def _zone_times(state: np.void) -> tuple[int, ...] | None:
    times_s = tuple(state["zones_s"].tolist())
    return times_s if any(times_s) else None


def _best_efforts(state: np.void) -> tuple[BestEffort, ...]:
    bests = zip(DURATIONS_S, state["best_j"].tolist(), state["best_beats"].tolist(), strict=True)
    return tuple(
        BestEffort(duration_s, _known(work / duration_s) or None, _known(hr / duration_s) or None)
        for duration_s, work, hr in bests
        if work or hr
    )
