"""The Bluetooth SIG's measurement characteristics, field by field."""

import struct
from typing import NamedTuple

from stream_drivers.gatt.layout import BadPacket, Field, Group, Layout, unpack

TICKS_HZ = 1024  # the clock of RR intervals and crank events


class HeartRate(NamedTuple):
    """Heart Rate Measurement. `contact` is `None` from a strap that cannot sense it."""

    bpm: int
    rr_ms: tuple[float, ...] = ()
    contact: bool | None = None
    energy_kj: int | None = None

    @classmethod
    def decode(cls, data: bytes) -> "HeartRate":
        size = len(data)
        if size < 2 or size < 2 + (data[0] & 1):
            raise BadPacket("the packet ends before its heart rate")
        flags = data[0]
        bpm, at = (data[1] | data[2] << 8, 3) if flags & 1 else (data[1], 2)
        energy_kj = None
        if flags & 8:
            energy_kj = data[at] | data[at + 1] << 8 if size >= at + 2 else None
            at += 2
        rr_ms: tuple[float, ...] = ()
        while flags & 16 and at + 1 < size:
            rr_ms += ((data[at] | data[at + 1] << 8) * (1000 / TICKS_HZ),)
            at += 2
        return cls(bpm, rr_ms, bool(flags & 2) if flags & 4 else None, energy_kj)

    def encode(self) -> bytes:
        bpm, rr_ms, contact, energy_kj = self
        flags = (0 if contact is None else 6 if contact else 4) | (16 if rr_ms else 0)
        words = [round(interval_ms * (TICKS_HZ / 1000)) for interval_ms in rr_ms]
        if energy_kj is not None:
            flags |= 8
            words.insert(0, energy_kj)
        if bpm > 255:
            return struct.pack(f"<BH{len(words)}H", flags | 1, bpm, *words)
        return struct.pack(f"<BB{len(words)}H", flags, bpm, *words)


_CRANK = Field("crank_turns", "H"), Field("crank_s", "H", 1 / TICKS_HZ)

CYCLING_POWER = Layout(
    2,
    Group(None, Field("power_w", "h")),
    Group(0, Field("balance_percent", "B", 1 / 2)),
    Group(2, Field("accumulated_torque_nm", "H", 1 / 32)),
    Group(4, Field("wheel_turns", "I"), Field("wheel_s", "H", 1 / 2048)),
    Group(5, *_CRANK),
    Group(6, Field("max_force_n", "h"), Field("min_force_n", "h")),
    Group(7, Field("max_torque_nm", "h", 1 / 32), Field("min_torque_nm", "h", 1 / 32)),
    Group(8, Field("extreme_angles", "3s")),
    Group(9, Field("top_dead_spot_deg", "H")),
    Group(10, Field("bottom_dead_spot_deg", "H")),
    Group(11, Field("energy_kj", "H")),
)

SPEED_AND_CADENCE = Layout(
    1,
    Group(0, Field("wheel_turns", "I"), Field("wheel_s", "H", 1 / TICKS_HZ)),
    Group(1, *_CRANK),
)

RUNNING = Layout(
    1,
    Group(None, Field("speed_m_s", "H", 1 / 256)),
    Group(None, Field("cadence_rpm", "B")),
    Group(0, Field("stride_m", "H", 0.01)),
    Group(1, Field("distance_m", "I", 0.1)),
)

# In FTMS, bit 0 means "more to come", and the speed is sent in the last part of a record.
_MACHINE_SPEED = (
    Group(0, Field("speed_m_s", "H", 0.01 / 3.6), when_clear=True),
    Group(1, Field("mean_speed_m_s", "H", 0.01 / 3.6)),
)


def _machine_totals(bit: int) -> tuple[Group, ...]:
    energy = Field("energy_kcal", "H"), Field("kcal_per_h", "H"), Field("kcal_per_min", "B")
    return (
        Group(bit, *energy),
        Group(bit + 1, Field("hr_bpm", "B")),
        Group(bit + 2, Field("met", "B", 0.1)),
        Group(bit + 3, Field("elapsed_s", "H")),
        Group(bit + 4, Field("remaining_s", "H")),
    )


INDOOR_BIKE = Layout(
    2,
    *_MACHINE_SPEED,
    Group(2, Field("cadence_rpm", "H", 1 / 2)),
    Group(3, Field("mean_cadence_rpm", "H", 1 / 2)),
    Group(4, Field("distance_m", "3s")),
    Group(5, Field("resistance", "h")),
    Group(6, Field("power_w", "h")),
    Group(7, Field("mean_power_w", "h")),
    *_machine_totals(8),
    sentinels=True,
)

TREADMILL = Layout(
    2,
    *_MACHINE_SPEED,
    Group(2, Field("distance_m", "3s")),
    Group(3, Field("incline_percent", "h", 0.1), Field("ramp_deg", "h", 0.1)),
    Group(4, Field("climb_m", "H", 0.1), Field("descent_m", "H", 0.1)),
    Group(5, Field("pace_km_per_min", "B", 0.1)),
    Group(6, Field("mean_pace_km_per_min", "B", 0.1)),
    *_machine_totals(7),
    Group(12, Field("belt_force_n", "h"), Field("power_w", "h")),
    sentinels=True,
)

BATTERY = Layout(0, Group(None, Field("battery_percent", "B")))


class PowerFeature(NamedTuple):
    """Cycling Power Feature: whether this may be one of two pedals, each with one leg's power."""

    one_of_a_pair: bool

    @classmethod
    def decode(cls, data: bytes) -> "PowerFeature":
        return cls(unpack("<I", data)[0] >> 20 & 3 == 2)

    def encode(self) -> bytes:
        return struct.pack("<I", (2 if self.one_of_a_pair else 1) << 20)
