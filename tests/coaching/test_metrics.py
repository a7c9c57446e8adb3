import numpy as np
import pytest
from pytest import approx

from stream_engine.coaching.metrics import Metrics
from stream_engine.coaching.suggest import suggest_thresholds
from stream_engine.kernels.rows import BLOCK_S, JUDGED, PREMATURE, RECOVERING, SECOND
from stream_engine.messages.coaching import BestEffort, Totals
from stream_engine.models import heart_rate
from stream_engine.models.beats import ROW as BEATS_ROW
from stream_engine.settings.coaching import Thresholds
from tests.coaching import naive

KNOWN = Thresholds(200, 250, 20_000, 50, 170, 190, "male")
NO_BEATS = np.zeros(0, JUDGED)


def measure(power_w, hr_bpm, judged=NO_BEATS, thresholds=KNOWN, block_s=BLOCK_S):
    """The rows and the totals, for a model that expects 140 bpm."""
    seconds = np.zeros(max(np.size(power_w), np.size(hr_bpm)), SECOND)
    seconds["t_s"], seconds["power_w"], seconds["hr_bpm"] = range(len(seconds)), power_w, hr_bpm
    metrics, rows = Metrics(thresholds), []
    for start in range(0, len(seconds), block_s):
        block = seconds[start : start + block_s]
        beats = judged[(start <= judged["known_s"]) & (judged["known_s"] < start + block_s)]
        metrics.update(
            block,
            beats,
            np.zeros(len(block), BEATS_ROW),
            np.full(len(block), 140.0, heart_rate.ROW),
        )
        rows.append(metrics.rows[: len(block)].copy())
    return np.concatenate(rows), metrics.totals()


def judge(rr_ms):
    judged = np.zeros(len(rr_ms), JUDGED)
    judged["rr_ms"], judged["beat_s"], judged["follows"] = rr_ms, np.cumsum(rr_ms) / 1000, True
    judged["known_s"] = np.ceil(judged["beat_s"])
    return judged


