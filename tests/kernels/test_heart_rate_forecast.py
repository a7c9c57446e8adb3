import numpy as np
import pytest
from numpy.testing import assert_allclose

from fitting import network
from fitting.heart_rate_rides import run
from stream_engine.models.heart_rate import HeartRateMemory, HeartRateModel
from tests.kernels.heart_rate_oracles import bank, smoothed
from tests.models.heart_rate_rides import ride

TRENDS_S = (3, 10, 30, 100, 300, 1000)


def above_trends(x):
    return [x[-1] - x[0] - smoothed(x - x[0], time_s)[-1] for time_s in TRENDS_S]


def test_the_forecast_agrees_with_its_definition():
    seconds = ride(seconds=400)
    seconds["power_w"][370:390] = 0
    seconds["hr_age_s"] = 5  # nothing is learned, so the weights stay as they begin
    power_w, hr_bpm = seconds["power_w"], seconds["hr_bpm"]
    model = HeartRateModel(HeartRateMemory())
    weights = model.state[0]["weights"].copy()
    row = run(model, seconds)[-1]

    def change_bpm(held_w, ahead_s):
        terms = bank(np.r_[power_w, np.full(ahead_s, held_w)])
        return (terms[-1] - terms[399]) @ weights

    over_10s, over_30s = (hr_bpm[0] + smoothed(hr_bpm - hr_bpm[0], t_s) for t_s in (10, 30))
    pedalling = (power_w > 10) * 1.0
    x = [
        *(hr_bpm[-1], over_10s[:-1].max() - hr_bpm[-1]),
        smoothed(np.abs(hr_bpm[1:] - over_30s[:-1]), 300)[-1],
        *above_trends(hr_bpm),
        *above_trends(bank(power_w) @ weights),
        *(1, smoothed(pedalling, 10)[-1], smoothed(pedalling, 300)[-1]),
        change_bpm(smoothed(power_w, 10)[-1], 30),
        change_bpm(smoothed(power_w, 30)[-1], 60),
        change_bpm(smoothed(power_w, 300)[-1] / smoothed(np.ones(400), 300)[-1], 60),
    ]
    assert_allclose(model.state[0]["inputs"], x, atol=1e-3)
    changes_bpm = 10 * network.predict(model.networks[0], np.array([x]))[0, [0, 3]]
    wanted = hr_bpm[-1] + model.state[0]["gain"] * changes_bpm
    assert_allclose([row["hr_forecast_30s_bpm"], row["hr_forecast_60s_bpm"]], wanted, atol=1e-2)


@pytest.mark.parametrize("ahead_s", [30, 60])
@pytest.mark.parametrize("powered", [True, False])
def test_bands_cover_four_in_five_and_power_beats_persistence(ahead_s, powered):
    seconds = ride(seconds=10_000)
    if not powered:
        seconds["power_w"] = np.nan
    rows = run(HeartRateModel(HeartRateMemory()), seconds)[:-ahead_s]
    now, then = seconds["hr_bpm"][:-ahead_s], seconds["hr_bpm"][ahead_s:]
    low, middle, high = (rows[f"hr_forecast_{ahead_s}s{x}_bpm"] for x in ("_low", "", "_high"))
    assert ((low < middle) & (middle < high)).all()
    assert ((low <= then) & (then <= high)).mean() == pytest.approx(0.8, abs=0.04)
    assert np.abs(middle - then).mean() < (0.9 if powered else 1.05) * np.abs(now - then).mean()


@pytest.mark.parametrize("hr_bpm", [50, 65, 80])
@pytest.mark.parametrize("power_w", [np.nan, 0])
def test_a_heart_at_rest_is_not_expected_to_race(hr_bpm, power_w):
    seconds = ride(seconds=600)
    seconds["power_w"], seconds["hr_bpm"] = power_w, hr_bpm + np.round(2 * np.sin(seconds["t_s"]))
    rows = run(HeartRateModel(HeartRateMemory()), seconds)
    assert rows["hr_forecast_60s_bpm"].mean() == pytest.approx(hr_bpm, abs=3)
    assert np.isnan(rows["hr_excess_bpm"]).all()


def test_it_stops_trusting_power_that_the_heart_ignores():
    seconds = ride(seconds=3600)
    seconds["hr_bpm"] = 130
    error_bpm = np.abs(run(HeartRateModel(HeartRateMemory()), seconds)["hr_forecast_60s_bpm"] - 130)
    assert error_bpm[-600:].mean() < 0.2 * error_bpm[:600].mean()
