import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_engine.coaching.plans import parse
from stream_engine.messages import Sensor
from stream_engine.settings.coaching import Thresholds
from tests.coaching.bench import Bench

EASY, HARD = "duration: 20 s, power: 100 W", "duration: 60 s, power: 300 W"
LONG = "duration: 10 min, power: 200 W"


def test_power_rises_at_the_slew_limit_and_falls_at_once():
    commands_w = Bench(EASY, HARD, EASY, power_match=False).ride(81)
    assert commands_w[19:25] == [100, 150, 200, 250, 300, 300] and commands_w[80] == 100


@pytest.mark.parametrize(
    ("ftp_w", "ceiling_w", "most_w"), [(150, None, 300), (None, None, 400), (150, 500, 500)]
)
def test_the_ceiling(ftp_w, ceiling_w, most_w):
    bench = Bench(
        "duration: 1 min, power: 900 W", thresholds=Thresholds(ftp_w), ceiling_w=ceiling_w
    )
    assert max(bench.ride(30)) == most_w
    assert bench.plan.limit == "ceiling" and len(bench.cues("ceiling")) == 1


@pytest.mark.parametrize("doubt", [{"hr_bpm": None}, {"rhythm": "irregular"}])
def test_power_does_not_rise_in_doubt_and_does_once_it_is_over(doubt):
    bench = Bench(EASY, HARD, power_match=False)
    bench.ride(10)
    assert set(bench.ride(30, **doubt)) == {100}
    (cue,) = bench.cues("held_for_heart_rate", "held_for_rhythm")
    assert cue.private == ("rhythm" in doubt)
    bench.obey("pause")
    bench.obey("resume")
    assert set(bench.ride(5)) == {None}
    assert bench.ride(5, hr_bpm=130, rhythm="regular") == [150, 200, 250, 300, 300]


def test_a_rider_with_no_strap_gets_the_watts_but_no_hold():
    bench = Bench(HARD, "duration: 1 min, heart_rate: 150", power_match=False)
    assert bench.ride(60, hr_bpm=None, power_w=300)[-1] == 300
    commands_w = bench.ride(30) + bench.ride(29, power_w=70)
    assert commands_w[0] <= 150 and commands_w == sorted(commands_w, reverse=True)
    assert len(bench.cues("held_for_heart_rate")) == 1


def test_it_lets_go_when_cadence_collapses_and_comes_back_gently():
    bench = Bench(LONG, power_match=False)
    bench.ride(10, power_w=200)
    assert bench.ride(9, cadence_rpm=45) == [200] * 2 + [None] * 7
    assert set(bench.ride(9, cadence_rpm=55)) == {None}
    assert bench.ride(16, cadence_rpm=80) == [None] * 4 + [*range(100, 201, 10), 200]
    assert len(bench.cues("cadence_collapse")) == 1


def test_neither_an_unknown_cadence_nor_a_planned_grind_is_a_collapse():
    assert None not in Bench(LONG).ride(30, cadence_rpm=None)
    assert None not in Bench(f"{LONG}, cadence: 45-55").ride(30, cadence_rpm=45)


def test_a_trainer_that_comes_back_starts_from_what_is_being_ridden():
    bench = Bench(HARD, power_match=False)
    bench.ride(10, power_w=300)
    bench.tell(Sensor(sensor="trainer", status="control_lost"))
    bench.ride(5, power_w=120)
    bench.tell(Sensor(sensor="trainer", status="controlled"))
    assert bench.commands_w[-1] == 170  # it is sent as soon as the trainer answers
    assert bench.ride(2) == [170, 220] and len(bench.cues("control_lost")) == 1


def test_a_trainer_that_comes_back_is_not_taken_up_on_a_stale_heart_rate():
    bench = Bench(HARD, power_match=False)
    bench.ride(10, power_w=300)
    bench.tell(Sensor(sensor="trainer", status="lost"))
    assert set(bench.ride(5, power_w=120, hr_bpm=None)) == {None}
    bench.tell(Sensor(sensor="trainer", status="controlled"))
    assert set(bench.ride(5)) == {None}


@pytest.mark.parametrize(("gives", "count"), [(("power_w", "speed_m_s"), 1), (("power_w",), 0)])
def test_a_rider_is_told_why_a_trainer_is_not_taken_up(gives, count):
    bench = Bench(HARD)
    bench.tell(Sensor(sensor="trainer", status="lost"))
    bench.tell(Sensor(sensor="trainer", status="connected", gives=gives))
    assert set(bench.ride(20, rhythm="irregular")) == {None}
    assert len(bench.cues("held_for_rhythm")) == count


