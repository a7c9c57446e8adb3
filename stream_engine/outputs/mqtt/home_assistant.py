"""Describes an athlete to Home Assistant, as one device found by MQTT discovery."""

import re
from typing import Any

import msgspec

from stream_engine.settings.broker import BrokerSettings

EXPIRES_S = 15  # with no `state` for this long, the live entities are unavailable

# field: name, unit, decimals shown
LIVE = {
    "hr_bpm": ("Heart rate", "bpm", 0),
    "hr_zone": ("Heart rate zone", None, 0),
    "hr_expected_bpm": ("Expected heart rate", "bpm", 0),
    "hr_excess_bpm": ("Heart rate above expected", "bpm", 0),
    "hr_forecast_60s_bpm": ("Heart rate in a minute", "bpm", 0),
    "power_w": ("Power", "W", 0),
    "power_zone": ("Power zone", None, 0),
    "cadence_rpm": ("Cadence", "rpm", 0),
    "w_prime_balance_j": ("W prime balance", "J", 0),
    "load": ("Load", None, 0),
    "dfa_alpha1": ("DFA alpha 1", None, 2),
}
LAST_SESSION = {
    "duration_s": ("Last session duration", "s", 0),
    "hr_mean_bpm": ("Last session heart rate", "bpm", 0),
    "power_mean_w": ("Last session power", "W", 0),
}


def discovery(
    settings: BrokerSettings, athlete: str, name: str | None, status_topic: str
) -> tuple[str, bytes]:
    """The topic and the payload of the athlete's retained config message."""
    device = re.sub(r"[^A-Za-z0-9_-]", "_", f"{settings.prefix}_{athlete}")
    topic = f"{settings.prefix}/{athlete}"
    live = {
        "state_topic": f"{topic}/state",
        "availability_topic": status_topic,
        "expire_after": EXPIRES_S,
        "state_class": "measurement",
    }
    last_session = {"state_topic": f"{topic}/summary"}  # retained, and true with the gateway off
    config = {
        "device": {"identifiers": [device], "name": name or athlete, "model": "Athlete"},
        "origin": {"name": "stream-engine"},
        "components": {
            field: {"unique_id": f"{device}_{field}", **_sensor(field, *look), **source}
            for fields, source in ((LIVE, live), (LAST_SESSION, last_session))
            for field, look in fields.items()
        },
    }
    return f"{settings.discovery_prefix}/device/{device}/config", msgspec.json.encode(config)


def _sensor(field: str, name: str, unit: str | None, decimals: int) -> dict[str, Any]:
    sensor = {
        "platform": "sensor",
        "name": name,
        "value_template": f"{{{{ value_json.{field} }}}}",  # null gives `None`, shown as unknown
        "suggested_display_precision": decimals,
    }
    return sensor | {"unit_of_measurement": unit} if unit else sensor
