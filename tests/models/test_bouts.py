import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fitting import bouts_simulate as simulate
from fitting.bouts_data import blocks, from_heart_rate, from_intervals, run
from stream_engine.kernels.bout_tracker import REPORTS
from stream_engine.kernels.dual_logistic import PHI
from stream_engine.models.bouts import BoutLesson, BoutMemory, BoutTracker
from tests.kernels.bout_oracles import EXAMPLE, curve


def on_curve(seed, params=EXAMPLE, seconds=1000, **noise):
    hr_bpm = 60000 / curve(np.arange(seconds) / 60, params)
    return simulate.beats(np.random.default_rng(seed), hr_bpm, **noise)


def demanded(*stretches):
    """Beats for stretches of (seconds, bpm at the start, bpm at the end)."""
    rng = np.random.default_rng(0)
    demand_bpm = np.concatenate([np.linspace(*bpm, seconds) for seconds, *bpm in stretches])
    return from_intervals(simulate.beats(rng, simulate.lag(demand_bpm, 15, 25), noise=0.02))


def workout(seed, *shape, power=True):
    power_w, hr_bpm, starts_s = simulate.intervals(np.random.default_rng(seed), *shape)
    return from_heart_rate(hr_bpm, power_w if power else np.nan), starts_s


def finals(recording):
    return [m for m in run(recording)[0] if m.final and m.status != "retracted"]


def assert_sound(messages, rows):
    for number in {message.bout for message in messages}:
        flags = [message.final for message in messages if message.bout == number]
        assert flags == [False] * (len(flags) - 1) + [True]
    for message in messages:
        assert msgspec.json.decode(msgspec.json.encode(message), type=type(message)) == message
        assert 0 <= message.start_s <= message.end_s <= message.t_s
        for name, value in (message.params or {}).items():
            assert message.ci95[name][0] <= value <= message.ci95[name][1]
    shares, forecasts_ms = rows["recovered_share"], rows["rr_forecast_60s_ms"]
    assert not ((shares < 0) | (shares > 1) | (forecasts_ms < 240) | (forecasts_ms > 2400)).any()


@pytest.mark.parametrize("faults", [0, 0.15])
def test_one_effort_is_found_early_and_fitted_despite_odd_beats(faults):
    messages, rows = run(from_intervals(on_curve(0, noise=0.005, faults=faults)))
    first, last = messages[0], messages[-1]
    assert_sound(messages, rows)
    assert (last.bout, last.status) == (1, "ok")
    assert list(last.params.values()) == pytest.approx(EXAMPLE, rel=0.15)
    assert (last.onset_s, last.depth_ms, last.recovered_s) == pytest.approx((315, 286, 608), abs=20)
    assert first.t_s < 360 and first.recovered_s is None and last.t_s < 760
    assert np.diff(first.ci95["phi_per_min"]) > 3 * np.diff(last.ci95["phi_per_min"])
    assert 3 <= len(messages) < 20


def test_intervals_cover_the_truth():
    covered = [
        low <= truth <= high
        for seed in range(60)
        for bout in finals(from_intervals(on_curve(seed)))[-1:]
        for truth, (low, high) in zip(EXAMPLE, bout.ci95.values(), strict=True)
    ]
    assert len(covered) == 60 * 7 and 0.92 <= np.mean(covered) < 1


@pytest.mark.parametrize(
    ("status", "stretches"),
    [
        ("ramp", [(700, 105, 190), (400, 100, 90)]),
        ("no_recovery", [(600, 130, 130)]),
        ("too_short", [(20, 110, 110), (300, 70, 70)]),
        ("retracted", [(40, 79, 79), (300, 70, 70)]),
        ("ok", [(1200, 150, 162), (400, 85, 80)]),
    ],
)
def test_it_says_when_the_curve_does_not_apply(status, stretches):
    (bout,) = (m for m in run(demanded((300, 70, 70), *stretches))[0] if m.final)
    assert bout.status == status
    assert (bout.params is not None) == (status == "ok")


def test_an_effort_that_the_curve_cannot_follow_is_a_poor_fit():
    rolling_bpm = 160 + 5 * np.sin(np.arange(3000) / 40)
    hr_bpm = simulate.lag(np.r_[np.full(40, 135), rolling_bpm, np.full(40, 135)], 10, 10)
    assert [bout.status for bout in finals(from_heart_rate(hr_bpm))] == ["poor_fit"]


def test_rest_gives_no_bout_and_no_countdown():
    tracker = BoutTracker(BoutMemory())
    messages, rows = run(demanded((1200, 70, 70)), tracker=tracker)
    assert not messages and tracker.lesson() is None
    assert np.isnan(rows["recovered_share"]).all() and tracker.seconds_until_recovered(0.8) is None


@pytest.mark.parametrize(
    ("shape", "power"),
    [
        ((10, 30, 30, 380), True),
        ((10, 40, 20, 350), True),
        ((8, 60, 60, 330), False),
        ((5, 240, 180), False),
        ((2, 1200, 300, 260), True),
    ],
)
def test_an_interval_workout_gives_one_bout_an_effort(shape, power):
    for seed in range(5):
        recording, starts_s = workout(seed, *shape, power=power)
        bouts = finals(recording)
        assert [bout.status for bout in bouts] == ["ok"] * len(starts_s)
        assert [bout.onset_s for bout in bouts] == pytest.approx(starts_s, abs=45)


