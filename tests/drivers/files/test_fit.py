import io

import fitdecode
import numpy as np
import pytest

from stream_drivers.files import NoWorkout
from stream_drivers.readings import Channel
from tests.drivers.files import made
from tests.drivers.files.made import FIT_START_S, START_S, Fit, channel, parsed

ROWS = made.ride(200)
T_S, HR, POWER, _ = map(list, zip(*ROWS, strict=True))


@pytest.mark.parametrize("order", "<>")
def test_records_agree_with_fitdecode(tmp_path, order):
    data = made.fit(ROWS, order).bytes()
    ride = parsed(tmp_path, data)
    frames = fitdecode.FitReader(io.BytesIO(data), check_crc=fitdecode.CrcCheck.RAISE)
    records = [f for f in frames if isinstance(f, fitdecode.FitDataMessage) and f.name == "record"]
    names = ("heart_rate", "power", "cadence", "speed")
    for which, name in enumerate(names):
        assert channel(ride, which) == (T_S, [record.get_value(name) for record in records])
    assert set(channel(ride, Channel.BALANCE_PERCENT)[1]) == {52}
    assert (ride.start_unix_s, ride.duration_s, ride.warnings) == (START_S, 199, ())


def test_compressed_timestamps_and_a_clock_that_was_never_set(tmp_path):
    fit = Fit().define(4, 21, [(253, "I")]).add(4, 1000).define(1, 20, [(3, "B")])
    for t_s in range(1000, 1200, 5):
        fit.add(1, 140, header=0x80 | 1 << 5 | t_s & 31)
    ride = parsed(tmp_path, fit.bytes())
    assert channel(ride, Channel.HR_BPM)[0] == list(range(0, 200, 5))
    assert ride.start_unix_s is None


def test_invalid_values_and_fields_of_the_wrong_size_are_no_values(tmp_path):
    fit = Fit().define(0, 20, [(253, "I"), (7, "B", 0x84), (3, "2B"), (4, "B")])
    ride = parsed(
        tmp_path,
        fit.add(0, FIT_START_S, 9, 140, 0, 255).add(0, FIT_START_S + 4, 9, 255, 0, 255).bytes(),
    )
    assert (ride.readings[["t_s", "channel", "value"]].tolist(), ride.duration_s) == (
        [(0, 0, 140)],
        4,
    )


@pytest.mark.parametrize(("code", "kind"), [("H", 0x84), ("f", 0x88)])
@pytest.mark.parametrize("native_w", [0xFFFF, 111])
def test_a_developers_power_stands_in_only_for_none(tmp_path, native_w, code, kind):
    fit = Fit().define(1, 206, [(0, "B"), (1, "B"), (2, "B"), (3, "16s")])
    fit.add(1, 0, 8, 0x84, b"Form Power").add(1, 0, 2, kind, b"Power")
    fit.define(0, 20, [(253, "I"), (7, "H")], developers=[(8, "H"), (2, code)])
    for t_s, power in enumerate(POWER):
        fit.add(0, FIT_START_S + t_s, native_w, 60, power)
    expected = POWER if native_w == 0xFFFF else [111] * 200
    assert channel(parsed(tmp_path, fit.bytes()), Channel.POWER_W) == (T_S, expected)


def test_a_chained_file_of_stored_heart_rate(tmp_path):
    swim = Fit().define(1, 18, [(5, "e")]).add(1, 5).define(0, 20, [(253, "I")])
    swim.add(0, FIT_START_S).add(0, FIT_START_S + 20)
    strap = Fit().define(0, 132, [(253, "I"), (0, "H"), (9, "I"), (6, "B")])
    strap.add(0, FIT_START_S - 2, 16384, 70_000, 99).define(1, 132, [(6, "8B"), (10, "12B", 13)])
    for first in range(0, 48, 8):
        ticks = sum((70_000 + 512 * (first + i + 1)) % 4096 << 12 * i for i in range(8))
        strap.add(1, *range(100 + first, 108 + first), *ticks.to_bytes(12, "little"))
    both = parsed(tmp_path, swim.bytes() + strap.bytes())
    assert channel(both, Channel.HR_BPM) == ([i / 2 for i in range(41)], list(range(102, 143)))
    assert (both.sport, both.warnings) == ("other", ())


@pytest.mark.parametrize("step_s", [1, 6])
def test_a_dropout_does_not_shift_the_later_beats(tmp_path, step_s):
    rr_ms = made.intervals_ms(420, 450)
    ends_s = np.cumsum(rr_ms) / 1000
    heard = (ends_s < 50) | (ends_s >= 80)
    ride = parsed(tmp_path, made.fit(ROWS[::step_s], rr_ms=rr_ms, lost_s=(50, 80)).bytes())
    t_s, values = channel(ride, Channel.RR_MS)
    assert values == rr_ms[heard].tolist()
    assert t_s == pytest.approx(ends_s[heard], abs=0.6)
    assert channel(ride, Channel.RR_BREAK)[0] == [t_s[(ends_s < 50).sum()]]


def test_intervals_written_after_all_the_records_start_with_the_ride(tmp_path):
    fit = made.fit(ROWS).add(1, 500, 600, 700, 0xFFFF, 0xFFFF)
    assert channel(parsed(tmp_path, fit.bytes()), Channel.RR_MS)[0] == [0.5, 1.1, 1.8]


def test_a_cut_at_any_byte_gives_the_records_before_it(tmp_path):
    data = made.fit(ROWS[:12]).bytes()
    for end in range(len(data) - 200, len(data)):
        ride = parsed(tmp_path, data[:end])
        count = 12 - max(0, -((end + 2 - len(data)) // 32))
        assert channel(ride, Channel.HR_BPM)[1] == HR[:count]
        assert ride.warnings == ("cut off; read up to the cut",)


@pytest.mark.parametrize("unwritten", [b"", b"\0" * 500, b"\xff" * 500])
@pytest.mark.parametrize("records_in_header", [None, 50])
def test_a_flat_battery(tmp_path, records_in_header, unwritten):
    size = len(made.fit(ROWS[:records_in_header]).body) if records_in_header else 0
    ride = parsed(tmp_path, made.fit(ROWS).bytes(size) + unwritten)
    assert channel(ride, Channel.HR_BPM) == (T_S, HR)
    assert len(ride.warnings) == 1


def test_damage_is_said(tmp_path):
    data = bytearray(made.fit(ROWS).bytes())
    data[-3] ^= 1
    assert "checksum" in parsed(tmp_path, data).warnings[0]
    data[-2 - 32 * 100] = 9  # a message that was never defined
    ride = parsed(tmp_path, data)
    assert (ride.duration_s, ride.warnings) == (99, ("damaged; read up to the damage",))


def test_a_wild_timestamp_costs_one_record(tmp_path):
    rows = [*ROWS[:70], [10**8 // 20, 99, 9, 9], *ROWS[71:]]
    ride = parsed(tmp_path, made.fit(rows).bytes())
    assert (channel(ride, Channel.HR_BPM)[1], ride.duration_s) == (HR[:70] + HR[71:], 199)


def test_a_days_monitoring_is_no_workout(tmp_path):
    with pytest.raises(NoWorkout, match="not of an activity"):
        parsed(tmp_path, Fit(kind=32).bytes())
