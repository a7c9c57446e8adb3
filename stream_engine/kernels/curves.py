"""Many dual-logistic curves at once. Each row of `curves` holds one's seven parameters."""

from stream_drivers.jit import kernel, vector_kernel
from stream_drivers.readings import Floats
from stream_engine.kernels.dual_logistic import Seven, landmarks, value

READINGS = 10


@kernel
def _params(row: Floats) -> Seven:
    return row[0], row[1], row[2], row[3], row[4], row[5], row[6]


@vector_kernel
def fill_curves(t_min: Floats, curves: Floats, rr_ms: Floats) -> None:
    """RR by [curve, time]."""
    for k in range(len(curves)):
        params = _params(curves[k])
        for i in range(len(t_min)):
            rr_ms[k, i] = value(t_min[i], params)


@kernel
def read_curves(curves: Floats, start_min: float, end_min: float, readings: Floats) -> None:
    """What a coach reads off each curve, in the order of `analysis.fit.derived.DERIVED`."""
    for k in range(len(curves)):
        params = _params(curves[k])
        marks = landmarks(params, start_min, end_min)
        depth_ms, turn_min = marks.rest_ms - marks.trough_ms, marks.turn_min
        row = (
            60_000 / marks.rest_ms,
            60_000 / marks.trough_ms,
            60_000 / marks.end_ms,
            depth_ms,
            60 * marks.onset_min,
            60 * turn_min,
            60 * (marks.half_recovered_min - turn_min),
            60 * (marks.recovered_min - turn_min),
            60_000 / value(turn_min, params) - 60_000 / value(turn_min + 1, params),
            (marks.end_ms - marks.trough_ms) / max(depth_ms, 1.0),
        )
        for j in range(READINGS):
            readings[k, j] = row[j]
