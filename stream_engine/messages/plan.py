"""A structured workout, from any file. Plans also arrive as JSON, so every field is bounded."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from stream_engine.messages.base import doc

MAX_STEPS = 10_000
MAX_PLAN_S = 86_400
MAX_NAME = 200
MAX_TEXT = 1000
MAX_TEXTS = 5000

PowerUnit = Literal["w", "ftp"]
HeartRateUnit = Literal["bpm", "threshold", "max"]
Seconds = Annotated[float, Meta(ge=0, le=MAX_PLAN_S)]
Name = Annotated[str, Meta(max_length=MAX_NAME)]
Cadence = Annotated[float, Meta(ge=20, le=250)]


class Part(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What the parts of a plan have in common."""


class PowerTarget(Part, frozen=True):
    """A straight line from the start of a step to its end."""

    start: Annotated[float, Meta(ge=0, le=3000), doc("In `unit`")]
    end: Annotated[float, Meta(ge=0, le=3000), doc("The same as `start`, unless it is a ramp")]
    unit: Annotated[PowerUnit, doc("Watts, or a share of FTP in which 1 is all of it")]

    def __post_init__(self) -> None:
        if self.unit == "ftp" and (peak := max(self.start, self.end)) > 10:
            raise ValueError(f"a power of {peak:.0%} of FTP is more than anyone rides")


class HeartRateTarget(Part, frozen=True):
    """A heart rate to hold by moving the watts."""

    value: Annotated[float, Meta(gt=0, le=220), doc("In `unit`")]
    unit: Annotated[HeartRateUnit, doc("Or a share of the threshold or the maximum heart rate")]

    def __post_init__(self) -> None:
        if self.unit == "bpm" and self.value < 60:
            raise ValueError(f"a heart rate of {self.value:g} bpm is too low to hold")
        if self.unit != "bpm" and not 0.3 <= self.value <= (1 if self.unit == "max" else 1.15):
            raise ValueError(f"{self.value:.0%} of the {self.unit} heart rate cannot be held")


class Recovery(Part, frozen=True):
    """Ends a rest as soon as the athlete is ready."""

    share: Annotated[float, Meta(ge=0.1, le=0.99), doc("How much of the recovery must be done")]
    least_s: Annotated[Seconds, doc("The rest is never shorter")] = 0.0


class PlanText(Part, frozen=True):
    """Something that the plan's author says."""

    at_s: Annotated[Seconds, doc("From the start of its step")]
    text: Annotated[str, Meta(max_length=MAX_TEXT), doc("Untrusted text")]


class PlanStep(Part, frozen=True):
    """One step. With neither `power` nor `hr` it is a free ride."""

    duration_s: Annotated[float, Meta(gt=0, le=MAX_PLAN_S), doc("With `recovery`, the longest")]
    name: Name | None = None
    power: PowerTarget | None = None
    hr: HeartRateTarget | None = None
    cadence_rpm: Annotated[tuple[Cadence, Cadence] | None, doc("Lowest and highest")] = None
    recovery: Recovery | None = None
    texts: Annotated[tuple[PlanText, ...], Meta(max_length=MAX_TEXTS)] = ()

    def __post_init__(self) -> None:
        if self.power and self.hr:
            raise ValueError("a step holds a power or a heart rate, not both")
        if self.recovery and self.recovery.least_s > self.duration_s:
            raise ValueError("a rest's least length is more than its greatest")


class Plan(Part, frozen=True):
    """A workout, with its repeats written out."""

    name: Annotated[Name, doc("Untrusted text")]
    steps: Annotated[tuple[PlanStep, ...], Meta(min_length=1, max_length=MAX_STEPS)]
    description: Annotated[str, Meta(max_length=MAX_TEXT), doc("Untrusted text")] = ""
    written_for_ftp_w: Annotated[
        Annotated[float, Meta(ge=20, le=1000)] | None,
        doc("Its watts are scaled from this FTP to the athlete's, if they have given one"),
    ] = None

    def __post_init__(self) -> None:
        if self.duration_s > MAX_PLAN_S:
            raise ValueError(f"a plan may last {MAX_PLAN_S // 3600} hours at most")
        if sum(len(step.texts) for step in self.steps) > MAX_TEXTS:
            raise ValueError(f"a plan may hold {MAX_TEXTS} texts at most")

    @property
    def duration_s(self) -> float:
        """With every rest at its longest."""
        return sum(step.duration_s for step in self.steps)
