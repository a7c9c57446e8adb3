"""One athlete's packets in, readings out."""

import itertools
import math
from collections.abc import Callable, Iterable
from typing import Any

from stream_drivers.gatt import measurements, uuids
from stream_drivers.gatt.layout import BadPacket, Values
from stream_drivers.gatt.measurements import HeartRate, PowerFeature
from stream_drivers.gatt.polar import EcgFrame
from stream_drivers.gatt.sensor import Sensor, SensorChange, SensorSettings, Source
from stream_drivers.readings import Channel, Reading
from stream_drivers.rig import LINK_IS_UP, Link, Packet

__all__ = ["Receiver", "SensorChange"]

TAKEOVER_S = 2.5  # of silence, after which a lesser source is used; just short of going stale
ONE_LEG = "It may be one pedal of a pair. If its power reads half, set double_power for it."

# Plain integers, which are quicker to look up than an enum's members.
_HR, _POWER, _CADENCE, _SPEED, _BALANCE, _RR, _BREAK, _CRANK, _ECG = map(int, Channel)
_IGNORED_AS = {_HR: "hr", _RR: "hr", _ECG: "hr", _CADENCE: "cadence", _SPEED: "speed"}
_IGNORED_AS |= {_POWER: "power", _BALANCE: "power"}


class Receiver:
    """Decodes the packets of one athlete's sensors, and picks one source for each quantity.

    A reading's `t_s` is its packet's arrival. A bad packet is counted and changes nothing.
    """

    def __init__(self, sensors: Iterable[SensorSettings]) -> None:
        self.changes: list[SensorChange] = []  # gathers until the caller clears it
        self.bad_packets = 0
        self._sensors: dict[str, Sensor] = {}
        self._places = itertools.count()
        self._chosen: list[Source | None] = [None] * len(Channel)
        self._heard_s = [-math.inf] * len(Channel)  # from the chosen source
        self._last_beat_s = -math.inf
        self._now_s = 0.0
        self._readings: list[Reading] = []
        for settings in sensors:
            self.add(settings)
        self.changes.clear()

    def statuses(self) -> list[SensorChange]:
        """The present state of each sensor."""
        return [sensor.state for sensor in self._sensors.values()]

    def add(self, settings: SensorSettings) -> None:
        """Take a sensor's packets from now on."""
        sensor = Sensor(settings, next(self._places))
        if self._sensors.setdefault(sensor.state.sensor, sensor) is sensor:
            self.changes.append(sensor.state)

    def remove(self, address: str) -> list[Reading]:
        """Stop taking a sensor's packets. Returns the readings that withdraw its values."""
        readings = self.receive(Link(self._now_s, address.upper(), "released"))
        self._sensors.pop(address.upper(), None)
        return readings

    def receive(self, event: Packet | Link) -> list[Reading]:
        """The readings that an event gives: none, if it is from somebody else's sensor."""
        readings = self._readings = []
        sensor = self._sensors.get(event.sensor)
        if sensor is None:
            return readings
        self._now_s = event.arrival_s
        if isinstance(event, Link):
            self._take_link(sensor, event)
            return readings
        arrival_s, _, characteristic, data = event
        if characteristic not in _READERS:
            return readings
        decode, take = _READERS[characteristic]
        try:
            if not sensor.gate.admits(arrival_s, data):
                raise BadPacket("the sensor is flooding")
            decoded = decode(data)
        except BadPacket:
            self.bad_packets += 1
            return readings
        take(self, sensor.sources.get(characteristic) or self._open(sensor, event), decoded)
        return readings

    def _open(self, sensor: Sensor, packet: Packet) -> Source:
        if sensor.state.status not in (*LINK_IS_UP, "no_contact"):  # handed over while connected
            self._change(sensor, status="connected", detail=sensor.note)
        sensor.is_machine |= packet.characteristic in _MACHINE_ONLY
        source = sensor.sources[packet.characteristic] = Source(sensor, packet.characteristic)
        return source

    def _take_link(self, sensor: Sensor, link: Link) -> None:
        if link.status not in LINK_IS_UP:
            for source in sensor.sources.values():
                for channel in sorted(source.offers):
                    self._withdraw(source, channel)
            sensor.sources.clear()
        name, detail = link.name or sensor.state.name, link.detail or sensor.note
        self._change(sensor, status=link.status, name=name, detail=detail)

    def _change(self, sensor: Sensor, **fields: Any) -> None:
        state = sensor.state._replace(**fields)
        if state == sensor.state:
            return
        # The first packets each add to `gives`: one change tells of them all.
        last = self.changes[-1] if self.changes else None
        if last is sensor.state and (last.status, last.detail) == (state.status, state.detail):
            self.changes.pop()
        sensor.state = state
        self.changes.append(state)

    def _wins(self, source: Source, channel: int) -> bool:
        """Whether `source`, which has a value for `channel` now, is the one to use."""
        chosen = self._chosen[channel]
        if chosen is not source:
            if channel not in source.offers and not self._note_offer(source, channel):
                return False
            silent = self._now_s - self._heard_s[channel] > TAKEOVER_S
            if not (chosen is None or silent or source.outranks(chosen)):
                return False
            self._chosen[channel] = source
            if channel == _RR:
                source.beats.cut()
        self._heard_s[channel] = self._now_s
        return True

    def _note_offer(self, source: Source, channel: int) -> bool:
        sensor = source.sensor
        if _IGNORED_AS[channel] in sensor.settings.ignore:
            return False
        source.offers.add(channel)
        gives = {*sensor.state.gives, Channel(channel).name.lower()}
        self._change(sensor, gives=tuple(sorted(gives)))
        return True

    def _offer(self, source: Source, channel: int, value: float) -> None:
        if value != value:
            self._withdraw(source, channel)
        elif self._wins(source, channel):
            self._readings.append(Reading(self._now_s, channel, value))

    def _withdraw(self, source: Source, channel: int) -> None:
        if self._chosen[channel] is source:
            self._chosen[channel] = None
            if channel not in (_RR, _ECG):
                self._readings.append(Reading(self._now_s, channel, math.nan))

    def _take_heart_rate(self, source: Source, packet: HeartRate) -> None:
        bpm, rr_ms, contact, _ = packet
        sensor = source.sensor
        status = sensor.state.status
        if contact is False:
            bpm, rr_ms = 0, ()
            if status == "connected" and not sensor.is_machine:  # a trainer may relay it so
                self._change(sensor, status="no_contact")
        elif status == "no_contact":
            self._change(sensor, status="connected")
        self._offer(source, _HR, bpm or math.nan)
        if not (bpm or rr_ms):
            self._withdraw(source, _RR)
        elif (rr_ms or self._chosen[_RR] is source) and self._wins(source, _RR) and rr_ms:
            self._give_beats(source, rr_ms)

    def _give_beats(self, source: Source, rr_ms: tuple[float, ...]) -> None:
        now_s, readings = self._now_s, self._readings
        new_chain, beats_s = source.beats.place(now_s, rr_ms, self._last_beat_s)
        if new_chain:
            readings.append(Reading(now_s, _BREAK, 0.0, now_s - beats_s[0]))
        for place, beat_s in enumerate(beats_s):
            readings.append(Reading(now_s, _RR, rr_ms[place], now_s - beat_s))
        self._last_beat_s = beats_s[-1]

    def _take_values(self, source: Source, values: Values) -> None:
        """Take a packet from a bike's sensor, a running pod or a machine."""
        if "power_w" in values:
            legs = 2 if source.sensor.settings.double_power else 1
            self._offer(source, _POWER, legs * values["power_w"])
        if "balance_percent" in values and self._chosen[_POWER] is source:
            balance = values["balance_percent"]
            self._offer(source, _BALANCE, balance if balance <= 100 else math.nan)
        if "cadence_rpm" in values:
            self._offer(source, _CADENCE, values["cadence_rpm"])
        if "crank_turns" in values:
            self._take_crank(source, values["crank_turns"], values["crank_s"])
        if "speed_m_s" in values:
            self._offer(source, _SPEED, values["speed_m_s"])
        if "wheel_turns" in values and (wheel_m := source.sensor.settings.wheel_m):
            source.wheel.update(self._now_s, values["wheel_turns"], values["wheel_s"])
            self._offer(source, _SPEED, source.wheel.rpm * wheel_m / 60)
        if "hr_bpm" in values:
            self._offer(source, _HR, values["hr_bpm"] or math.nan)

    def _take_crank(self, source: Source, turns: float, clock_s: float) -> None:
        crank, now_s = source.crank, self._now_s
        new_turns = crank.update(now_s, turns, clock_s)
        # Counters that have never moved may be padding, and must not hide a real cadence.
        if crank.has_turned or self._chosen[_CADENCE] is None:
            self._offer(source, _CADENCE, crank.rpm)
        if new_turns and self._chosen[_CADENCE] is source:
            self._readings.append(Reading(now_s, _CRANK, new_turns, now_s - crank.event_s))

    def _take_ecg(self, source: Source, frame: EcgFrame) -> None:
        now_s = self._now_s
        if self._wins(source, _ECG):
            samples = zip(frame.samples_uv, source.ecg.place(now_s, frame), strict=True)
            self._readings += [Reading(now_s, _ECG, uv / 1000, now_s - t_s) for uv, t_s in samples]

    def _take_battery(self, source: Source, values: Values) -> None:
        if values["battery_percent"] <= 100:
            self._change(source.sensor, battery_percent=values["battery_percent"])

    def _take_power_feature(self, source: Source, feature: PowerFeature) -> None:
        sensor = source.sensor
        if feature.one_of_a_pair and not (sensor.settings.double_power or sensor.is_machine):
            sensor.note = ONE_LEG
            self._change(sensor, detail=ONE_LEG)


_MACHINE_ONLY = (uuids.INDOOR_BIKE, uuids.TREADMILL, uuids.MACHINE_FEATURE)
_READERS: dict[str, tuple[Callable[[bytes], Any], Callable[[Receiver, Source, Any], None]]] = {
    uuids.HEART_RATE: (HeartRate.decode, Receiver._take_heart_rate),
    uuids.CYCLING_POWER: (measurements.CYCLING_POWER.decode, Receiver._take_values),
    uuids.SPEED_AND_CADENCE: (measurements.SPEED_AND_CADENCE.decode, Receiver._take_values),
    uuids.RUNNING: (measurements.RUNNING.decode, Receiver._take_values),
    uuids.INDOOR_BIKE: (measurements.INDOOR_BIKE.decode, Receiver._take_values),
    uuids.TREADMILL: (measurements.TREADMILL.decode, Receiver._take_values),
    uuids.ECG_DATA: (EcgFrame.decode, Receiver._take_ecg),
    uuids.BATTERY: (measurements.BATTERY.decode, Receiver._take_battery),
    uuids.POWER_FEATURE: (PowerFeature.decode, Receiver._take_power_feature),
    uuids.MACHINE_FEATURE: (bytes, lambda *_: None),  # it only shows that this is a machine
}
