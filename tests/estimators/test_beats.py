import numpy as np
import pytest
from river import compose, evaluate, metrics

from fitting.beats_run import intervals, run
from fitting.beats_simulate import sinus, with_early
from stream_engine.estimators.beats import PhaseDetector
from tests.estimators.checks import check

EARLY = [60, 130, 200]
RR_MS = with_early(sinus(300), EARLY)
STREAM = [({"rr_ms": rr_ms, "other": 1}, i in EARLY) for i, rr_ms in enumerate(RR_MS.tolist())]


def test_rivers_checks():
    check(PhaseDetector(), STREAM)


def test_it_agrees_with_the_live_detector():
    detector, scores, odd = PhaseDetector(), [], {}
    for i, (x, _) in enumerate(STREAM):
        scores.append(detector.score_one(x))
        detector.learn_one(x)
        if detector.odd_beat:
            odd[i - 2] = detector.odd_beat
    assert scores == run(intervals(RR_MS)).judged["score"].tolist()
    assert (odd, detector.rhythm) == (dict.fromkeys(EARLY, "premature"), "regular")


def test_in_a_pipeline_with_progressive_validation():
    model = compose.Select("rr_ms") | PhaseDetector()
    score = evaluate.progressive_val_score(STREAM, model, metrics.RollingPRAUC(len(STREAM)))
    assert score.get() > 0.3  # chance is 0.01; the long interval after each early one surprises too


@pytest.mark.parametrize("x", [{}, {"rr_ms": None}, {"rr_ms": np.nan}, {"rr_ms": -np.inf}])
def test_a_sample_without_an_interval_does_no_harm(x):
    detector = PhaseDetector()
    for good, _ in STREAM[:50]:
        detector.learn_one(good)
    before = detector.score_one(STREAM[50][0])
    detector.learn_one(x)
    assert (detector.score_one(x), detector.score_one(STREAM[50][0])) == (0, before)
