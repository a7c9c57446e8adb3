"""The fit of one effort and its recovery."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stream_drivers.readings import Floats
from stream_engine.analysis.fit.derived import Estimate, derive, evaluate
from stream_engine.analysis.fit.model import Noise, Prior, PriorName, build, named_prior
from stream_engine.analysis.fit.point import PointFit, point_fit
from stream_engine.analysis.fit.residuals import Checks, check, r_squared
from stream_engine.analysis.fit.sampling import Posterior, sample
from stream_engine.analysis.fit.series import Beats, NoBout, Recipe, prepare
from stream_engine.kernels.dual_logistic import PARAMS, Seven, curve, landmarks

LEAST_SPAN_MIN, MOST_SPAN_MIN = 1.5, 6 * 60  # in a longer window, the bins would blur a step
LEAST_DEPTH_SHARE = 0.07  # of the resting interval
LEAST_R2 = 0.35  # a dip at rest explains up to about 0.25
LEAST_REGAINED = 0.15
RAMP_MIN, RAMP_REGAINED = 9.0, 0.6  # a graded test climbs for longer, and regains less


@dataclass(frozen=True, kw_only=True)
class Options:
    preprocess: Recipe = "clean"
    prior: PriorName | Prior = "weak"
    noise: Noise = "correlated"
    chains: int = 4
    ess: int = 1000  # sample until every effective size reaches this
    seed: int = 0
    anyway: bool = False  # fit even what does not look like a bout


DEFAULTS = Options()


@dataclass(frozen=True)
class Fit:
    beats: Beats  # those that were fitted, as prepared
    left_out: int  # how many others the window held
    point: PointFit
    posterior: Posterior
    options: Options
    source: str = ""
    bout: int | None = None  # its number in a session of several

    @property
    def params(self) -> dict[str, float]:
        """The best-fitting curve, given the priors."""
        return dict(zip(PARAMS, self.posterior.best, strict=True))

    @cached_property
    def ci95(self) -> dict[str, tuple[float, float]]:
        return {name: self.posterior.interval(name) for name in PARAMS}

    @property
    def sigma_ms(self) -> float:
        return self.posterior.median("sigma_ms")

    @cached_property
    def residuals_ms(self) -> Floats:
        return self.beats.rr_ms - self.curve(self.beats.t_min)

    @cached_property
    def checks(self) -> Checks:
        return check(self.beats.rr_ms, self.curve(self.beats.t_min))

    @cached_property
    def derived_draws(self) -> dict[str, Floats]:
        return derive(self._thinned(2000), *self.beats.span_min)

    @cached_property
    def derived(self) -> dict[str, Estimate]:
        return {name: Estimate.of(draws) for name, draws in self.derived_draws.items()}

    def curve(self, t_min: Floats) -> Floats:
        """RR in ms along the curve of `params`."""
        return curve(t_min, self.posterior.best)

    def sampled_curves(self, t_min: Floats, count: int = 100) -> Floats:
        """RR in ms by [curve, time], for draws spread evenly over all the chains."""
        return evaluate(t_min, self._thinned(count))

    def band(self, t_min: Floats, share: float = 0.95) -> tuple[Floats, Floats]:
        """Where the curve itself lies at each time. Beats scatter about it by `sigma_ms`."""
        ends = [(1 - share) / 2, (1 + share) / 2]
        low, high = np.quantile(self.sampled_curves(t_min, 1000), ends, axis=0)
        return low, high

    def _thinned(self, count: int) -> Floats:
        curves = self.posterior.curves
        return curves.take(np.linspace(0, len(curves) - 1, min(count, len(curves)), dtype=int), 0)


def fit_beats(beats: Beats, options: Options = DEFAULTS) -> Fit:
    """Prepare the beats, fit the curve and sample its posterior; or raise `NoBout`."""
    used = prepare(beats, options.preprocess, options.seed)
    start, end = used.span_min
    if not LEAST_SPAN_MIN <= end - start <= MOST_SPAN_MIN:
        raise NoBout(f"no bout: a fit takes 1.5 minutes to 6 hours, not {end - start:.1f} minutes")
    point = point_fit(used)
    if not options.anyway and (reason := _why_no_bout(used, point.values)):
        raise NoBout(f"no bout: {reason}")
    prior = options.prior
    if isinstance(prior, str):
        prior = named_prior(prior, used, point.values)
    model = build(used, point.values, prior, options.noise)
    posterior = sample(model, point.values, options.chains, options.ess, options.seed)
    return Fit(used, len(beats) - len(used), point, posterior, options)


def _why_no_bout(beats: Beats, params: Seven) -> str | None:
    start, end = beats.span_min
    marks = landmarks(params, start, end)
    depth_ms = marks.rest_ms - marks.trough_ms
    explained = r_squared(beats.rr_ms, curve(beats.t_min, params))
    if depth_ms < LEAST_DEPTH_SHARE * marks.rest_ms or explained < LEAST_R2:
        return "no one effort and recovery stands out from the beats' usual variation"
    regained = (marks.end_ms - marks.trough_ms) / depth_ms
    if regained < LEAST_REGAINED:
        return "the heart rate rises, but does not recover"
    t_min = np.linspace(marks.onset_min, marks.trough_min, 200)
    nearly_down = t_min[np.argmax(curve(t_min, params) < marks.trough_ms + 0.1 * depth_ms)]
    climb_min = marks.trough_min - marks.onset_min
    gradual = nearly_down - marks.onset_min > RAMP_MIN / 2  # not a step and then a long plateau
    if climb_min > RAMP_MIN and gradual and regained < RAMP_REGAINED:
        return f"the heart rate climbs for {climb_min:.0f} minutes, which is a ramp and not a step"
    return None
