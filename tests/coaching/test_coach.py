"""The coach in a real session, with the real models, on a simulated body."""

from functools import partial

import msgspec
import numpy as np
import pytest

from benchmarks import hold_heart_rate as trial
from stream_drivers.readings import Channel, Reading
from stream_drivers.simulated.body import Body
from stream_engine.coaching.plans import parse
from stream_engine.messages import Sensor
from stream_engine.messages.coaching import Command
from stream_engine.models.memory import Memory
from stream_engine.session import Session, Start
from stream_engine.settings.athlete import AthleteSettings
from stream_engine.settings.coaching import Thresholds

HOLD = "steps: [{duration: 3 min, power: 45%}, {duration: 10 min, heart_rate: 140}]"
INTERVALS = """
steps:
  - {duration: 4 min, power: 40%}
  - repeat: 2
    steps:
      - {duration: 2 min, power: 110%}
      - {until_recovered: SHARE, at_least: 20 s, at_most: 6 min, power: 40%}
"""


def coached(plan, seed=1, strap_share=1.0, meter_share=1.0):
    """The messages of a whole plan, by kind."""
    body = Body(seed)
    settings = AthleteSettings(thresholds=Thresholds(**body.thresholds))
    session = Session(Start(session_id="a", settings=settings, coached=True))
    session.tell(Sensor(sensor="trainer", status="controlled"))
    session.tell(Command("start", parse("a.yaml", plan.encode())))
    messages = {}
    while session.coach.plan_running:
        t_s, power_w = session.t_s + 1, session.coach.trainer_power_w or 0
        body.step(power_w)
        hr_bpm = round(strap_share * body.hr_bpm)
        read_w = meter_share * power_w
        session.feed([Reading(t_s, Channel.POWER_W, read_w), Reading(t_s, Channel.HR_BPM, hr_bpm)])
        for message in session.advance(t_s):
            messages.setdefault(message.kind, []).append(message)
    return messages


@pytest.mark.parametrize("seed", range(3))
def test_a_heart_rate_is_held(seed):
    hr_bpm = np.array([state.hr_bpm for state in coached(HOLD, seed)["state"]])
    assert np.abs(hr_bpm[300:] - 140).mean() < 1.5 and hr_bpm.max() <= 146


def test_a_personal_model_holds_it_better():
    def error_bpm(memory_of):
        rides = [trial.ride(seed, partial(trial.coach, memory=memory_of(seed))) for seed in seeds]
        return np.mean(rides, axis=0)[0]

    seeds = trial.TUNING_SEEDS[:6]
    assert error_bpm(trial.learned) < error_bpm(lambda seed: Memory())


@pytest.mark.parametrize("meter_share", [0.5, 2])
def test_a_heart_rate_is_held_with_a_meter_on_one_leg_or_doubled(meter_share):
    hr_bpm = np.array([state.hr_bpm for state in coached(HOLD, meter_share=meter_share)["state"]])
    assert np.abs(hr_bpm[400:] - 140).mean() < 1.5 and hr_bpm.max() <= 148


def test_a_strap_that_reads_low_cannot_drive_the_power_to_the_ceiling():
    plans = [state.plan for state in coached(HOLD, strap_share=0.5)["state"] if state.plan]
    most_w = max(plan.trainer_power_w for plan in plans)
    assert most_w == pytest.approx(1.2 * Body(1).thresholds["ftp_w"], abs=0.1)


def test_a_greater_share_of_recovery_takes_a_longer_rest():
    def rest_s(share):
        steps = coached(INTERVALS.replace("SHARE", share))["step"]
        return steps[3].t_s - steps[2].t_s

    assert 20 < rest_s("40%") < rest_s("85%") < 360


def test_the_same_ride_gives_the_same_messages():
    first, second = (msgspec.json.encode(coached(HOLD)) for _ in range(2))
    assert first == second
