"""One athlete in the live loop: their sensors, and sessions that start and end by themselves."""

import math
import struct
from dataclasses import dataclass

from stream_drivers.gatt.polar import ECG_HZ
from stream_drivers.gatt.receiver import Receiver, SensorChange
from stream_drivers.readings import Reading
from stream_drivers.rig import REST_S, Rig
from stream_engine.messages import Message, Sensor
from stream_engine.messages.coaching import Command
from stream_engine.models.memory import Memory
from stream_engine.pipeline.clock import Clock
from stream_engine.pipeline.keeper import Keeper, Kept
from stream_engine.pipeline.presence import Presence
from stream_engine.pipeline.reins import Reins
from stream_engine.session import Session, Start
from stream_engine.settings.athlete import AthleteSettings, SensorSettings
from stream_engine.store.athlete import AthleteStore
from stream_engine.store.recording import End, Head, Player, Recording, Tick

ACTIVE_S = 5  # a sign of life counts for this long
PUT_AWAY_S = 3600  # of silence, after which a strap is no longer taken to be lying about
MAX_SESSION_S = 30 * 3600  # then another begins, so that a recording stays readable on a Pi
MAX_COMMANDS = 16  # in one second
MAX_READINGS = 8000

_pack_reading = struct.Struct("<dBdf").pack  # a `READING` row, at a tenth of numpy's cost


@dataclass(frozen=True)
class Venue:
    """What all the lanes of a process have in common."""

    rig: Rig
    clock: Clock
    keeper: Keeper
    source: str
    idle_limit_s: int


