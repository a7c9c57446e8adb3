"""An athlete's thresholds, and how they are coached."""

from typing import Annotated, Literal

from msgspec import Meta

from stream_engine.messages.base import doc
from stream_engine.settings.base import Group

Watts = Annotated[float, Meta(ge=20, le=1000)]
Joules = Annotated[float, Meta(ge=1000, le=100_000)]
Bpm = Annotated[float, Meta(ge=25, le=240)]
CueName = Literal[
    "step",
    "next_step",
    "text",
    "off_target",
    "off_heart_rate",
    "off_cadence",
    "leaving_zone",
    "w_prime",
    "slow_recovery",
    "drift",
    "odd_beats",
    "sensor_lost",
    "sensor_back",
]


class Thresholds(Group, frozen=True):
    """What the athlete knows of themselves. A number that needs a missing one is null."""

    ftp_w: Annotated[Watts | None, doc("For power zones, intensity, load and plans in %")] = None
    cp_w: Annotated[Watts | None, doc("Critical power, for the W′ balance")] = None
    w_prime_j: Annotated[Joules | None, doc("Work above critical power, in joules")] = None
    hr_rest_bpm: Annotated[Bpm | None, doc("Resting heart rate, for TRIMP")] = None
    hr_threshold_bpm: Annotated[Bpm | None, doc("For heart-rate zones")] = None
    hr_max_bpm: Annotated[Bpm | None, doc("For TRIMP, and for zones without a threshold")] = None
    sex: Annotated[Literal["male", "female"] | None, doc("Chooses TRIMP's weighting")] = None

    def __post_init__(self) -> None:
        given = [bpm for bpm in (self.hr_rest_bpm, self.hr_threshold_bpm, self.hr_max_bpm) if bpm]
        if given != sorted(set(given)):
            raise ValueError("hr_rest_bpm, hr_threshold_bpm and hr_max_bpm must rise in that order")


class CoachingSettings(Group, frozen=True):
    """Cues, and the limits on the trainer."""

    ceiling_w: Annotated[
        Annotated[float, Meta(ge=50, le=2000)] | None,
        doc("The most that a trainer is told; by default twice `ftp_w`, or 400 W without it"),
    ] = None
    slew_w_per_s: Annotated[float, Meta(ge=1, le=500), doc("How fast its power may rise")] = 50.0
    power_match: Annotated[bool, doc("Trim the trainer until the pedals read the target")] = True
    mute: Annotated[tuple[CueName, ...], doc("Cues never to give")] = ()
    share_odd_beats: Annotated[
        bool, doc("Let cues about the heart's rhythm onto a shared screen and its speaker")
    ] = False