def test_a_strap_that_repeats_its_last_value_is_stale():
    bench = Bench(EASY, HARD, power_match=False)
    bench.ride(10)
    assert set(bench.ride(30, beats_s=[])) == {100} and bench.plan.limit == "stale_heart_rate"
    assert bench.ride(1, hr_bpm=131) == [150]


@pytest.mark.parametrize(("easy_s", "most_w"), [(60, 300), (100, 100)])
def test_a_strap_with_no_intervals_is_stale_only_after_a_long_stillness(easy_s, most_w):
    bench = Bench(f"duration: {easy_s} s, power: 100 W", HARD, power_match=False)
    assert max(bench.ride(easy_s + 20, beats_s=[])) == most_w


def test_an_irregular_rhythm_outlasts_a_spell_in_which_it_cannot_be_judged():
    bench = Bench(EASY, "duration: 5 min, power: 300 W", power_match=False)
    bench.ride(5)
    bench.ride(5, rhythm="irregular")
    assert set(bench.ride(100, rhythm=None)) == {100}
    assert bench.ride(30)[-1] == 300


def test_power_does_not_rise_on_a_rider_who_is_about_to_stall():
    bench = Bench(EASY, HARD, power_match=False)
    bench.ride(20)
    assert bench.ride(3, cadence_rpm=40) == [100, 100, None]
    assert set(Bench(HARD).ride(9, power_w=0, cadence_rpm=0)) == {None}


def test_matching_alone_does_not_meet_the_ceiling():
    bench = Bench("duration: 2 min, power: 395 W")
    assert max(bench.ride(100, power_w=370)) == 400 and bench.cues("ceiling") == []


def test_without_an_ftp_a_held_heart_rate_stays_at_a_modest_power():
    bench = Bench("duration: 2 min, heart_rate: 150", thresholds=Thresholds())
    bench.coming_bpm, bench.power_for = 75, lambda hr_bpm: 900.0
    assert max(bench.ride(100, hr_bpm=75)) == 250


@pytest.mark.parametrize(("reads", "ends_w"), [(0.92, 200), (1.08, 200), (0.8, 184), (0.5, 100)])
def test_the_pedals_are_matched_within_a_limit(reads, ends_w):
    bench, pedals_w = Bench(LONG), [100.0]
    for noise in np.random.default_rng(0).normal(1, 0.04, 300):
        (command_w,) = bench.ride(1, power_w=pedals_w[-1] * noise)
        pedals_w.append((pedals_w[-1] + reads * command_w) / 2)
    assert np.mean(pedals_w[-100:]) == pytest.approx(ends_w, abs=2)


STRETCH = st.fixed_dictionaries(
    {
        "seconds": st.integers(1, 12),
        "hr_bpm": st.sampled_from([None, 90, 150]),
        "power_w": st.sampled_from([None, 0, 90, 280, 900]),
        "cadence_rpm": st.sampled_from([None, 20, 90, 90]),
        "rhythm": st.sampled_from([None, "regular", "irregular"]),
    }
)
HAPPENINGS = st.sampled_from(
    [
        *("start", "stop", "pause", "resume", "resume", "skip", "harder", "easier", "extend"),
        *("controlled", "controlled", "controlled", "control_lost", "lost"),
    ]
)
MIXED = parse(
    "mixed.yaml",
    f"steps: [{{repeat: 20, steps: [{{{HARD}}}, {{duration: 30 s, heart_rate: 150}},"
    f" {{{EASY}}}, {{duration: 5 s}}]}}]".encode(),
)


@given(st.lists(st.tuples(HAPPENINGS, STRETCH), min_size=20, max_size=40))
def test_whatever_happens_the_limits_hold(happenings):
    bench, obeys = Bench(ceiling_w=320), True
    bench.coming_bpm = 120
    bench.obey("start", plan=MIXED)
    (held_w,) = bench.ride(1)  # what the legs feel; None while the trainer is free
    for happening, stretch in happenings:
        if happening in ("controlled", "control_lost", "lost"):
            bench.tell(Sensor(sensor="trainer", status=happening))
            obeys = happening == "controlled"
        else:
            bench.obey(happening, plan=MIXED if happening == "start" else None)
        values = dict(stretch)
        for _ in range(values.pop("seconds")):
            (now_w,), state = bench.ride(1, **values), bench.states[-1]
            held_w = held_w if obeys else None
            if now_w is not None:
                assert bench.plan and not bench.plan.paused
                assert 0 <= now_w <= min(320, max(held_w or 0, state.power_w or 0) + 50.05)
                if state.hr_bpm is None or state.rhythm == "irregular" or state.cadence_rpm == 20:
                    assert held_w is not None and now_w <= held_w
            held_w = now_w if obeys else None
