"""One athlete's settings. A recording keeps them, so they hold no secret."""

from typing import Annotated, Literal

from stream_drivers.readings import Sport
from stream_engine.messages.base import doc
from stream_engine.settings.base import Group
from stream_engine.settings.coaching import CoachingSettings, Thresholds

HeartRateMethod = Literal["filter_bank", "formula_1", "formula_2"]
Quantity = Literal["hr", "power", "cadence", "speed"]


class SensorSettings(Group, frozen=True):
    """One Bluetooth sensor."""

    address: Annotated[str, doc("As `scan` shows it; a UUID on macOS")]
    adapter: Annotated[str | None, doc("The radio to use, such as `hci1`")] = None
    ecg: Annotated[bool, doc("Stream a Polar H10's ECG during sessions")] = False
    ignore: Annotated[tuple[Quantity, ...], doc("What never to take from this sensor")] = ()
    double_power: Annotated[bool, doc("For a pedal that reports one leg's power")] = False
    wheel_m: Annotated[float | None, doc("Wheel circumference, to give speed")] = None


class AthleteSettings(Group, frozen=True):
    """One athlete."""

    name: Annotated[str | None, doc("Shown in place of the ID")] = None
    sport: Annotated[Sport, doc("The sport of live sessions")] = "cycling"
    sensors: Annotated[tuple[SensorSettings, ...], doc("Their own sensors")] = ()
    heart_rate_model: Annotated[HeartRateMethod, doc("What gives `hr_expected_bpm`")] = (
        "filter_bank"
    )
    thresholds: Thresholds = Thresholds()
    coaching: CoachingSettings = CoachingSettings()
