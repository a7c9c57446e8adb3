import numpy as np
import pytest
from river import compose, evaluate, linear_model, metrics, preprocessing

from fitting import bouts_simulate
from fitting.bouts_data import blocks, from_heart_rate, from_intervals, run
from stream_engine.estimators.bouts import BoutTransformer
from stream_engine.kernels.dual_logistic import PARAMS
from tests.estimators.checks import check

POWER_W, HR_BPM, _ = bouts_simulate.intervals(np.random.default_rng(0), 4, 120, 120)
SAMPLES = [
    {"hr_bpm": h, "power_w": p} for h, p in zip(HR_BPM.tolist(), POWER_W.tolist(), strict=True)
]


def test_it_passes_rivers_checks():
    check(BoutTransformer(), [(x, None) for x in SAMPLES[300:800]])


def test_it_gives_what_the_tracker_gives():
    messages, rows = run(from_heart_rate(HR_BPM, POWER_W))
    transformer, forecasts_ms = BoutTransformer(), []
    for x in SAMPLES:
        transformer.learn_one(x)
        forecasts_ms.append(transformer.transform_one(x).get("rr_forecast_60s_ms", np.nan))
    np.testing.assert_array_equal(forecasts_ms, rows["rr_forecast_60s_ms"])
    assert transformer.bout == messages[-1]


def test_it_takes_intervals_and_missing_values():
    recording = from_intervals(bouts_simulate.step_test(np.random.default_rng(3)))
    transformer = BoutTransformer()
    for x in ({}, {"hr_bpm": None, "rr_ms": None}, {"hr_bpm": 0, "power_w": np.inf}):
        transformer.learn_one(x)
        assert transformer.transform_one(x) == {"in_bout": 0}
    for _, beats in blocks(recording, 1):
        transformer.learn_one({"rr_ms": beats["rr_ms"].tolist()})
    assert transformer.bout.depth_ms == pytest.approx(run(recording)[0][-1].depth_ms, rel=0.02)


def test_it_feeds_a_pipeline_under_progressive_validation():
    model = BoutTransformer() | compose.Discard(*PARAMS) | preprocessing.StandardScaler()
    model |= linear_model.LinearRegression(intercept_init=480)
    later_ms = 60000 / HR_BPM[60:]
    score = evaluate.progressive_val_score(
        zip(SAMPLES, later_ms, strict=False), model, metrics.MAE()
    )
    assert score.get() < 0.7 * np.mean(abs(later_ms - later_ms.mean()))