@pytest.mark.parametrize("power", [True, False])
def test_an_interval_after_a_warm_up_is_a_bout_of_its_own(power):
    power_w = np.repeat([0.0, 150, 300, 120], [120, 600, 240, 400])
    hr_bpm = simulate.lag(70 + 0.35 * power_w, 30, 45)
    warm_up, effort = finals(from_heart_rate(hr_bpm, power_w if power else np.nan))
    assert (warm_up.status, effort.status) == ("no_recovery", "ok")
    assert effort.onset_s == pytest.approx(720, abs=30)


@pytest.mark.parametrize("power", [True, False])
def test_the_countdown_is_there_from_the_start_of_a_rest_and_is_steady(power):
    recording, (start_s,) = workout(1, 1, 240, 300, power=power)
    tracker, waits_s, shares = BoutTracker(BoutMemory()), [], []
    for block in list(blocks(recording, 1))[: start_s + 540]:
        tracker.update(*block)
        waits_s.append(tracker.seconds_until_recovered(0.7))
        shares.append(tracker.rows["recovered_share"][0])
    waits_s, shares = np.array(waits_s[-300:], float), np.array(shares[-300:])
    ready_s = np.argmax(waits_s == 0)
    assert 30 < ready_s < 150 and waits_s[0] == pytest.approx(ready_s, abs=35)
    assert np.diff(waits_s).max() < 1.5 and np.diff(waits_s).min() > -4
    assert shares[0] < 0.1 and shares[ready_s - 1] < 0.7 <= shares[ready_s]


def test_the_forecast_beats_persistence():
    rng, errors_ms = np.random.default_rng(99), []
    for _ in range(20):
        recording = from_intervals(simulate.step_test(rng))
        t_s = np.arange(60, len(recording.seconds) - 70, 5)
        forecasts_ms = run(recording)[1]["rr_forecast_60s_ms"][t_s]
        both_ms = np.array([forecasts_ms, recording.medians_ms(t_s)])
        errors_ms.append(np.nanmean(abs(both_ms - recording.medians_ms(t_s + 65)), axis=1))
    assert np.divide(*np.mean(errors_ms, axis=0)) < 0.87


def test_a_lost_strap_ends_the_bout_and_the_next_is_still_found():
    hr_bpm = 60000 / curve(np.arange(900) / 60, EXAMPLE)
    recording = from_heart_rate(np.r_[hr_bpm[:430], np.full(600, np.nan), hr_bpm])
    messages, rows = run(recording)
    assert [(m.status, m.t_s < 560) for m in messages if m.final] == [
        ("no_recovery", True),
        ("ok", False),
    ]
    assert np.isnan(rows["rr_forecast_60s_ms"][445:1030]).all()
    assert_sound(messages, rows)


@given(st.integers(0, 50), st.integers(1, 1024), st.integers(100, 800))
def test_neither_blocks_nor_the_future_change_the_output(seed, size_s, cut_s):
    recording = from_intervals(on_curve(seed, faults=0.03))
    messages, rows = run(recording)
    again, rows_again = run(recording, size_s)
    assert again == messages and rows_again.tobytes() == rows.tobytes()
    early, early_rows = run(recording._replace(seconds=recording.seconds[: cut_s + 1]))
    assert [m for m in early if m.t_s < cut_s] == [m for m in messages if m.t_s < cut_s]
    assert early_rows.tobytes() == rows[: cut_s + 1].tobytes()


@given(st.integers(0, 10**6), st.sampled_from([2, 7, 12, 40, 150]))
def test_nonsense_gives_sound_messages(seed, hold_s):
    rng = np.random.default_rng(seed)
    bpm, watts = [np.nan, 0, 25, 45, 60, 90, 120, 170, 250], [np.nan, 0, 100, 400, 3000]
    hr_bpm, power_w = (np.repeat(rng.choice(v, 4000 // hold_s), hold_s) for v in (bpm, watts))
    assert_sound(*run(from_heart_rate(hr_bpm, power_w)))
    rr_ms = np.repeat(rng.choice([0, 100, 300, 500, 700, 1000, 2300, 9000], 3000 // hold_s), hold_s)
    assert_sound(*run(from_intervals(rr_ms + 1.0)))


@pytest.mark.parametrize("period_s", [11, 16, 22])
def test_the_fastest_stream_of_bouts_fits_in_a_block(period_s):
    on = np.arange(1024) % period_s < period_s / 2
    tracker = BoutTracker(BoutMemory())
    tracker.update(*next(blocks(from_heart_rate(150 + 25.0 * on, 600.0 * on))))
    assert 0 < len(tracker.messages()) < REPORTS


def test_earlier_bouts_are_the_prior_of_the_next_session():
    slow = (*EXAMPLE[:PHI], -0.9, 6.0, 5.0)
    tracker = BoutTracker(BoutMemory())
    run(from_intervals(on_curve(0, slow, 1400, noise=0.01)), tracker=tracker)
    lesson = msgspec.json.decode(msgspec.json.encode(tracker.lesson()), type=BoutLesson)
    assert tracker.ok_count == lesson.bouts == 1
    assert lesson.half_recovery_s() == pytest.approx(170, abs=25)

    memory = BoutMemory()
    for _ in range(10):
        memory = memory.learn(lesson)
    memory = msgspec.json.decode(msgspec.json.encode(memory), type=BoutMemory)
    recording = from_intervals(on_curve(1, slow, noise=0.01))
    new, known = (run(recording, tracker=BoutTracker(m))[0][0] for m in (BoutMemory(), memory))
    assert new.params["phi_per_min"] < -2 and known.params["phi_per_min"] > -1.3
