"""What a session teaches of heart rate and power, and what is known of an athlete.

All of it is sums of products of z = (1, terms…, heart rate), stored as upper triangles. The filter
bank is fitted to each session about that session's own means: half of all error is the day's
level, and a pooled fit would take it for slope.
"""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct

from stream_drivers.readings import Floats
from stream_engine.kernels.network import Floats32
from stream_engine.kernels.power_terms import FOR_1200S, POWER_30S, TERMS, hold, scaled
from stream_engine.models import weights
from stream_engine.settings.athlete import HeartRateMethod

POPULATION_RIDGE, STRANGER_RIDGE = 0.002, 0.02  # for each second
PRIOR_RIDGE = 20.0  # how hard an athlete's weights are pulled to the population's
PRIOR_SESSIONS = 0.05  # and their level
PRIOR_S = 1.0  # the formulas' prior: just enough that their equations can always be solved
FULL_SESSION_S, LONGEST_S = 1200.0, 7200.0  # a session's say in the level, and in the weights
KEPT = 0.97  # of the past, at each full session
RECENT_GAIN = 0.4  # how far one session moves the recent level
USUAL_MISFIT_BPM = 8.0  # a session whose shape fits worse than this has less say
USUAL_SURPRISE_BPM = 15.0
HALF_KNOWN_SESSIONS = 0.3

Numbers = tuple[float, ...]


class Fit(NamedTuple):
    level_bpm: float
    weights: Floats


@dataclasses.dataclass(frozen=True, eq=False)
class Population:
    """The sums of one average second, for each method; and the two forecasters."""

    filter_bank: Floats  # within a session
    strangers: Floats  # the bank's, with the differences between people left in
    formula_1: Floats
    formula_2: Floats
    networks: Floats32

    @classmethod
    @functools.cache
    def load(cls) -> Self:
        return cls(*(weights.load(f"heart_rate_{each.name}") for each in dataclasses.fields(cls)))

    @functools.cached_property
    def prior(self) -> Floats:
        """The normal equations [A | b] of an athlete of whom nothing is known."""
        slopes = regress(self.filter_bank, POPULATION_RIDGE).weights
        return np.column_stack([PRIOR_RIDGE * np.eye(TERMS), PRIOR_RIDGE * slopes])


class HeartRateLesson(Struct, frozen=True):
    """What one session teaches, whatever was known before it."""

    filter_bank: Numbers
    formula_1: Numbers
    formula_2: Numbers

    def steady_hr_bpm(self, power_w: float) -> float | None:
        """That day's heart rate after 20 minutes at this power.

        None if the session was under ten minutes, or never came near the power.
        """
        sums = unpack(self.filter_bank)
        spread, mean = centred(sums), means(sums)
        reach = 2 * math.sqrt(max(spread[POWER_30S, POWER_30S], 0) / sums[0, 0]) + scaled(30.0)
        if sums[0, 0] < 600 or abs(scaled(float(power_w)) - mean[POWER_30S]) > reach:
            return None
        fit = through(mean, solve(Population.load().prior + spread[:-1]))
        terms = np.zeros(TERMS)
        hold(terms, float(power_w), FOR_1200S, terms)
        return float(fit.level_bpm + fit.weights @ terms)


