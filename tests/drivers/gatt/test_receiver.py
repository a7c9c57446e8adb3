import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_drivers.gatt import measurements as m
from stream_drivers.gatt import uuids
from stream_drivers.gatt.receiver import ONE_LEG, Receiver
from stream_drivers.gatt.sensor import PlainSensor
from stream_drivers.readings import Channel
from stream_drivers.rig import Link, Packet


def heart(t_s, sensor, *fields):
    return Packet(t_s, sensor, uuids.HEART_RATE, m.HeartRate(*fields).encode())


def pedals(t_s, sensor, **values):
    return Packet(t_s, sensor, uuids.CYCLING_POWER, m.CYCLING_POWER.encode(values))


def bike(t_s, sensor, **values):
    return Packet(t_s, sensor, uuids.INDOOR_BIKE, m.INDOOR_BIKE.encode(values))


def receiver_of(*addresses):
    return Receiver(map(PlainSensor, addresses))


def values(receiver, channel, *events):
    """The values of one channel that the events give, with None for a withdrawal."""
    readings = [reading for event in events for reading in receiver.receive(event)]
    return [None if math.isnan(r.value) else r.value for r in readings if r.channel == channel]


def test_a_strap_gives_its_rate_a_break_and_placed_beats():
    assert receiver_of("a").receive(heart(10, "A", 70, (875, 750))) == [
        (10, Channel.HR_BPM, 70, 0),
        (10, Channel.RR_BREAK, 0, 0.75),
        (10, Channel.RR_MS, 875, 0.75),
        (10, Channel.RR_MS, 750, 0),
    ]


@pytest.mark.parametrize("mishap", [Link(1.5, "A", "lost"), heart(1.5, "A", 61, (990,), False)])
def test_a_lost_link_or_contact_withdraws_the_rate_and_breaks_the_chain(mishap):
    events = heart(1, "A", 60, (1000,)), mishap, heart(2, "A", 62, (1000,))
    assert values(receiver_of("A"), Channel.HR_BPM, *events) == [60, None, 62]
    assert len(values(receiver_of("A"), Channel.RR_BREAK, *events)) == 2
    assert values(receiver_of("A"), Channel.RR_MS, *events) == [1000, 1000]


def test_pedals_beat_a_trainer_which_takes_over_while_they_are_silent():
    events = []
    for t_s in range(8):
        events += [bike(t_s, "T", power_w=1), pedals(t_s, "T", power_w=2)]
        events += [] if 2 <= t_s <= 5 else [pedals(t_s, "P", power_w=3)]
    powers_w = values(receiver_of("T", "P"), Channel.POWER_W, *events)
    assert powers_w == [1, 2, 3, 3, 1, 2, 2, 2, 3, 3]


def test_a_second_strap_takes_over_at_once_from_one_that_drops_on_a_new_chain():
    events = [heart(1, "A", 60, (1000,)), heart(1.1, "B", 61, (875,)), Link(1.2, "A", "lost")]
    events += [heart(2, "B", 62, (750,)), heart(3, "A", 63, (500,)), heart(3.1, "B", 64, (625,))]
    assert values(receiver_of("A", "B"), Channel.HR_BPM, *events) == [60, None, 62, 63]
    assert values(receiver_of("A", "B"), Channel.RR_MS, *events) == [1000, 750, 500]
    assert len(values(receiver_of("A", "B"), Channel.RR_BREAK, *events)) == 3


def test_a_trainers_empty_or_relayed_heart_rate_hides_nothing():
    receiver = receiver_of("T", "A")
    events = heart(1, "A", 60), bike(1, "T", hr_bpm=0), heart(1, "T", 90, (), False)
    assert values(receiver, Channel.HR_BPM, *events, bike(5, "T", hr_bpm=90)) == [60, 90]
    assert receiver.statuses()[0].status == "connected"


def test_a_split_record_keeps_its_power_and_not_available_withdraws_it():
    events = bike(1, "T", power_w=200), bike(1, "T", speed_m_s=9), bike(2, "T", power_w=math.nan)
    assert values(receiver_of("T"), Channel.POWER_W, *events) == [200, None]


