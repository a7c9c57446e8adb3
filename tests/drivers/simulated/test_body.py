import numpy as np
import pytest

from stream_drivers.simulated.body import Body


def rates(body, of_ftp, duration_s):
    power_w = of_ftp * body.thresholds["ftp_w"]
    return np.array([(body.step(power_w), body.hr_bpm)[1] for _ in range(duration_s)])


@pytest.mark.parametrize("seed", range(8))
def test_the_heart_keeps_to_its_own_thresholds(seed):
    body = Body(seed)
    own = body.thresholds
    assert rates(body, 0, 300).mean() == pytest.approx(own["hr_rest_bpm"], abs=3)
    assert rates(body, 1, 900)[-300:].mean() == pytest.approx(own["hr_threshold_bpm"], abs=7)
    assert own["hr_max_bpm"] - 3 < rates(body, 3, 200).max() <= own["hr_max_bpm"]


@pytest.mark.parametrize("seed", range(8))
def test_it_rises_faster_than_it_recovers_and_drifts(seed):
    body = Body(seed)
    rest_bpm, effort, recovery = body.hr_bpm, rates(body, 1, 240), rates(body, 0, 600)
    span_bpm = effort[-1] - rest_bpm
    rise_s = np.argmax(effort > rest_bpm + 0.7 * span_bpm)
    assert 15 < rise_s < np.argmax(recovery < rest_bpm + 0.3 * span_bpm)
    steady = rates(body, 0.8, 3600)
    assert steady[-600:].mean() > steady[300:900].mean() + 1


def test_beats_follow_the_rate_and_vary_less_under_load():
    body, rmssd_ms = Body(1), []
    for power_w in (0, body.thresholds["ftp_w"]):
        beats = [beat for _ in range(500) for beat in body.step(power_w)][-100:]
        t_s, rr_ms, _ = np.array(beats).T
        assert np.diff(t_s) == pytest.approx(rr_ms[1:] / 1000)
        assert 60_000 / rr_ms.mean() == pytest.approx(body.hr_bpm, abs=3)
        rmssd_ms.append(np.sqrt(np.mean(np.diff(rr_ms) ** 2)))
    assert rmssd_ms[0] > 15 > 6 > rmssd_ms[1]


def test_a_premature_beat_is_followed_by_a_pause():
    body = Body(2)
    body.beat_early()
    before, early, pause = [beat for _ in range(6) for beat in body.step(0)][:3]
    assert (before.premature, early.premature, pause.premature) == (False, True, False)
    assert early.rr_ms < 0.8 * before.rr_ms < 1.2 * before.rr_ms < pause.rr_ms
