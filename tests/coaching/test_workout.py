import pytest

from stream_engine.coaching.workout import profile
from stream_engine.messages.coaching import Segment
from stream_engine.messages.plan import Plan, PlanStep, PowerTarget
from stream_engine.settings.coaching import Thresholds
from tests.coaching.bench import Bench

RAMP, STEADY = "duration: 100 s, power: 50% to 100%", "duration: 60 s, power: 100 W"
REST = "power: 50%, until_recovered: 80%, at_least: 30 s, at_most: 200 s"


def test_a_plan_runs_from_start_to_end():
    bench = Bench(f"name: Warm up, {RAMP}", f"{STEADY}, text: [{{at: 20 s, say: Drink}}]")
    bench.ride(51, power_w=None)
    assert (bench.plan.target_power_w, bench.plan.step_left_s, bench.plan.left_s) == (150, 50, 110)
    assert bench.ride(110)[-2:] == [100, None]
    assert not bench.coach.plan_running and bench.plan is None
    assert [(s.t_s, s.step, s.duration_s) for s in bench.steps] == [(0, 1, 100), (100, 2, 60)]
    assert bench.steps[0].profile == (Segment(100, 100, 200), Segment(60, 100, 100))
    assert bench.said() == [
        (0, "Warm up: 100 seconds, 100 to 200 watts"),
        (90, "In 10 seconds: 100 watts"),
        (100, "1 minute, 100 watts"),
        (120, "Drink"),
        (160, "Workout complete"),
    ]


def test_fractions_of_a_second_do_not_add_up_to_an_error():
    bench = Bench("repeat: 10, steps: [{duration: 2.5 s, power: 100 W}]")
    bench.ride(30)
    assert bench.said() == [(0, "2 seconds, 100 watts"), (25, "Workout complete")]


def test_a_pause_stops_the_clock_and_frees_the_trainer():
    bench = Bench(STEADY)
    bench.ride(11)
    bench.obey("pause")
    assert bench.coach.trainer_power_w is None
    assert set(bench.ride(100)) == {None} and bench.coach.plan_running
    assert (bench.plan.paused, bench.plan.step_elapsed_s) == (True, 10)
    bench.obey("resume")
    assert bench.ride(1) == [100] and bench.plan.step_elapsed_s == 11


def test_skip_extend_and_stop():
    bench = Bench(STEADY, RAMP, STEADY)
    bench.ride(5)
    bench.obey("skip")
    bench.ride(51)
    bench.obey("extend", seconds=30)
    bench.ride(1)
    assert (bench.plan.step, bench.plan.target_power_w, bench.plan.step_left_s) == (2, 151, 79)
    bench.ride(70)
    assert (bench.plan.step, bench.plan.target_power_w) == (2, 200)
    bench.obey("stop")
    assert bench.ride(1) == [None] and bench.cues()[-1].cue == "plan_stopped"


def test_skipping_past_the_end_ends_the_plan():
    bench = Bench(STEADY)
    for _ in range(3):
        bench.obey("skip")
    assert bench.ride(2) == [None, None]
    assert {cue.cue for cue in bench.cues()} == {"plan_done", "refused"}


def test_easier_and_harder_have_bounds():
    bench = Bench(STEADY, "duration: 1 min, heart_rate: 150")
    bench.obey("easier")
    bench.ride(1)
    assert bench.plan.target_power_w == 95
    for _ in range(30):
        bench.obey("harder")
    bench.ride(60)
    assert (bench.plan.intensity, bench.plan.target_hr_bpm) == (1.5, 160)


def test_a_pause_with_no_plan_is_passed_over_in_silence():
    bench = Bench()
    bench.obey("pause")
    assert bench.ride(5) == [None] * 5 and bench.messages == []


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (RAMP, "ftp_w"),
        ("duration: 9 s, heart_rate: 80% of threshold", "hr_threshold_bpm"),
        ("duration: 9 s, heart_rate: 185", "above your maximum"),
    ],
)
def test_a_plan_that_does_not_fit_the_thresholds_says_so(step, cause):
    bench = Bench(step, thresholds=Thresholds(hr_max_bpm=180))
    assert bench.ride(1) == [None] and not bench.coach.plan_running
    assert cause in bench.cues("refused")[0].text


def test_watts_written_for_another_ftp_are_scaled_if_ours_is_known():
    plan = Plan("a", (PlanStep(60, power=PowerTarget(130, 260, "w")),), written_for_ftp_w=260)
    assert profile(plan, Thresholds(200)) == (Segment(60, 100, 200),)
    assert profile(plan, Thresholds()) == (Segment(60, 130, 260),)


def rest(ready_s, hr_bpm=lambda t_s: 170 - t_s / 2, **values):
    bench = Bench(REST, STEADY)
    for t_s in range(210):
        bench.wait_s = None if ready_s is None else max(0, ready_s - t_s)
        bench.ride(1, hr_bpm=hr_bpm(t_s), **values)
    return bench


@pytest.mark.parametrize(("ready_s", "ends_s"), [(80, 80), (15, 30), (400, 200), (None, 200)])
def test_a_rest_ends_when_ready_within_its_bounds(ready_s, ends_s):
    bench = rest(ready_s)
    assert bench.steps[0].duration_s is None
    assert bench.steps[1].t_s == pytest.approx(ends_s, abs=1)
    assert bench.states[ends_s - 3].plan.step_left_s == pytest.approx(3, abs=1)
    assert len(bench.cues("next_step")) == 1


def test_a_rest_is_not_cut_short_on_a_doubtful_fit():
    assert rest(0, hr_bpm=lambda t_s: 170).steps[1].t_s == 200
    assert rest(80, hr_bpm=lambda t_s: None).steps[1].t_s == 200
    assert rest(80, rhythm="irregular").steps[1].t_s == 200


def test_later_rests_wait_for_the_heart_rate_at_which_the_first_was_ready():
    bench = Bench(REST, REST, STEADY)
    for step, fall_bpm_per_s in ((1, 1.0), (2, 0.5)):
        t_s = 0
        while not bench.states or bench.plan.step == step:
            bench.wait_s = max(0, 50 - t_s)
            bench.ride(1, hr_bpm=170 - fall_bpm_per_s * t_s)
            t_s += 1
    first_s, second_s = bench.steps[1].t_s, bench.steps[2].t_s - bench.steps[1].t_s
    assert first_s == pytest.approx(50, abs=1) and 84 <= second_s <= 100
