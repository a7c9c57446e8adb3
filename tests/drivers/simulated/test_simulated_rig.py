import numpy as np
import pytest

from stream_drivers.gatt import uuids
from stream_drivers.gatt.receiver import Receiver
from stream_drivers.gatt.sensor import PlainSensor
from stream_drivers.readings import READING, Channel
from stream_drivers.rig import REST_S, Link
from stream_drivers.simulated import ride
from stream_drivers.simulated.rig import Faults, Scenario, SimulatedRig


class Listener:
    def __init__(self, seed=0, **scenario):
        self.rig = SimulatedRig(1, seed, Scenario(**scenario))
        (self.athlete,) = self.rig.athletes
        self.receiver = Receiver(map(PlainSensor, self.athlete.addresses))

    def until(self, t_s, channel):
        readings = [r for event in self.rig.drain(t_s) for r in self.receiver.receive(event)]
        return np.array([r for r in readings if r.channel == channel], READING)

    def statuses(self):
        return [state.status for state in self.receiver.statuses()]


def test_it_is_the_same_however_it_is_drained_and_whoever_else_rides():
    scenario = Scenario(Faults().times(60), calm_s=0)
    whole = SimulatedRig(3, 5, scenario).drain(300)
    rig, cuts_s = SimulatedRig(3, 5, scenario), np.random.default_rng(0).uniform(0, 300, 400)
    assert [event for t_s in [*sorted(cuts_s), 300] for event in rig.drain(t_s)] == whole
    alone = SimulatedRig(1, 5, scenario).drain(300)
    assert alone == [event for event in whole if event.sensor in rig.athletes[0].addresses]
    assert alone != SimulatedRig(1, 6, scenario).drain(300)


@pytest.mark.parametrize("seed", range(6))
def test_a_ride_opens_with_an_odd_beat_a_clear_effort_and_a_full_recovery(seed):
    readings = ride(seed, 720).readings
    hr = readings[readings["channel"] == Channel.HR_BPM]
    rest, peak, after = (np.interp(t_s, hr["t_s"], hr["value"]) for t_s in (140, 260, 520))
    assert peak - rest > 60
    assert after - rest < 0.1 * (peak - rest)
    rr_ms = readings["value"][(readings["channel"] == Channel.RR_MS) & (readings["t_s"] < 90)]
    assert np.sum(rr_ms[1:] > 1.6 * rr_ms[:-1]) == 1


def test_the_receiver_gives_the_true_beats_at_nearly_their_true_times():
    listener = Listener(faults=Faults(60, 0, 60, 0, 0), calm_s=30, keep_beats=True)
    rr = listener.until(1200, Channel.RR_MS)
    t_s, rr_ms, _ = np.array(listener.athlete.beats[: len(rr)]).T
    assert rr["value"] == pytest.approx(rr_ms, abs=0.5)
    assert np.abs(rr["t_s"] - rr["age_s"] - t_s)[30:].max() < 1.1


def test_every_fault_comes_and_shows():
    listener = Listener(faults=Faults().times(20), calm_s=0)
    breaks = listener.until(1800, Channel.RR_BREAK)
    athlete = listener.athlete
    assert {mishap.kind for mishap in athlete.mishaps} == set(Faults._fields[1:])
    assert min(len(athlete.premature_s), len(breaks)) > 10
    assert {"lost", "no_contact"} <= {change.status for change in listener.receiver.changes}
    assert listener.receiver.bad_packets == 0


def test_the_rider_follows_a_trainer_that_reads_off_the_pedals():
    listener = Listener()
    for address in listener.athlete.addresses:
        listener.rig.set_power(address, 200)
    error = listener.until(100, Channel.POWER_W)["value"][20:].mean() / 200 - 1
    assert 0.01 < abs(error) < 0.06
    assert listener.statuses() == ["connected", "connected", "controlled"]
    listener.rig.set_power(listener.athlete.addresses.trainer, None)
    assert listener.until(120, Channel.POWER_W)["value"][-1] < 100


def test_rest_and_release():
    listener = Listener()
    listener.until(10, Channel.HR_BPM)
    listener.rig.rest(listener.athlete.addresses.strap)
    assert np.isnan(listener.until(10 + REST_S, Channel.HR_BPM)["value"]).tolist() == [True]
    assert len(listener.until(80, Channel.HR_BPM)) == 10
    listener.rig.release(True)
    listener.until(300, Channel.HR_BPM)
    assert listener.statuses() == ["released"] * 3
    listener.rig.release(False)
    listener.until(301, Channel.HR_BPM)
    assert listener.statuses() == ["connected"] * 3


def test_the_ecg_has_a_peak_at_each_true_beat():
    listener = Listener(keep_beats=True)
    listener.rig.set_ecg(listener.athlete.addresses.strap, True)
    ecg = listener.until(30, Channel.ECG_MV)[130 * 10 :]
    t_s, mv = ecg["t_s"] - ecg["age_s"], ecg["value"]
    peaks_s = t_s[1:-1][(mv[1:-1] > 0.8) & (mv[1:-1] >= mv[:-2]) & (mv[1:-1] > mv[2:])]
    rr_ms = [beat.rr_ms for beat in listener.athlete.beats if 9 < beat.t_s < 29]
    assert 1000 * np.diff(peaks_s) == pytest.approx(rr_ms[1:], abs=25)


def test_between_rides_the_strap_is_put_away_and_then_left_on_the_table():
    rig = SimulatedRig(1, 0, Scenario(Faults().times(0), daily_rides=((100, 100), (400, 100))))
    strap = rig.athletes[0].addresses.strap
    events = [event for event in rig.drain(800) if event.sensor == strap]
    links = [(int(event.arrival_s), event.status) for event in events if isinstance(event, Link)]
    assert links == [(100, "connected"), (200, "lost"), (400, "connected")]
    assert {event[2:] for event in events if event.arrival_s > 500} == {
        (uuids.HEART_RATE, b"\x04\x00")
    }
