import math

import numpy as np
import pytest

from fitting.beats_run import intervals, run
from fitting.beats_simulate import fibrillation, sinus, with_early
from stream_drivers.readings import Channel, merge, series
from stream_engine.kernels.rows import NORMAL, RECOVERING
from stream_engine.models.beats import RHYTHMS


def flags(rr_ms):
    """The type of each odd beat, by the index of the interval that it ends."""
    beat_s = np.cumsum(rr_ms) / 1000
    return {int(np.abs(beat_s - m.beat_s).argmin()): m.type for m in run(intervals(rr_ms)).messages}


def said(rows):
    return {rhythm or reason for rhythm, reason in (RHYTHMS[int(i)] for i in rows["rhythm"])}


def smoothed(bpm, count, whole):
    rate = bpm + 4 * np.sin(np.arange(count) / 15) + 2 * np.sin(np.arange(count) / 6)
    return np.floor(61440 / (rate.round() if whole else rate)) / 1.024


@pytest.mark.parametrize("bpm", [50, 70, 130, 190])
class TestAtAnyRate:
    def test_a_clean_rhythm_is_regular_and_has_no_odd_beat(self, bpm):
        result = run(intervals(sinus(600, bpm)))
        assert (result.messages, result.odd_count) == ([], 0)
        assert said(result.rows[60:-8]) == {"regular"}

    def test_the_hearts_odd_beats_are_told_from_the_straps(self, bpm):
        rr_ms = list(with_early(sinus(300, bpm), [60], 0.78))
        rr_ms[110:112] = [rr_ms[110] + rr_ms[111]]
        rr_ms[160:161] = 0.4 * rr_ms[160], 0.6 * rr_ms[160]
        rr_ms[220] *= 1.55
        assert flags(rr_ms) == {60: "premature", 110: "missed", 160: "extra", 220: "pause"}

    @pytest.mark.parametrize("whole", [True, False])
    def test_smoothed_intervals_are_never_called_regular(self, bpm, whole):
        result = run(intervals(smoothed(bpm, 400, whole)))
        assert said(result.rows[2:-8]) == {"warming_up", "smoothed_intervals"}
        assert result.odd_count is None
        assert np.isnan(result.rows["phase_diffusion_rad2_s"][60:]).all()

    def test_the_next_beats_window_holds_95_in_100(self, bpm):
        rr_ms = sinus(3000, bpm)
        rows, beat_s = run(intervals(rr_ms)).rows[60:-12], rr_ms.cumsum() / 1000
        next_s = beat_s[beat_s.searchsorted(60 + np.arange(len(rows)), "right")]
        inside = (rows["next_beat_from_s"] <= next_s) & (next_s <= rows["next_beat_to_s"])
        assert inside.mean() == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("clock_hz", [128, 250, 1024])
def test_a_coarse_clock_does_not_make_real_intervals_smoothed(clock_hz):
    beat_s = np.cumsum(sinus(3000, np.linspace(60, 200, 3000))) / 1000
    rr_ms = np.diff(np.round(beat_s * clock_hz)) / clock_hz * 1000
    assert said(run(intervals(rr_ms)).rows[60:-8]) == {"regular"}


def test_bigeminy_is_flagged_and_is_not_fibrillation():
    early = range(100, 300, 2)
    rr_ms = with_early(sinus(400), list(early))
    assert flags(rr_ms) == dict.fromkeys(early, "premature")
    assert said(run(intervals(rr_ms)).rows[60:-8]) == {"regular"}


@pytest.mark.parametrize("bpm", [60, 100, 150])
def test_fibrillation_is_irregular_and_holds_flags_back(bpm):
    rr_ms = np.r_[sinus(150), fibrillation(400, bpm), sinus(200)]
    start_s, end_s = (int(rr_ms[:count].sum() / 1000) for count in (150, 550))
    result = run(intervals(rr_ms))
    assert said(result.rows[start_s + 50 : end_s]) == {"irregular"}
    assert said(result.rows[end_s + 65 : -8]) == {"regular"}
    assert not [m for m in result.messages if start_s + 50 < m.beat_s < end_s]


def test_a_sprint_is_not_a_run_of_early_beats():
    bpm = np.r_[
        np.full(100, 65), 185 - 120 * np.exp(-np.arange(200) / 20), np.linspace(185, 90, 80)
    ]
    assert flags(sinus(len(bpm), bpm)) == {}


@pytest.mark.parametrize(("before", "after"), [(70, 140), (140, 70), (70, 100), (150, 95)])
def test_it_recovers_from_a_step_in_rate(before, after):
    rr_ms = np.r_[sinus(100, before), with_early(sinus(200, after), [150])]
    assert {i: kind for i, kind in flags(rr_ms).items() if i > 180} == {250: "premature"}


