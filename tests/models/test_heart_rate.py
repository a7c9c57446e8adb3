import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from fitting.heart_rate_rides import lesson, remember, run
from stream_engine.models.heart_rate import HeartRateMemory, HeartRateModel
from tests.kernels import heart_rate_oracles as oracles
from tests.models.heart_rate_rides import ride, table

METHODS = ["filter_bank", "formula_1", "formula_2"]


@pytest.fixture(scope="module")
def memory():
    return remember([ride(seed) for seed in (1, 2, 3)])


def ridden(memory, seconds):
    model = HeartRateModel(memory)
    run(model, seconds)
    return model


@given(st.lists(st.integers(0, 900), max_size=12), st.sampled_from(METHODS))
def test_blocks_change_nothing(memory, cuts, method):
    seconds = ride(seconds=900)
    seconds["hr_bpm"][200:260] = seconds["power_w"][500:600] = np.nan
    whole, pieces = HeartRateModel(memory, method), HeartRateModel(memory, method)
    rows = [run(pieces, block) for block in np.split(seconds, sorted(cuts)) if len(block)]
    assert_array_equal(table(np.concatenate(rows)), table(run(whole, seconds)))
    assert pieces.lesson() == whole.lesson()


@pytest.mark.parametrize("method", METHODS[1:])
def test_a_formula_is_plain_least_squares(memory, method):
    def terms(seconds):
        return np.c_[np.ones(len(seconds)), getattr(oracles, method)(seconds["power_w"])]

    earlier, today = [ride(seed) for seed in (1, 2, 3)], ride(4)
    x, y = np.vstack([terms(each) for each in earlier]), np.concatenate(earlier)["hr_bpm"]
    expected = run(HeartRateModel(memory, method), today)["hr_expected_bpm"]
    assert_allclose(expected, terms(today) @ np.linalg.lstsq(x, y)[0], atol=0.1)


@pytest.mark.parametrize("method", METHODS)
def test_the_expected_heart_rate_ignores_todays(memory, method):
    seconds, strapless = ride(), ride()
    strapless["hr_bpm"] = np.nan
    rows = [run(HeartRateModel(memory, method), each) for each in (seconds, strapless)]
    assert_array_equal(rows[0]["hr_expected_bpm"], rows[1]["hr_expected_bpm"])


def test_a_lesson_ignores_the_memory_and_the_method(memory):
    seconds = ride()
    seconds["hr_bpm"][300:400] = np.nan
    model = HeartRateModel(memory, "formula_2")
    run(model, seconds)
    assert model.lesson() == lesson(seconds)


@pytest.mark.parametrize(
    ("field", "value"), [("hr_bpm", np.nan), ("power_w", np.nan), ("power_w", 0)]
)
def test_a_ride_without_a_working_sensor_teaches_nothing(field, value):
    seconds = ride()
    seconds[field] = value
    assert lesson(seconds) is None


def test_what_is_unknown_is_nan(memory):
    seconds = ride(seconds=1500)
    seconds["power_w"][:5] = seconds["hr_bpm"][300:320] = seconds["power_w"][600:900] = np.nan
    rows = run(HeartRateModel(memory), seconds)
    assert_array_equal(np.isnan(rows["hr_expected_bpm"]), seconds["t_s"] < 5)
    assert_array_equal(np.isnan(rows["hr_forecast_60s_bpm"]), np.isnan(seconds["hr_bpm"]))
    assert np.isnan(rows["hr_excess_bpm"][[10, 310, 800]]).all()
    assert np.isfinite(rows["hr_excess_bpm"][[100, 330, 1100]]).all()
    for end, known in (310, False), (330, True), (800, False), (1100, True):
        assert np.isfinite(ridden(memory, seconds[:end]).what_if(np.ones(5))).all() == known


def test_a_lost_meter_leaves_the_forecast_to_heart_rate_alone(memory):
    lost, never = ride(), ride()
    lost["power_w"][600:] = never["power_w"] = np.nan
    assert_array_equal(*(ridden(memory, each[:630]).state["outputs"] for each in (lost, never)))


def test_a_power_spike_soon_passes(memory):
    clean, spiked = ride(), ride()
    spiked["power_w"][1000] = 65535
    rows = [run(HeartRateModel(memory), each) for each in (clean, spiked)]
    for name in "hr_expected_bpm", "hr_forecast_60s_bpm":
        assert_allclose(rows[0][name][1180:], rows[1][name][1180:], atol=2)


def test_a_hot_day_shows_in_the_excess_and_lowers_the_watts(memory):
    usual, hot = ridden(memory, ride(5, 1000)), ridden(memory, ride(5, 1000, rest_bpm=80))
    assert usual.rows["hr_excess_bpm"][999] == pytest.approx(0, abs=2)
    assert hot.rows["hr_excess_bpm"][999] == pytest.approx(10, abs=2)
    coming_w = np.full(300, 180.0)
    assert_allclose(hot.what_if(coming_w) - usual.what_if(coming_w), 10)
    assert hot.power_for(150) == pytest.approx(usual.power_for(140))


@pytest.mark.parametrize("strength_w", [200, 330, 500])
def test_told_the_power_it_knows_a_strangers_heart_rate(strength_w):
    seconds, model, errors = (
        ride(6, 3600, strength_w=strength_w),
        HeartRateModel(HeartRateMemory()),
        [],
    )
    for t in range(20, 3500, 20):
        model.update(seconds[t - 20 : t])
        path_bpm = model.what_if(seconds["power_w"][t : t + 60])
        errors.append(
            np.array([path_bpm[-1], seconds["hr_bpm"][t - 1]]) - seconds["hr_bpm"][t + 59]
        )
    ours, persistence = np.abs(errors).mean(axis=0)
    assert ours < 0.35 * persistence


def test_questions_change_nothing_and_agree_with_each_other(memory):
    seconds = ride()
    asked, unasked = ridden(memory, seconds[:900]), ridden(memory, seconds[:900])
    assert asked.what_if(np.full(300, asked.power_for(150)))[-1] == pytest.approx(150, abs=0.2)
    assert_array_equal(table(run(asked, seconds[900:])), table(run(unasked, seconds[900:])))


def test_a_fresh_model_gives_the_response_to_a_step(memory):
    path_bpm = HeartRateModel(memory).step_response(100, 220)
    assert len(path_bpm) == 301
    assert_allclose(path_bpm[[0, -1]], 70 + 135 * np.tanh(np.array([100, 220]) / 330), atol=4)


@given(st.integers(0, 10_000))
def test_nonsense_leaves_the_answers_finite_and_the_watts_rising(seed):
    rng = np.random.default_rng(seed)
    seconds = ride(seed, 900)
    seconds["hr_bpm"] = np.clip(200 - seconds["hr_bpm"] * rng.uniform(-0.3, 1), 30, 230)
    seconds["power_w"] *= rng.uniform(0.5, 10)
    model = HeartRateModel(remember([seconds]))
    assert np.isfinite(table(run(model, seconds)[60:])).all()
    watts = np.array([model.power_for(hr_bpm) for hr_bpm in range(0, 300, 3)])
    assert (np.diff(watts) >= 0).all()
    assert 0 <= watts[0] <= watts[-1] <= 1000
    assert np.isfinite(model.what_if(watts)).all()