def ride(count):
    random = np.random.default_rng(count)
    power_w = np.repeat(random.uniform(0, 380, count // 100), 100) * random.uniform(0.9, 1.1, count)
    return power_w, 100 + np.convolve(power_w, np.ones(60) / 300)[:count] + np.arange(count) / 999


def intervals(count=900):
    return 400 + naive.means(np.random.default_rng(1).normal(0, 6, count + 3), 4)


def test_an_hour_at_ftp_is_a_load_of_100():
    rows, totals = measure(np.full(3600, 200), 120)
    assert (totals.weighted_power_w, totals.intensity, totals.load) == (200, 1, 100)
    assert (totals.work_kj, totals.hr_excess_bpm) == (720, -20)
    assert totals.trimp == approx(50.1, abs=0.05)
    assert np.isnan(rows["load"][:29]).all() and rows["load"][29] > 0


def test_trimp_of_a_woman():
    woman = Thresholds(hr_rest_bpm=50, hr_max_bpm=190, sex="female")
    totals = measure(np.nan, np.full(3600, 120), thresholds=woman)[1]
    assert totals.trimp == approx(60 * 0.5 * 0.86 * np.exp(1.67 / 2))


def test_w_prime_is_spent_and_refilled():
    rows, totals = measure([350] * 60 + [150] * 120, np.nan)
    assert rows["w_prime_balance_j"][[59, -1]] == approx([14_000, 16_707], abs=0.5)
    assert totals.w_prime_lowest_j == 14_000


@pytest.mark.parametrize("count", [1000, 9900])
def test_a_ride_agrees_with_the_definitions(count):
    power_w, hr_bpm = ride(count)
    rows, totals = measure(power_w, hr_bpm)
    assert totals.weighted_power_w == approx(naive.weighted_power_w(power_w))
    assert rows["w_prime_balance_j"] == approx(naive.w_prime_balance_j(power_w, 250, 20_000))
    near = 1e-3 if count < 1024 else 0.2
    assert totals.decoupling_percent == approx(naive.decoupling_percent(power_w, hr_bpm), abs=near)
    power_edges_w = [0, 110, 150, 180, 210, 240, 300, 9999]
    assert list(totals.power_zones_s) == list(np.histogram(power_w, power_edges_w)[0])
    assert list(rows["hr_zone"]) == list(np.digitize(hr_bpm, [0, 115.6, 141.1, 159.8, 178.5]))
    assert len(totals.best_efforts) == (6 if count < 1200 else 8)
    for best in totals.best_efforts:
        assert best.power_w == approx(naive.means(power_w, best.duration_s).max())
        assert best.hr_bpm == approx(naive.means(hr_bpm, best.duration_s).max())


def test_a_zone_starts_at_its_edge():
    rows, _ = measure([109, 110, 300], [99, 120, 180], thresholds=Thresholds(200, hr_max_bpm=200))
    assert (list(rows["power_zone"]), list(rows["hr_zone"])) == ([1, 2, 7], [1, 2, 5])


def test_a_pause_adds_no_load_but_breaks_a_best_effort():
    power_w = np.array([200.0] * 1800 + [np.nan] * 900 + [200.0] * 1800)
    totals = measure(power_w, power_w * 0.7)[1]
    assert (totals.load, totals.decoupling_percent) == (100, 0)
    assert totals.best_efforts[-1] == BestEffort(3600, 150, None)


def test_what_needs_a_missing_threshold_is_null():
    rows, totals = measure(*ride(1000), thresholds=Thresholds())
    for name in ("intensity", "load", "trimp", "recovery_60s_bpm"):
        assert getattr(totals, name) is None and np.isnan(rows[name]).all()
    assert totals.power_zones_s is totals.hr_zones_s is totals.w_prime_lowest_j is None
    assert totals.weighted_power_w > 0


def test_no_data_gives_no_numbers():
    assert Metrics(KNOWN).totals() == measure(np.full(700, np.nan), np.nan)[1] == Totals()


def effort_and_rest(effort_s=200):
    hr_bpm = np.concatenate([np.full(effort_s, 170), 120 + 50 * np.exp(-np.arange(1, 301) / 70)])
    return np.array([300.0] * effort_s + [90.0] * 300), hr_bpm


@pytest.mark.parametrize("has_power", [True, False])
def test_recovery_is_the_fall_in_the_minute_after_the_effort(has_power):
    power_w, hr_bpm = effort_and_rest()
    hr_bpm[259] += 0 if not has_power else 30  # a spike just where the minute ends
    rows, totals = measure(power_w if has_power else np.nan, hr_bpm)
    assert totals.recovery_60s_bpm == approx(50 * (1 - np.exp(-60 / 70)), abs=0.4)
    assert totals.recovery_60s_power_w == (90 if has_power else None)
    assert np.isnan(rows["recovery_60s_bpm"][:260]).all()


def test_there_is_no_recovery_after_a_short_effort_or_across_a_gap():
    assert measure(*effort_and_rest(effort_s=60))[1].recovery_60s_bpm is None
    power_w, hr_bpm = effort_and_rest()
    hr_bpm[255:265] = np.nan
    assert measure(power_w, hr_bpm)[1].recovery_60s_bpm is None


def test_variability_leaves_out_odd_beats_and_the_steps_across_them():
    rr_ms = intervals()
    rr_ms[[600, 601]] += -100, 100
    judged = judge(rr_ms)
    judged["label"][[600, 601]] = PREMATURE, RECOVERING
    rows, totals = measure(np.nan, np.full(361, 150), judged)
    normal_ms = np.where(judged["label"] == 0, rr_ms, np.nan)
    assert totals.rmssd_ms == approx(np.sqrt(np.nanmean(np.diff(normal_ms) ** 2)), abs=1e-4)
    assert totals.sdnn_ms == approx(np.nanstd(normal_ms, ddof=1), abs=1e-4)

    window = (judged["beat_s"] > 180) & (judged["beat_s"] <= 300)
    assert rows["sdnn_ms"][300] == approx(np.nanstd(normal_ms[window], ddof=1))
    clean_ms = np.delete(rr_ms, [600, 601, 602])[np.delete(window, [600, 601, 602])]
    assert rows["dfa_alpha1"][300] == approx(naive.dfa_alpha1(clean_ms))
    assert rows["artefacts_percent"][300] == approx(100 * 3 / window.sum())


def test_alpha1_is_null_before_its_window_fills_with_many_artefacts_and_when_stale():
    rr_ms = intervals()
    rr_ms[400:500:10] *= 1.1
    rows, _ = measure(np.nan, np.full(400, 150), judge(rr_ms))
    assert list(np.isnan(rows["dfa_alpha1"][[100, 120, 220, 350, 375]])) == [1, 0, 1, 0, 1]
    assert rows["artefacts_percent"][220] > 5 and np.isnan(rows["rmssd_ms"][375])


@pytest.mark.parametrize("block_s", [1, 7])
def test_blocks_change_nothing(block_s):
    given = *ride(1500), judge(intervals(3000))
    (rows, totals), (cut_rows, cut_totals) = measure(*given), measure(*given, block_s=block_s)
    assert rows.tobytes() == cut_rows.tobytes() and totals == cut_totals


def test_thresholds_are_suggested_from_the_best_of_all_sessions():
    def session(*durations_s):
        return Totals(best_efforts=tuple(BestEffort(s, 240 + 18_000 / s, 180) for s in durations_s))

    found = suggest_thresholds([session(30, 180, 300), session(720, 1200), Totals()])
    assert found == Thresholds(242, 240, 18_000, None, 171, 180)
    assert suggest_thresholds([session(180)]) == suggest_thresholds([]) == Thresholds()