def test_many_dropped_beats_are_not_taken_for_the_heart():
    beat_ms = np.cumsum(sinus(1500, 160))
    kept = (np.random.default_rng(0).random(1500) > 0.15) | (np.arange(1500) < 50)
    result = run(intervals(np.diff(beat_ms[kept])))
    assert {message.type for message in result.messages} == {"missed"}
    assert "irregular" not in said(result.rows)


def test_a_larger_miss_scores_higher():
    scores = [
        run(intervals(with_early(sinus(99), [80], share))).messages[0].score for share in (0.8, 0.6)
    ]
    assert 3 < scores[0] < scores[1] / 1.5


def test_a_flag_comes_with_the_second_beat_after():
    rr_ms = with_early(sinus(100), [60])
    result = run(intervals(rr_ms))
    assert result.messages[0].t_s == math.ceil(rr_ms[:63].sum() / 1000)
    assert result.judged["label"][[59, 61, 62]].tolist() == [NORMAL, RECOVERING, NORMAL]
    assert result.odd_count == 1


def test_without_intervals_it_says_so():
    result = run(series(Channel.HR_BPM, np.arange(90), 120))
    assert (said(result.rows), result.odd_count) == ({"no_intervals"}, None)


def test_it_goes_stale_and_warms_up_again_after_a_silence():
    rows = run(merge([intervals(sinus(100, 60)), intervals(sinus(100, 120), 200)])).rows
    assert said(rows[110:200]) == {"no_intervals"}
    assert np.isnan(rows["phase_rad"][110:200]).all()
    assert (said(rows[202:212]), said(rows[230:248])) == ({"warming_up"}, {"regular"})


def test_drift_and_diffusion_are_those_of_the_simulated_sde():
    drift, diffusion = 12.0, 0.05
    # A drifting Brownian phase completes each turn after an inverse Gaussian time.
    rr_s = np.random.default_rng(0).wald(2 * np.pi / drift, (2 * np.pi) ** 2 / diffusion, 4000)
    rows = run(intervals(1000 * rr_s)).rows[100:-8]
    assert rows["phase_drift_rad_s"].mean() == pytest.approx(drift, rel=0.005)
    # The drift is not known but followed, and its error adds to each innovation.
    assert 1 < rows["phase_diffusion_rad2_s"].mean() / diffusion < 1.5


def test_the_phase_is_the_share_of_the_cycle_gone():
    rr_ms = sinus(300, 150)
    rows = run(intervals(rr_ms)).rows[20:110]
    turns = np.interp(np.arange(20, 110), rr_ms.cumsum() / 1000, np.arange(300))
    assert np.abs(np.angle(np.exp(1j * (rows["phase_rad"] - 2 * np.pi * turns)))).max() < 0.2


def pedalling(rr_ms, crank_s):
    return run(merge([intervals(rr_ms), series(Channel.CRANK, crank_s, 1)])).rows


def test_locked_pedals_beat_chance():
    rr_ms = sinus(1000, 160)
    crank_s = rr_ms.cumsum()[1::2] / 1000 + np.random.default_rng(0).normal(0.1, 0.025, 500)
    rows = pedalling(rr_ms, crank_s[:400])
    assert (rows["pedal_locking"][90:290] > rows["pedal_locking_chance"][90:290]).all()
    assert np.isnan(rows["pedal_locking"][310:]).all()


@pytest.mark.parametrize("rpm", [80, 80.5, 93])
def test_free_pedals_beat_chance_about_one_time_in_20_or_less(rpm):
    rr_ms = sinus(20000, 160)
    crank_s = np.cumsum(60 / rpm * np.random.default_rng(1).normal(1, 0.02, 9500))
    rows = pedalling(rr_ms, crank_s)[100:6000]
    assert not np.isnan(rows["pedal_locking"]).any()
    assert np.mean(rows["pedal_locking"] > rows["pedal_locking_chance"]) < 0.08


@pytest.mark.parametrize("seed", range(4))
def test_any_input_in_any_blocks_gives_the_same_finite_output(seed):
    rng = np.random.default_rng(seed)
    wild = rng.choice([0, 1, 90, 239, 700, 2500, 4001, 30000], 40)
    rr_ms = np.concatenate(rng.permutation(np.array([sinus(90), fibrillation(99), wild], object)))
    others = series(Channel.CRANK, np.arange(0, 200, 0.7), 1), series(Channel.RR_BREAK, [50], 0)
    readings = merge([intervals(rr_ms), *others])
    whole, cut = run(readings), run(readings, block_s=seed + 1)
    assert whole.rows.tobytes() == cut.rows.tobytes()
    assert whole.judged.tolist() == cut.judged.tolist()
    assert whole.judged["rr_ms"].tolist() == rr_ms.tolist()
    assert np.isfinite(whole.judged["score"]).all()
    assert not np.isinf(whole.rows.view(float)).any()
    assert (whole.judged["label"][(rr_ms < 240) | (rr_ms > 2400)] != NORMAL).all()
