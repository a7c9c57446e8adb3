"""What the coach says, and what it can be told."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from stream_engine.messages.base import Message, Value, doc
from stream_engine.messages.plan import Plan

Action = Literal["start", "stop", "pause", "resume", "skip", "extend", "easier", "harder"]
Limit = Literal["ceiling", "cadence", "stale_heart_rate", "irregular_rhythm"]


class BestEffort(Struct, frozen=True):
    """The best stretch of one length."""

    duration_s: Annotated[int, doc("Its length")]
    power_w: Annotated[Value, doc("The highest mean power; a pause counts as 0 W")]
    hr_bpm: Annotated[Value, doc("The highest mean heart rate, wherever that fell")]


class Totals(Struct, kw_only=True):
    """The training numbers of a session so far. One that needs a missing threshold is null."""

    work_kj: Annotated[Value, doc("Mechanical work")] = None
    weighted_power_w: Annotated[Value, doc("Fourth-power mean of the 30 s power")] = None
    intensity: Annotated[Value, doc("Weighted power over FTP")] = None
    load: Annotated[Value, doc("100 is an hour at FTP")] = None
    w_prime_lowest_j: Annotated[Value, doc("The lowest W′ balance")] = None
    trimp: Annotated[Value, doc("Banister's training impulse")] = None
    decoupling_percent: Annotated[Value, doc("Loss of watts a beat, half against half")] = None
    recovery_60s_bpm: Annotated[Value, doc("Fall in the minute after the last hard effort")] = None
    recovery_60s_power_w: Annotated[Value, doc("The power ridden during that minute")] = None
    hr_excess_bpm: Annotated[Value, doc("Mean heart rate above what the model expected")] = None
    rmssd_ms: Annotated[Value, doc("RMSSD of all the normal beats")] = None
    sdnn_ms: Annotated[Value, doc("SDNN of the same beats")] = None
    dfa_alpha1: Annotated[Value, doc("Mean DFA α1 of the windows that had one")] = None
    artefacts_percent: Annotated[Value, doc("The share of intervals that α1 left out")] = None
    power_zones_s: Annotated[tuple[int, ...] | None, doc("Time in power zones 1 to 7")] = None
    hr_zones_s: Annotated[tuple[int, ...] | None, doc("Time in heart-rate zones 1 to 5")] = None
    best_efforts: Annotated[tuple[BestEffort, ...], doc("From 5 s to an hour")] = ()


class PlanState(Struct, kw_only=True):
    """Where an athlete is in a plan."""

    name: Annotated[str, doc("The plan's name")]
    step: Annotated[int, doc("The present step, from 1")]
    steps: Annotated[int, doc("How many there are")]
    step_name: Annotated[str | None, doc("The present step's name, if it has one")] = None
    step_elapsed_s: Annotated[float, doc("Time in this step, without pauses")]
    step_left_s: Annotated[float, doc("To its end; in a rest until ready, the live countdown")]
    left_s: Annotated[float, doc("To the plan's end, with later rests at their longest")]
    until_recovered: Annotated[Value, doc("The share of recovery that ends this step")] = None
    target_power_w: Annotated[Value, doc("The power to ride at now; null in a free ride")] = None
    target_hr_bpm: Annotated[Value, doc("The heart rate being held")] = None
    target_cadence_rpm: Annotated[tuple[float, float] | None, doc("Lowest and highest")] = None
    trainer_power_w: Annotated[Value, doc("What a trainer is told; null lets it go")] = None
    limit: Annotated[Limit | None, doc("What keeps the trainer under the target")] = None
    paused: Annotated[bool, doc("The plan's clock stands, and the trainer is free")] = False
    intensity: Annotated[float, doc("1 as written; `easier` and `harder` move it")] = 1.0


class Command(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Something that a user asks of the coach."""

    action: Annotated[Action, doc("What to do")]
    plan: Annotated[Plan | None, doc("For `start`: the whole plan")] = None
    seconds: Annotated[float, Meta(ge=1, le=3600), doc("For `extend`: by how long")] = 60.0
    percent: Annotated[float, Meta(ge=1, le=25), doc("For `easier` and `harder`")] = 5.0

    def __post_init__(self) -> None:
        if (self.action == "start") != (self.plan is not None):
            raise ValueError("`start` needs a `plan`, and no other action takes one")


class Cue(Message, kw_only=True):
    """When the coach has something to say."""

    cue: Annotated[str, doc("A stable name")]
    text: Annotated[str, doc("Short enough to be spoken")]
    priority: Annotated[int, doc("1 is advice, 2 the plan, 3 safety or a direct answer")] = 1
    private: Annotated[bool, doc("Keep it off a shared screen and its speaker")] = False


class Segment(Struct, frozen=True, omit_defaults=True):
    """One step in a plan's profile, in this athlete's watts at an intensity of 1."""

    duration_s: Annotated[float, doc("As written; for a rest until ready, the longest")]
    start_w: Annotated[Value, doc("Absent in a free ride, and while a heart rate is held")] = None
    end_w: Annotated[Value, doc("Differs from `start_w` on a ramp")] = None
    hr_bpm: Annotated[Value, doc("The heart rate to hold")] = None
    until_recovered: Annotated[Value, doc("The share of recovery that ends it")] = None


class Step(Message, kw_only=True):
    """When a step of a plan begins."""

    step: Annotated[int, doc("Its number, from 1")]
    duration_s: Annotated[Value, doc("Null if it ends on a condition")]
    target_power_w: Annotated[Value, doc("The power to ride at, as the step begins")]
    target_hr_bpm: Annotated[Value, doc("The heart rate to hold")]
    name: Annotated[str | None, doc("The step's name, if it has one")] = None
    profile: Annotated[
        tuple[Segment, ...] | None,
        doc("The whole plan, on its first `step` only; `state.plan` tells what changes after"),
    ] = None


class Training(Message, kw_only=True):
    """Every 10 s of a coached session."""

    totals: Annotated[Totals, doc("The training numbers so far")]
