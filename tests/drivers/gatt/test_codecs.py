"""Bytes worked out by hand from the layouts, so that the two directions cannot share a mistake."""

import contextlib
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_drivers.gatt import measurements as m
from stream_drivers.gatt.ftms import Answer, Command, MachineFeature, PowerRange
from stream_drivers.gatt.layout import BadPacket
from stream_drivers.gatt.polar import EcgAnswer, EcgFrame

RECORDS = [
    ("16 48 00 04 80 03", m.HeartRate(72, (1000.0, 875.0), True)),
    ("04 00", m.HeartRate(0, (), False)),
    ("19 2c 01 07 00 00 01", m.HeartRate(300, (250.0,), None, 7)),
    ("00 00 20 00", m.PowerFeature(True)),
    ("00 00 10 00", m.PowerFeature(False)),
    ("05 2c 01", Command(5, 300)),
    ("11 00 00 00 00 28 33", Command(0x11)),
    ("80 00 05", Answer(0, 5)),
    ("00 00 00 00 08 20 00 00", MachineFeature(True, True)),
    ("19 00 e8 03 05 00", PowerRange(25, 1000, 5)),
    ("00 00 01 00 00 00 00 00 00 00 fe ff ff 00 00 01", EcgFrame(256, (-2, 65536))),
    ("f0 02 00 0a", EcgAnswer(2, 10)),
]
CRANK, WHEEL = {"crank_turns": 258, "crank_s": 0.5}, {"wheel_turns": 65536, "wheel_s": 1.0}
TABLES = [
    (
        m.CYCLING_POWER,
        "21 00 fb ff 63 02 01 00 02",
        {"power_w": -5, "balance_percent": 49.5, **CRANK},
    ),
    (m.CYCLING_POWER, "10 00 00 01 00 00 01 00 00 08", {"power_w": 256, **WHEEL}),
    (m.SPEED_AND_CADENCE, "03 00 00 01 00 00 04 02 01 00 02", WHEEL | CRANK),
    (m.RUNNING, "01 80 03 55 78 00", {"speed_m_s": 3.5, "cadence_rpm": 85, "stride_m": 1.2}),
    (
        m.INDOOR_BIKE,
        "44 00 10 0e b5 00 c8 00",
        {"speed_m_s": 10, "cadence_rpm": 90.5, "power_w": 200},
    ),
    (
        m.INDOOR_BIKE,
        "51 02 03 02 01 ff 7f 8c",
        {"distance_m": 66051, "power_w": math.nan, "hr_bpm": 140},
    ),
    (
        m.TREADMILL,
        "08 00 38 04 f6 ff ff 7f",
        {"speed_m_s": 3, "incline_percent": -1, "ramp_deg": math.nan},
    ),
    (m.BATTERY, "2a", {"battery_percent": 42}),
]


@pytest.mark.parametrize(("text", "record"), RECORDS)
def test_records_go_both_ways(text, record):
    assert type(record).decode(bytes.fromhex(text)) == record
    assert record.encode() == bytes.fromhex(text)


@pytest.mark.parametrize(("layout", "text", "values"), TABLES)
def test_tables_go_both_ways_and_spare_bytes_are_ignored(layout, text, values):
    data = bytes.fromhex(text)
    assert layout.encode(values) == data
    assert layout.decode(data + b"\xaa") == pytest.approx(values, nan_ok=True)


@pytest.mark.parametrize(("layout", "text", "values"), TABLES)
def test_a_cut_packet_is_refused_or_gives_whole_groups(layout, text, values):
    data = bytes.fromhex(text)
    for size in range(len(data)):
        with contextlib.suppress(BadPacket):
            found = layout.decode(data[:size])
            assert found == pytest.approx({name: values[name] for name in found}, nan_ok=True)
            assert len(found) < len(values)
            assert ("crank_turns" in found) == ("crank_s" in found)


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        (m.HeartRate, "16"),
        (m.HeartRate, "01 48"),
        (m.CYCLING_POWER, "00 00 05"),
        (m.INDOOR_BIKE, "40 00 10"),
        (m.BATTERY, ""),
        (Answer, "00 05 01"),
        (PowerRange, "00 00 00 00 00 00"),
        (EcgFrame, "00 00 00 00 00 00 00 00 00 01 05 00 00"),
    ],
)
def test_a_packet_without_its_opening_value_is_bad(codec, text):
    with pytest.raises(BadPacket):
        codec.decode(bytes.fromhex(text))


@given(st.binary(max_size=30))
def test_any_bytes_decode_or_are_bad(data):
    for codec in {type(record) for _, record in RECORDS} | {layout for layout, *_ in TABLES}:
        with contextlib.suppress(BadPacket):
            assert codec.decode(data) is not None


def test_half_a_group_cannot_be_encoded():
    with pytest.raises(ValueError, match="whole groups"):
        m.CYCLING_POWER.encode({"power_w": 1, "crank_turns": 1})


def test_the_packer_agrees_with_encode():
    pack = m.INDOOR_BIKE.packer("cadence_rpm", "power_w")
    assert pack(181, 200) == m.INDOOR_BIKE.encode({"cadence_rpm": 90.5, "power_w": 200})


def test_a_range_gives_the_nearest_target_that_it_accepts():
    assert [PowerRange(25, 998, 5).nearest(w) for w in (-9, 151, 154, 1e6)] == [25, 150, 155, 998]
    assert PowerRange(-2000, 2000, 0).nearest(-50) == 0
