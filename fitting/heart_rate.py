"""Fits the population's heart-rate model: `python -m fitting.heart_rate DATA`."""

import dataclasses
import sys

import numpy as np
from msgspec.structs import astuple
from scipy.signal import lfilter

from fitting import heart_rate_rides as rides
from fitting import network
from stream_drivers.jit import kernel
from stream_engine.kernels.heart_rate import update
from stream_engine.kernels.heart_rate_forecast import (
    AHEAD_S,
    HEART_INPUTS,
    INPUTS,
    MISSED_SHARE,
    UNIT_BPM,
)
from stream_engine.kernels.power_terms import TERMS
from stream_engine.kernels.rows import SECOND
from stream_engine.models import weights
from stream_engine.models.heart_rate import HeartRateMemory, HeartRateModel
from stream_engine.models.heart_rate_memory import Population, centred, unpack

QUANTILES = np.tile([0.5, MISSED_SHARE / 2, 1 - MISSED_SHARE / 2], len(AHEAD_S))
UNTRAINED = np.zeros((2, len(QUANTILES), INPUTS + 1 + len(QUANTILES)), np.float32)
# A lesson is the same whatever the population.
BLANK = Population(np.eye(TERMS + 2), np.eye(TERMS + 2), None, None, UNTRAINED)
TWINS = 6
EVERY_S = 5


def fit(athletes, seed=0):
    """The population of these athletes, each a list of rides."""
    rng = np.random.default_rng(seed)
    seconds = [average_second(own) for own in athletes]
    with_power, without = [], []
    for i, own in enumerate(athletes):
        # The forecaster must learn how far to trust a prior that has never met the athlete.
        strangers = _pool(seconds[:i] + seconds[i + 1 :], UNTRAINED)
        for number in range(TWINS):
            twin = _twin(own, rng) if number else own
            with_power.append(examples(twin, strangers, learns=number % 3 != 1))
            if number < TWINS // 2:
                without.append(examples([unpowered(ride) for ride in twin], strangers, False))
    without.append(examples([_at_rest(rng) for _ in range(40)], strangers, False))
    return _pool(seconds, np.array([_train(with_power, INPUTS), _train(without, HEART_INPUTS)]))


def average_second(own):
    """One athlete's sums, scaled to a second: the bank's within sessions, then each method's."""
    lessons = [lesson for ride in own if (lesson := rides.lesson(ride, BLANK))]
    methods = zip(*map(astuple, lessons), strict=True)
    banks, first, second = (np.array([unpack(each) for each in method]) for method in methods)
    count = banks[:, 0, 0].sum()
    return _within(banks), *(sums.sum(axis=0) / count for sums in (banks, first, second))


def _pool(seconds, networks):
    """Every athlete has an equal say."""
    within, *pooled = map(np.array, zip(*seconds, strict=True))
    return Population(_within(within), *(sums.mean(axis=0) for sums in pooled), networks)


def _within(groups):
    """The sums of an average second, were all the groups moved to the same means."""
    total = groups.sum(axis=0)
    mean = total[0] / total[0, 0]
    return np.outer(mean, mean) + np.pad(sum(map(centred, groups)) / total[0, 0], (1, 0))


def _twin(own, rng):
    """The same rides by someone stronger or weaker, with another range of heart rate."""
    strength, stretch, shift_bpm = rng.lognormal(0, 0.25), rng.lognormal(0, 0.12), rng.normal(0, 10)
    twin = [ride.copy() for ride in own]
    for ride in twin:
        ride["power_w"] *= strength
        ride["hr_bpm"] = 140 + stretch * (ride["hr_bpm"] - 140) + shift_bpm
    return twin


def _at_rest(rng):
    """Ten minutes of sitting still. Rides alone would teach that a low heart rate soon rises."""
    ride = np.zeros(600, SECOND)
    wander_bpm = lfilter(
        [rng.uniform(0.2, 1.5)], [1, -rng.uniform(0.7, 0.97)], rng.normal(size=600)
    )
    ride["hr_bpm"] = np.round(rng.uniform(45, 95) + wander_bpm)
    return unpowered(ride)


def unpowered(ride):
    ride = ride.copy()
    ride["power_w"] = np.nan
    return ride


def examples(own, population, learns):
    """The forecaster's inputs, and the changes in heart rate that followed them."""
    memory, inputs, changes = HeartRateMemory(), [], []
    for ride in own:
        model = HeartRateModel(memory, population=population)
        x = np.zeros((len(ride), INPUTS), np.float32)
        _record_inputs(model.state, model.networks, ride, model.rows, x)
        hr_bpm = rides.measured_bpm(ride)
        y = np.column_stack([rides.later(hr_bpm, ahead_s) - hr_bpm for ahead_s in AHEAD_S])
        kept = np.flatnonzero(np.isfinite(y).any(axis=1))[::EVERY_S]
        inputs.append(x[kept])
        changes.append(y[kept])
        if learns and (lesson := model.lesson()):
            memory = memory.learn(lesson, population)
    return np.vstack(inputs), np.vstack(changes)


@kernel
def _record_inputs(state, networks, ride, rows, x):
    for t in range(len(ride)):
        update(state, networks, ride[t : t + 1], rows)
        for i in range(INPUTS):
            x[t, i] = state[0]["inputs"][i]


def _pinball(predicted, y):
    return np.sign(predicted - y) + 1 - 2 * QUANTILES


def _train(sets, inputs):
    """A network on the first `inputs` inputs, blind to the rest."""
    x, y = (np.vstack(part) for part in zip(*sets, strict=True))
    x, y = x[:, :inputs].astype(float), np.repeat(y, 3, axis=1) / UNIT_BPM
    weight = np.concatenate([np.full(len(each), len(each) ** -0.6) for each, _ in sets])
    trained = [
        network.train(x, y, _pinball, hidden=8, weight=weight, decay=0.006, steps=3000, seed=seed)
        for seed in range(2)
    ]
    return np.insert(network.average(trained, len(QUANTILES)), [inputs] * (INPUTS - inputs), 0, 1)


if __name__ == "__main__":
    population = fit(list(rides.athletes(sys.argv[1]).values()))
    for name, array in dataclasses.asdict(population).items():
        np.save(weights.FOLDER / f"heart_rate_{name}.npy", array)
