"""What the curve itself does. In a short effort, these are better known than β, c and δ."""

from typing import NamedTuple

import numpy as np

from stream_drivers.readings import Floats
from stream_engine.kernels.curves import READINGS, fill_curves, read_curves

DERIVED = {
    "rest_hr_bpm": "heart rate before the effort",
    "peak_hr_bpm": "heart rate at its peak",
    "end_hr_bpm": "heart rate at the end",
    "depth_ms": "fall in the RR interval",
    "onset_s": "time at which 10% of the fall is made",
    "trough_s": "time at which the recovery begins",
    "half_recovery_s": "from then to half of the recovery",
    "recovery_90_s": "from then to 90% of it",
    "recovery_60s_bpm": "fall in heart rate in its first minute",
    "regained_share": "share of the fall regained by the end",
}


class Estimate(NamedTuple):
    """A value and its 95% credible interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: Floats) -> "Estimate":
        return cls(*np.quantile(draws, [0.5, 0.025, 0.975]).tolist())


def derive(curves: Floats, start_min: float, end_min: float) -> dict[str, Floats]:
    """Each of `DERIVED`, for each row of seven parameters."""
    readings = np.empty((len(curves), READINGS))
    read_curves(np.ascontiguousarray(curves, float), start_min, end_min, readings)
    return dict(zip(DERIVED, readings.T, strict=True))


def evaluate(t_min: Floats, curves: Floats) -> Floats:
    """RR in ms by [curve, time], for each row of seven parameters."""
    rr_ms = np.empty((len(curves), len(t_min)))
    fill_curves(np.ascontiguousarray(t_min, float), np.ascontiguousarray(curves, float), rr_ms)
    return rr_ms