class Lane:
    def __init__(
        self, athlete: str, settings: AthleteSettings, store: AthleteStore | None, venue: Venue
    ) -> None:
        self.athlete, self.settings = athlete, settings
        self.sensors = {sensor.address: sensor for sensor in settings.sensors}
        self.receiver = Receiver(settings.sensors)
        self.readings: list[Reading] = []  # since the last tick, on the rig's clock
        self.player: Player | None = None
        self.memory = Memory()  # used where nothing is stored
        self.idle_since_s: float | None = None  # after a session that ended by itself
        self._store, self._venue = store, venue
        self._presence = Presence()
        self._kept: Kept | None = None
        self._origin_s = 0
        self._commands: list[Command] = []
        self._commands_lapse_s = math.inf
        self._reins = Reins(venue.rig)
        for address in self.sensors:
            self._reins.add(address)

    def command(self, command: Command, lapses: bool = True) -> None:
        """Obey at the next tick; with no session, at the start of one that comes soon enough."""
        self._commands = [*self._commands, command][-MAX_COMMANDS:]
        venue = self._venue
        self._commands_lapse_s = venue.clock.tick_s + venue.idle_limit_s if lapses else math.inf

    def add(self, sensor: SensorSettings) -> None:
        self.sensors[sensor.address] = sensor
        self.receiver.add(sensor)
        self._reins.add(sensor.address)

    def remove(self, address: str) -> None:
        del self.sensors[address]
        self.readings += self.receiver.remove(address)
        self._reins.remove(address)
        self._venue.rig.set_ecg(address, False)

    def tick(self, now_s: int, unix_offset_s: float) -> list[Message]:
        readings, self.readings = self.readings[:MAX_READINGS], []
        changes, self.receiver.changes = self.receiver.changes, []
        presence, idle_limit_s = self._presence, self._venue.idle_limit_s
        silent_s, idle_s = now_s - presence.heard_s, now_s - max(presence.seen_s, self._origin_s)
        presence.take(readings, now_s)
        messages: list[Message] = []
        if self.player and (idle_s > idle_limit_s or now_s - self._origin_s > MAX_SESSION_S):
            messages = self.end(idle=idle_s > idle_limit_s)
            if idle_s > idle_limit_s and presence.seen_s < now_s:
                presence.forget_trust()
                self._rest(now_s)
        elif silent_s > PUT_AWAY_S:
            self.idle_since_s = None
        if not self.player:
            if now_s != (presence.heard_s if self.idle_since_s is None else presence.seen_s):
                self._doze(now_s, silent_s)
                return messages
            self._begin(now_s, unix_offset_s)
            changes = self.receiver.statuses()
        return messages + self._play(self._tick(now_s, unix_offset_s, readings, changes))

    def end(self, idle: bool) -> list[Message]:
        if not self.player:
            return []
        messages = self.player.close(End(idle))
        if self._kept:
            self._kept.recorder.add(End(idle))
        self.player = self._kept = None
        self._reins.let_go()
        self._set_ecg(False)
        return messages

    def recover(self) -> list[Message]:
        """Carry on with a session that a killed process left, or close it."""
        messages: list[Message] = []
        if self._store:
            for kept, recording, player, unsure in self._venue.keeper.left_open(self._store):
                messages += self.end(idle=False) + unsure + self._resume(kept, recording, player)
        return messages

    def _resume(self, kept: Kept, recording: Recording, player: Player) -> list[Message]:
        venue, head = self._venue, recording.head
        away_s = venue.clock.tick_s - head.origin_s - recording.active_s
        if recording.end or head.boot != venue.clock.boot or away_s >= venue.idle_limit_s:
            end = recording.end or End(idle=recording.active_s > 0)
            if not recording.end:
                kept.recorder.add(end)
            kept.recorder.ended = True
            return player.close(end)
        self.player, self._kept, self._origin_s = player, kept, head.origin_s
        self._presence.seen_s = head.origin_s + recording.active_s
        self._commands = []  # a plan on the command line is already in the session
        self._set_ecg(True)
        pause = Tick(recording.last_s + 1, b"", active=False, commands=(Command("pause"),))
        return self._play(pause)

    def _begin(self, now_s: int, unix_offset_s: float) -> None:
        venue, settings, store = self._venue, self.settings, self._store
        start = Start(
            athlete=self.athlete,
            source=venue.source,
            sport=settings.sport,
            start_unix_s=round(now_s + unix_offset_s, 3),
            settings=settings,
            memory=store.memory(settings.sport) if store else self.memory,
            ecg_hz=float(ECG_HZ) if any(sensor.ecg for sensor in self.sensors.values()) else None,
            coached=True,
        )
        self.player, self._origin_s, self.idle_since_s = Player(Session(start)), now_s, None
        if store:
            self._kept = venue.keeper.begin(store, Head(start, venue.clock.boot, now_s))
        if now_s > self._commands_lapse_s:
            self._commands = []
        self._set_ecg(True)

    def _tick(
        self, now_s: int, unix_offset_s: float, readings: list[Reading], changes: list[SensorChange]
    ) -> Tick:
        assert self.player
        origin_s, commands = self._origin_s, tuple(self._commands)
        self._commands.clear()
        start_unix_s = origin_s + unix_offset_s
        stepped = abs(start_unix_s - (self.player.session.start_unix_s or 0)) > 1
        return Tick(
            now_s - origin_s,
            b"".join([_pack_reading(t_s - origin_s, *rest) for t_s, *rest in readings]),
            now_s - self._presence.seen_s <= ACTIVE_S,
            tuple([Sensor(**change._asdict()) for change in changes]),
            commands,
            round(start_unix_s, 3) if stepped else None,
        )

    def _play(self, tick: Tick) -> list[Message]:
        assert self.player and self.player.session.coach
        messages = self.player.play(tick)
        if self._kept:
            self._kept.recorder.add(tick)
            self._kept.note_laps(messages)
        self._reins.follow(self.player.session.coach, tick)
        return messages

    def _doze(self, now_s: int, silent_s: float) -> None:
        """A sensor that goes on talking to nobody is given another chance to fall asleep."""
        if self.idle_since_s is None or self._presence.heard_s < now_s:
            return
        if silent_s > 2 * REST_S:  # it has just woken: most likely on somebody's chest
            self.idle_since_s = now_s
        elif now_s - self.idle_since_s > self._venue.idle_limit_s:
            self._rest(now_s)

    def _rest(self, now_s: int) -> None:
        self.idle_since_s = now_s
        for sensor in self.settings.sensors:
            self._venue.rig.rest(sensor.address)

    def _set_ecg(self, on: bool) -> None:
        for sensor in self.sensors.values():
            if sensor.ecg:
                self._venue.rig.set_ecg(sensor.address, on)
