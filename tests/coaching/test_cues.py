import math

import numpy as np
import pytest

from stream_engine.coaching.cues import Announcer, spoken_time
from stream_engine.coaching.foresight import w_prime_lasts_s
from stream_engine.messages import Anomaly, Bout, Sensor
from stream_engine.settings.coaching import CoachingSettings
from tests.coaching.bench import Bench


def test_the_most_urgent_cue_goes_first_and_advice_waits_for_quiet():
    announcer = Announcer(CoachingSettings(mute=("w_prime",)))
    for cue in ("drift", "leaving_zone", "text", "w_prime", "sensor_lost"):
        announcer.offer(cue, "")
    said = [(cue.t_s, cue.cue) for cue in map(announcer.speak, range(99)) if cue]
    assert said == [(0, "sensor_lost"), (3, "text"), (23, "drift")]


def test_times_are_short_to_say():
    said = [spoken_time(time_s) for time_s in (1, 60, 90, 150, 3605)]
    assert said == ["1 second", "1 minute", "90 seconds", "2 minutes 30", "60 minutes"]


def test_a_lost_strap_is_told_once_and_a_blip_is_not():
    bench = Bench()
    for hr_bpm, seconds in [(None, 20), (130, 10), (None, 3), (130, 7), (None, 300), (130, 10)]:
        bench.ride(seconds, hr_bpm=hr_bpm)
    assert bench.said() == [(47, "Heart rate lost"), (344, "Heart rate is back")]


def test_a_flapping_strap_is_told_of_ever_less_and_its_return_always():
    bench = Bench()
    for _ in range(60):
        bench.ride(15, hr_bpm=130)
        bench.ride(15, hr_bpm=None)
    bench.ride(15, hr_bpm=130)
    assert [cue.cue for cue in bench.cues()] == ["sensor_lost", "sensor_back"] * 4
    assert np.diff([cue.t_s for cue in bench.cues("sensor_lost")]).tolist() == [120, 240, 480]


def test_sensors_that_go_together_share_a_cue():
    bench = Bench()
    bench.ride(10)
    bench.ride(1, hr_bpm=None)
    bench.ride(30, power_w=None, cadence_rpm=None)
    bench.ride(30, hr_bpm=130, power_w=100, cadence_rpm=90)
    assert [cue.text for cue in bench.cues()] == [
        "Heart rate and power lost",
        "Heart rate and power are back",
    ]


def test_a_meter_that_sleeps_at_a_stop_is_not_lost():
    bench = Bench()
    bench.ride(10)
    bench.ride(20, power_w=0, cadence_rpm=None)
    bench.ride(60, power_w=None)
    bench.ride(20, power_w=100, cadence_rpm=90)
    assert bench.said() == []


@pytest.mark.parametrize(
    ("kind", "every_s", "count"), [("premature", 5, 1), ("premature", 20, 0), ("missed", 5, 0)]
)
@pytest.mark.parametrize("shared", [False, True])
def test_a_run_of_odd_beats_is_described_in_private(kind, every_s, count, shared):
    bench = Bench(share_odd_beats=shared)
    for beat_s in range(0, 300, every_s):
        bench.tell(Anomaly(beat_s=beat_s, type=kind, rr_ms=300, score=9))
        bench.ride(every_s)
    assert [(cue.cue, cue.private) for cue in bench.cues()] == [("odd_beats", not shared)] * count
    assert all("no medical check" in cue.text for cue in bench.cues())


@pytest.mark.parametrize(("power_w", "count"), [(150, 1), (180, 0)])
def test_drift_is_a_higher_heart_rate_at_the_same_power(power_w, count):
    bench = Bench()
    bench.ride(1200, power_w=150, hr_bpm=130)
    bench.ride(1200, power_w=power_w, hr_bpm=139)
    assert bench.said() == [(1499, "Heart rate has drifted up 9 at the same power")] * count


@pytest.mark.parametrize(
    ("trainer", "text"),
    [
        ("lost", "Build to 200 watts"),
        ("controlled", "Power reads 150 watts, not the 200 that is set"),
    ],
)
def test_straying_from_the_targets(trainer, text):
    bench = Bench("duration: 5 min, power: 200 W, cadence: 85-95")
    bench.tell(Sensor(sensor="trainer", status=trainer))
    bench.ride(60, power_w=200, cadence_rpm=82)
    bench.ride(100, power_w=150, cadence_rpm=70)
    assert [cue.text for cue in bench.cues()[1:]] == ["Pedal faster: cadence 85", text]


def test_advice_that_is_ignored_comes_ever_less_often():
    bench = Bench("duration: 1 h, power: 200 W")
    bench.ride(3000, power_w=100)
    assert np.diff([cue.t_s for cue in bench.cues("off_target")]).tolist() == [
        120,
        240,
        480,
        960,
        960,
    ]