def test_crank_counters_that_never_move_do_not_hide_a_trainers_cadence():
    events = []
    for t_s in range(6):
        events += [bike(t_s, "T", cadence_rpm=85)]
        events += [pedals(t_s, "T", power_w=150, crank_turns=0, crank_s=0)]
    assert values(receiver_of("T"), Channel.CADENCE_RPM, *events) == [85] * 6


def test_settings_ignore_double_and_give_a_wheel_its_size():
    events = [
        pedals(t, "P", power_w=100, wheel_turns=4 * t, wheel_s=t, crank_turns=t, crank_s=t)
        for t in (1, 2)
    ]
    settings = PlainSensor("P", ignore=("cadence",), double_power=True, wheel_m=2.0)
    plain, set_up = receiver_of("P"), Receiver([settings])
    last = [
        [(r.channel, r.value) for e in events for r in each.receive(e)] for each in (plain, set_up)
    ]
    assert last[0][1:] == [(Channel.POWER_W, 100), (Channel.CADENCE_RPM, 60), (Channel.CRANK, 1)]
    assert last[1][1:] == [(Channel.POWER_W, 200), (Channel.SPEED_M_S, 8)]


def test_each_change_is_told_once():
    receiver = receiver_of("A")
    battery = Packet(1, "A", uuids.BATTERY, b"\x32")
    events = [Link(0, "A", "connected", "HRM"), battery, heart(1, "A", 60, (1000,), True), battery]
    events += [heart(t_s, "A", 60, (), t_s == 4) for t_s in (2, 3, 4)]
    for event in [*events, Link(5, "A", "lost", detail="Gone.")]:
        receiver.receive(event)
    statuses = [change.status for change in receiver.changes]
    assert statuses == ["connected", "no_contact", "connected", "lost"]
    assert receiver.statuses() == [("A", "lost", "HRM", ("hr_bpm", "rr_ms"), 50, "Gone.")]


def test_one_pedal_of_a_pair_is_told_of_and_not_doubled():
    receiver = receiver_of("P")
    feature = Packet(0, "P", uuids.POWER_FEATURE, m.PowerFeature(True).encode())
    events = feature, Link(0, "P", "connected"), pedals(1, "P", power_w=100)
    assert values(receiver, Channel.POWER_W, *events) == [100]
    assert receiver.statuses()[0].detail == ONE_LEG


def test_a_shared_bike_is_handed_over_with_its_link_up():
    giver, taker = receiver_of("T"), receiver_of()
    packet = bike(1, "T", power_w=200)
    assert (values(giver, Channel.POWER_W, packet), taker.receive(packet)) == ([200], [])
    (withdrawal,) = giver.remove("T")
    taker.add(PlainSensor("T"))
    assert math.isnan(withdrawal.value)
    assert (giver.receive(packet), values(taker, Channel.POWER_W, packet)) == ([], [200])
    assert [each.changes[-1].status for each in (giver, taker)] == ["released", "connected"]


def test_bad_packets_and_a_flood_are_counted_and_end_nothing():
    receiver = receiver_of("A")
    assert receiver.receive(Packet(0, "A", uuids.HEART_RATE, b"\x10")) == []
    assert (receiver.bad_packets, receiver.changes) == (1, [])
    kept = values(receiver, Channel.HR_BPM, *(heart(n / 10_000, "A", 60) for n in range(5000)))
    assert len(kept) < 200
    assert receiver.bad_packets == 5001 - len(kept)
    assert values(receiver, Channel.HR_BPM, heart(1, "A", 61)) == [61]


KINDS = st.sampled_from([*uuids.MEASUREMENTS, uuids.ECG_DATA, uuids.BATTERY, "FFFF"])


@given(st.lists(st.tuples(st.sampled_from("AB"), KINDS, st.binary(max_size=24)), min_size=40))
def test_any_packets_give_finite_ages_and_rising_beats(packets):
    receiver = Receiver([PlainSensor("A", wheel_m=2), PlainSensor("B")])
    readings = [r for n, p in enumerate(packets) for r in receiver.receive(Packet(n / 3, *p))]
    assert all(math.isfinite(r.age_s) and not math.isinf(r.value) for r in readings)
    beats_s = [r.t_s - r.age_s for r in readings if r.channel == Channel.RR_MS]
    assert beats_s == sorted(set(beats_s))