class HeartRateMemory(Struct, frozen=True):
    """What is known of an athlete; by default nothing, which leaves the population's model."""

    sessions: float = 0.0  # short and old ones count for less
    surprise_bpm: float = 0.0  # how far the last one ran above what was expected
    spread: Numbers = ()  # the bank's sums about each session's means
    usual: Numbers = ()  # the means of a session, over the long run
    recent: Numbers = ()  # and over the last few
    formula_1: Numbers = ()
    formula_2: Numbers = ()

    def learn(self, lesson: HeartRateLesson, population: Population | None = None) -> Self:
        """The memory after one more session. A strange session is given less say."""
        population = population or Population.load()
        sums, fit = unpack(lesson.filter_bank), self.filter_bank(population)
        seconds, spread, mean = sums[0, 0], centred(sums), means(sums)
        error = np.append(fit.weights, -1)
        misfit = error @ spread @ error / seconds / USUAL_MISFIT_BPM**2
        trust = min(1, LONGEST_S / seconds) / max(1, misfit)

        surprise_bpm = float(mean[-1] - fit.level_bpm - fit.weights @ mean[:-1])
        mean[-1] -= surprise_bpm - self._credible(surprise_bpm)

        size = min(1, seconds / FULL_SESSION_S)
        sessions = KEPT**size * self.sessions + size
        gain = size / (sessions + PRIOR_SESSIONS)
        usual, recent = self._means(population)
        return type(self)(
            float(sessions),
            surprise_bpm if self.sessions else 0.0,
            _added(self.spread, pack(trust * spread), KEPT**size),
            tuple((usual + gain * (mean - usual)).tolist()),
            tuple((recent + max(gain, RECENT_GAIN * size) * (mean - recent)).tolist()),
            _added(self.formula_1, lesson.formula_1),
            _added(self.formula_2, lesson.formula_2),
        )

    def equations(self, population: Population) -> Floats:
        """The bank's normal equations [A | b]."""
        return population.prior + (unpack(self.spread)[:-1] if self.spread else 0)

    def filter_bank(self, population: Population) -> Fit:
        return through(self._means(population).mean(axis=0), solve(self.equations(population)))

    def expected(self, method: HeartRateMethod, population: Population) -> Fit:
        """The fit that gives the expected heart rate."""
        if method != "filter_bank":  # plain least squares over every second learned
            own = getattr(self, method)
            return regress(PRIOR_S * getattr(population, method) + (unpack(own) if own else 0))
        if not self.sessions:  # a stranger at high power is more likely strong than exhausted
            return regress(population.strangers, STRANGER_RIDGE)
        return self.filter_bank(population)

    def learned_share(self, population: Population) -> float:
        """How much of the doubt about the weights is gone, times that about the level."""
        riding = centred(population.filter_bank)[:-1, :-1]
        doubt = np.trace(np.linalg.solve(self.equations(population)[:, :-1], riding))
        weights_share = 1 - PRIOR_RIDGE * doubt / np.trace(riding)
        return float(max(weights_share, 0) * self.sessions / (self.sessions + HALF_KNOWN_SESSIONS))

    def _credible(self, surprise_bpm: float) -> float:
        """One session far off the level is a fluke; a second on the same side is a change."""
        most_bpm = USUAL_SURPRISE_BPM * (1 + 1 / (self.sessions + PRIOR_SESSIONS))  # wide at first
        lowest_bpm = min(self.surprise_bpm, 0) - most_bpm
        return min(max(surprise_bpm, lowest_bpm), max(self.surprise_bpm, 0) + most_bpm)

    def _means(self, population: Population) -> Floats:
        theirs = means(population.filter_bank)
        return np.array([self.usual or theirs, self.recent or theirs])


def pack(sums: Floats) -> Numbers:
    return tuple(sums[~np.tri(len(sums), k=-1, dtype=bool)].tolist())


def unpack(triangle: Sequence[float]) -> Floats:
    size = math.isqrt(2 * len(triangle))
    sums, upper = np.zeros((size, size)), ~np.tri(size, k=-1, dtype=bool)
    sums[upper] = sums.T[upper] = np.array(triangle)
    return sums


def means(sums: Floats) -> Floats:
    """The mean of each term, then of heart rate."""
    return np.asarray(sums[0, 1:] / sums[0, 0])


def centred(sums: Floats) -> Floats:
    """The sums of products of (terms…, heart rate) about their means."""
    return sums[1:, 1:] - np.outer(sums[0, 1:], means(sums))


def solve(equations: Floats) -> Floats:
    return np.asarray(np.linalg.solve(equations[:, :-1], equations[:, -1]), float)


def through(mean: Floats, slopes: Floats) -> Fit:
    """The fit with these weights that passes through the means."""
    return Fit(float(mean[-1] - slopes @ mean[:-1]), slopes)


def regress(sums: Floats, ridge: float = 0.0) -> Fit:
    equations = centred(sums)[:-1]
    return through(means(sums), solve(equations + ridge * np.eye(*equations.shape)))


def _added(old: Numbers, new: Numbers, kept: float = 1.0) -> Numbers:
    return tuple((kept * np.array(old or 0.0) + new).tolist())
