import msgspec
import numpy as np
import pytest

from fitting.heart_rate_rides import lesson, remember, run
from stream_engine.models.heart_rate import HeartRateLesson, HeartRateMemory, HeartRateModel
from tests.models.heart_rate_rides import ride


def first_row(memory):
    return run(HeartRateModel(memory), ride(seconds=1))[0]


def error_bpm(memory, **heart):
    today = ride(99, **heart)
    return np.abs(run(HeartRateModel(memory), today)["hr_expected_bpm"] - today["hr_bpm"]).mean()


@pytest.fixture(scope="module")
def season():
    return remember([ride(seed) for seed in range(12)])


@pytest.mark.parametrize("strength_w", [180, 330, 520])
def test_it_becomes_personal_in_two_rides_and_says_so(strength_w):
    rides = [ride(seed, strength_w=strength_w) for seed in range(6)]
    memories = [remember(rides[:count]) for count in (0, 1, 2, 6)]
    shares = [first_row(memory)["hr_learned_share"] for memory in memories]
    assert 0 == shares[0] < 0.5 < shares[1] < shares[2] < shares[3] < 1
    assert error_bpm(memories[2], strength_w=strength_w) < 3


def test_it_follows_fitness(season):
    memory = season
    for seed in range(12):
        memory = memory.learn(lesson(ride(20 + seed, strength_w=420)))
    assert error_bpm(season, strength_w=420) > 10
    assert error_bpm(memory, strength_w=420) < 4


@pytest.mark.parametrize("fault", ["double power", "another's strap", "stuck high"])
def test_one_strange_ride_does_little_harm(season, fault):
    strange = ride(30, 7200)
    if fault == "double power":
        strange["power_w"] *= 2
    else:
        other_bpm = ride(31, 7200)["hr_bpm"]
        strange["hr_bpm"] = other_bpm if fault == "another's strap" else 200 + other_bpm / 10
    assert error_bpm(season.learn(lesson(strange))) < error_bpm(season) + 3


def test_a_steady_ride_leaves_every_method_solvable():
    steady = ride()
    steady["power_w"], steady["hr_bpm"] = 200, 140 + steady["t_s"] % 2
    for method in "filter_bank", "formula_1", "formula_2":
        rows = run(HeartRateModel(remember([steady]), method), steady)
        assert rows["hr_expected_bpm"][-1] == pytest.approx(140.5, abs=3)


def test_both_survive_json(season):
    for value, kind in (season, HeartRateMemory), (lesson(ride()), HeartRateLesson):
        assert msgspec.json.decode(msgspec.json.encode(value), type=kind) == value


def test_a_lesson_gives_the_days_steady_heart_rate_only_where_it_tells():
    taught = lesson(ride(seconds=3600))
    assert taught.steady_hr_bpm(150) == pytest.approx(70 + 135 * np.tanh(150 / 330), abs=3)
    assert taught.steady_hr_bpm(450) is None
    assert lesson(ride(seconds=300)).steady_hr_bpm(150) is None
