import math

import numpy as np
import pytest
from river import compose, evaluate, metrics

from stream_engine.estimators.heart_rate import HeartRateForecaster, HeartRateRegressor
from tests.estimators.checks import check
from tests.models.heart_rate_rides import ride


def stream(seed=0, seconds=1200):
    rows = ride(seed, seconds)[["power_w", "hr_bpm"]].tolist()
    return [({"power_w": power_w}, hr_bpm) for power_w, hr_bpm in rows]


@pytest.mark.parametrize("estimator", [HeartRateRegressor, HeartRateForecaster])
def test_it_passes_rivers_checks(estimator):
    check(estimator(), stream(seconds=400))


def test_the_regressor_works_in_a_pipeline_with_progressive_validation():
    pipeline = compose.Renamer({"watts": "power_w"}) | HeartRateRegressor()
    samples = [({"watts": x["power_w"]}, y) for x, y in stream(seconds=3600)]
    assert evaluate.progressive_val_score(samples, pipeline, metrics.MAE()).get() < 3


def test_the_regressor_carries_a_session_into_the_next():
    veteran = HeartRateRegressor()
    for x, y in stream(1, 3600):
        veteran.learn_one(x, y)
    veteran.end_session()
    errors = [
        evaluate.progressive_val_score(stream(2, 600), model, metrics.MAE()).get()
        for model in (veteran.clone(), veteran, HeartRateRegressor())
    ]
    assert errors[0] == errors[1] < 0.7 * errors[2]


@pytest.mark.parametrize("y", [None, math.nan, math.inf, 0, -1, 255])
def test_a_missing_heart_rate_does_no_harm(y):
    model = HeartRateRegressor()
    for x, hr_bpm in stream():
        model.learn_one(x, hr_bpm)
    before_bpm = model.predict_one({"power_w": 200})
    model.learn_one({"power_w": 200}, y)
    assert model.predict_one({"power_w": 200}) == pytest.approx(before_bpm, abs=1.5)


def test_the_forecaster_uses_the_power_to_come():
    model = HeartRateForecaster()
    assert np.isnan(model.forecast(2)).all()
    for x, y in stream():
        model.learn_one(y, x)
    easy, hard = (model.forecast(60, [{"power_w": power_w}] * 60) for power_w in (50, 300))
    assert easy[-1] + 10 < model.forecast(60)[-1] < hard[-1]
    with pytest.raises(ValueError, match="horizon"):
        model.forecast(3, [{}])


def test_river_can_evaluate_the_forecaster():
    errors = evaluate.evaluate(stream(), HeartRateForecaster(), metrics.MAE(), horizon=30).get()
    assert errors[0] < errors[-1] < 5
