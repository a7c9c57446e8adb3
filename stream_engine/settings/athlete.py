"""One athlete's settings. A recording keeps them, so they hold no secret."""

import re
from typing import Annotated, Literal

from msgspec import Meta, structs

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
    wheel_m: Annotated[
        Annotated[float, Meta(gt=0, le=4)] | None, doc("Wheel circumference, to give speed")
    ] = None

    def __post_init__(self) -> None:
        address = self.address.strip().upper()
        if len(digits := re.sub("[-: ]", "", address)) == 12:
            address = ":".join(re.findall("..", digits))
        if not re.fullmatch("[0-9A-F]{12}|[0-9A-F]{32}", digits):
            raise ValueError("expected an address like AA:BB:CC:DD:EE:01, or a UUID on macOS")
        structs.force_setattr(self, "address", address)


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
