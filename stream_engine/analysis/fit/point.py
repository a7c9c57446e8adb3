"""CardioCurveR's robust point fit, by Levenberg-Marquardt from several starts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stream_drivers.readings import Floats, Rows
from stream_engine.analysis.fit.series import Beats
from stream_engine.kernels.curve_fit import new_fit, refine
from stream_engine.kernels.dual_logistic import PARAMS, Seven, as_params, to_free, to_params

HUBER_MS = 50.0
STEPS = 300
PACKAGE_START = (800.0, -380.0, 0.85, -3.0, -2.0, 6.0, 3.0)


@dataclass(frozen=True)
class PointFit:
    values: Seven  # in the order of `PARAMS`
    loss: float  # Huber's, summed over the beats

    @property
    def params(self) -> dict[str, float]:
        return dict(zip(PARAMS, self.values, strict=True))


def point_fit(
    beats: Beats, starts: Sequence[Seven] | None = None, huber_ms: float = HUBER_MS
) -> PointFit:
    """The least Huber loss within `bounds`. An infinite `huber_ms` gives least squares."""
    solver, ones = _solver(beats, huber_ms), np.ones(len(beats))
    fits = [_descend(solver, start, beats, ones) for start in starts or starting_points(beats)]
    return min(fits, key=lambda fit: fit.loss)


def bootstrap(beats: Beats, refits: int = 100, seed: int = 0) -> dict[str, tuple[float, float]]:
    """The package's 95% intervals, from resampled beats. Too narrow if residuals are correlated."""
    best, solver, rng = point_fit(beats), _solver(beats, HUBER_MS), np.random.default_rng(seed)
    count = len(beats)
    picks = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(refits))
    values = [_descend(solver, best.values, beats, times.astype(float)).values for times in picks]
    ends = np.quantile(values, [0.025, 0.975], axis=0).T.tolist()
    return {name: (low, high) for name, (low, high) in zip(PARAMS, ends, strict=True)}


def bounds(beats: Beats) -> tuple[Seven, Seven]:
    """The package's, with β's widened for a drop that 750 ms could not hold.

    The first is the end nearer to zero, so that both keep their order as free coordinates.
    """
    start, end = beats.span_min
    deepest = max(750.0, 1.25 * float(np.ptp(beats.binned(0.5)[1])))
    near = 300.0, -10.0, 0.1, -0.1, -0.1, start, 0.01
    return near, (2000.0, -deepest, 2.0, -10.0, -10.0, end, max(end - start, 0.02))


def starting_points(beats: Beats) -> list[Seven]:
    """Curves read off the beats' own dip, with its rise in several places, and the package's."""
    start, end = beats.span_min
    t_min, rr_ms, _ = beats.binned(max(0.25, (end - start) / 200))
    low = int(rr_ms.argmin())
    rest, after = float(np.quantile(rr_ms[: low + 1], 0.75)), float(np.quantile(rr_ms[low:], 0.75))
    drop = max(rest - rr_ms[low], 20)
    fell = t_min[np.flatnonzero(rr_ms[: low + 1] >= (rest + rr_ms[low]) / 2)[-1]]
    rose = t_min[low + np.argmax(rr_ms[low:] >= (after + rr_ms[low]) / 2)]
    regained, lasted = (after - rr_ms[low]) / drop, max(rose - fell, 0.2)
    shapes = (1.1, 3, 2.5, 1), (1.1, 6, 0.7, 1.5), (1.8, 2, 1, 0.5), (1.1, 1, 6, 1), (1, 6, 6, 0.7)
    return [
        *(
            as_params((rest, -deeper * drop, regained, -falls, -rises, fell, later * lasted))
            for deeper, falls, rises, later in shapes
        ),
        (*PACKAGE_START[:5], start + PACKAGE_START[5], PACKAGE_START[6]),
    ]


def _solver(beats: Beats, huber_ms: float) -> Rows:
    solver = new_fit()
    solver["low"], solver["high"] = map(to_free, bounds(beats))
    solver["huber_ms"], solver["tolerance"] = huber_ms, 1e-5 * len(beats)
    return solver


def _descend(solver: Rows, start: Seven, beats: Beats, weights: Floats) -> PointFit:
    solver["free"] = to_free(as_params(start))
    loss = refine(solver[0], beats.t_min, beats.rr_ms, weights, STEPS)
    return PointFit(to_params(solver["free"][0]), loss)
