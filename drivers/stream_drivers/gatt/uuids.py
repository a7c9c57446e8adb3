"""The services and characteristics that we use, by the short names that a `Packet` carries."""

HEART_RATE = "2A37"
CYCLING_POWER = "2A63"
POWER_FEATURE = "2A65"
SPEED_AND_CADENCE = "2A5B"
RUNNING = "2A53"
INDOOR_BIKE = "2AD2"
TREADMILL = "2ACD"
MACHINE_FEATURE = "2ACC"
POWER_RANGE = "2AD8"
CONTROL_POINT = "2AD9"
MACHINE_STATUS = "2ADA"
BATTERY = "2A19"
ECG_CONTROL = "FB005C81"
ECG_DATA = "FB005C82"

MEASUREMENTS = (HEART_RATE, RUNNING, CYCLING_POWER, SPEED_AND_CADENCE, INDOOR_BIKE, TREADMILL)

# The services that a sensor advertises, and what riders call such a sensor.
KINDS = {
    "180D": "heart rate",
    "1818": "power",
    "1816": "speed/cadence",
    "1814": "running",
    "1826": "trainer",
}


def short(uuid: str) -> str:
    """A UUID's first group, in upper case and without leading zeros."""
    return uuid[:8].lstrip("0").upper()
