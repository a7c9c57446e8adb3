import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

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
    assert bench.ride(60, hr_bpm=None)[-1] == 300
    assert max(bench.ride(59, power_w=300)) <= 150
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
    assert bench.ride(2) == [170, 220] and len(bench.cues("control_lost")) == 1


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
ACTION = st.sampled_from(["resume", "resume", "pause", "skip", "harder", "easier", "extend"])


@given(st.lists(st.tuples(ACTION, STRETCH), min_size=20, max_size=40))
def test_whatever_happens_the_limits_hold(happenings):
    bench = Bench(*[EASY, HARD, "duration: 30 s, heart_rate: 150"] * 9, ceiling_w=320)
    bench.coming_bpm = 120
    bench.ride(1)
    for action, stretch in happenings:
        bench.obey(action)
        bench.ride(**stretch)
    commands_w = bench.commands_w
    for state, last_w, now_w in zip(bench.states[1:], commands_w, commands_w[1:], strict=False):
        if now_w is not None:
            assert 0 <= now_w <= min(320, max(last_w or 0, state.power_w or 0) + 50.05)
            if state.hr_bpm is None or state.rhythm == "irregular":
                assert now_w <= last_w