def test_a_ramp_that_carries_on_needs_no_notice():
    steps = ("duration: 60.5 s, power: 100 to 140 W", "duration: 1 min, power: 140 to 180 W")
    bench = Bench(*steps, "duration: 1 min, power: 99 to 101 W")
    bench.ride(130)
    assert bench.said("next_step") == [(111, "In 10 seconds: 99 watts")]


def test_an_irregular_rhythm_is_no_ground_for_advice():
    bench = Bench()
    bench.coming_bpm = 145
    bench.ride(1200, power_w=150, rhythm="irregular", hr_forecast_60s_bpm=145)
    bench.ride(1200, hr_bpm=139)
    assert {cue.cue for cue in bench.cues()} == {"odd_beats"}


def test_w_prime_is_not_judged_by_a_target_that_the_ceiling_cuts():
    bench = Bench("duration: 1 min, power: 900 W")
    bench.ride(50, power_w=400, w_prime_balance_j=14_000)
    assert bench.cues("w_prime") == []


@pytest.mark.parametrize(("balance_j", "count"), [(4000, 1), (14_000, 0)])
def test_w_prime_that_will_not_last_the_interval(balance_j, count):
    bench = Bench("duration: 2 min, power: 310 W")
    for t_s in range(39):
        bench.ride(1, power_w=310, w_prime_balance_j=balance_j - 100 * t_s)
    text = "W prime runs out in 35 seconds, before this interval ends"
    assert bench.said("w_prime") == [(3, text)] * count


def test_how_long_w_prime_lasts_on_a_ramp():
    assert w_prime_lasts_s(6000, 50, 1) == pytest.approx(70.416, abs=1e-3)
    assert w_prime_lasts_s(6000, 50, -1) == w_prime_lasts_s(6000, -5) == math.inf


def test_a_rider_with_no_power_is_talked_to_a_heart_rate():
    bench = Bench("duration: 200 s, heart_rate: 140")
    assert set(bench.ride(199, power_w=None, hr_bpm=150)) == {None}
    assert bench.said()[1:] == [(144, "Heart rate is above 140")]


@pytest.mark.parametrize(
    ("forecast_bpm", "coming_bpm", "count"), [(145, 145, 1), (138, 145, 0), (145, 138, 0)]
)
def test_leaving_a_zone_needs_the_forecast_and_the_model_to_agree(forecast_bpm, coming_bpm, count):
    bench = Bench()
    bench.coming_bpm = coming_bpm
    bench.ride(300)
    bench.ride(100, hr_forecast_60s_bpm=forecast_bpm)
    assert bench.said() == [(300, "At this power you leave zone 2 in 25 seconds")] * count


@pytest.mark.parametrize(
    ("steps", "hr_bpm", "power_w", "count"),
    [
        ((), 130, 115, 1),
        ((), 130, 220, 0),
        ((), 105, 115, 0),
        (("duration: 10 min, power: 105 W",), 130, 105, 1),
        (("duration: 10 min, power: 95 to 115 W",), 130, 105, 0),
    ],
    ids=["creeping up", "a hard effort", "zone 1", "a steady step", "a ramp"],
)
def test_leaving_a_zone_is_told_only_if_it_is_not_meant(steps, hr_bpm, power_w, count):
    bench = Bench(*steps)
    bench.coming_bpm = hr_bpm + 15
    bench.ride(400, hr_bpm=hr_bpm)
    bench.ride(3, power_w=power_w)
    bench.ride(30, hr_forecast_60s_bpm=hr_bpm + 15)
    assert len(bench.cues("leaving_zone")) == count


@pytest.mark.parametrize(
    ("fourth", "count"),
    [((170, 26, 90), 0), ((170, 18, 90), 1), ((150, 18, 90), 0), ((170, 18, 140), 0)],
    ids=["as usual", "slower", "after an easier effort", "in a harder rest"],
)
def test_a_slower_recovery_than_in_the_first_three(fourth, count):
    bench, fit = Bench(), {"bout": 1, "start_s": 0, "params": None, "ci95": None}
    for peak_bpm, fall_bpm, rest_w in [(170, 30, 90), (172, 33, 90), (169, 28, 90), fourth]:
        bench.ride(240, hr_bpm=peak_bpm, power_w=200)
        trough_s = len(bench.states)
        for t_s in range(60):
            bench.ride(1, hr_bpm=peak_bpm - fall_bpm * t_s / 45, power_w=rest_w)
        for status in ("partial", "ok"):
            times = {"trough_s": trough_s, "end_s": trough_s + 60}
            bench.tell(Bout(final=status == "ok", status=status, **times, **fit))
    bench.ride(1)
    assert [cue.cue for cue in bench.cues()] == ["slow_recovery"] * count


def test_the_lag_after_a_big_step_is_not_straying():
    bench = Bench("duration: 1 min, power: 400 W", "duration: 2 min, power: 60 W")
    bench.ride(60, power_w=400)
    bench.ride(100, power_w=60)
    assert bench.cues("off_target") == []
