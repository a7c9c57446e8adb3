"""The live loop. Each second: drain the sensors, advance every athlete, hand on the messages."""

import asyncio
import contextlib
import logging
import math
from collections.abc import Iterator
from pathlib import Path

from msgspec import DecodeError, json

from stream_drivers.errors import UserError
from stream_drivers.gatt.receiver import Receiver, SensorChange
from stream_drivers.readings import Channel
from stream_drivers.rig import Link as LinkEvent
from stream_drivers.rig import Rig
from stream_engine.messages import Message
from stream_engine.messages.coaching import Command
from stream_engine.messages.gateway import SensorCommand
from stream_engine.messages.health import Health, Link
from stream_engine.outputs import systemd
from stream_engine.outputs.base import Output
from stream_engine.pipeline.clock import Clock
from stream_engine.pipeline.keeper import Keeper
from stream_engine.pipeline.lane import Lane, Venue
from stream_engine.pipeline.running import background, delivering
from stream_engine.pipeline.warm_up import warm_up
from stream_engine.settings.config import Config
from stream_engine.store.athlete import AthleteStore

log = logging.getLogger(__name__)
HEALTH_EVERY_S = 10
MOST_STARTS = 300  # sessions in one tick; in a greater rush, the others' readings wait for the next
UNRIDDEN_S = 300  # after which a shared bike is nobody's again


class Live:
    """Add to `outputs`, then `run` inside `ready`. Nothing is stored without a `data_dir`."""

    def __init__(
        self, config: Config, rig: Rig, clock: Clock, data_dir: Path | None, source: str = "live"
    ) -> None:
        self.config, self.data_dir = config, data_dir
        self.outputs: list[Output] = []
        self.released = False
        self._rig, self.clock = rig, clock
        self._stores = {a: AthleteStore(data_dir, a) for a in config.athletes} if data_dir else {}
        self._keeper = Keeper(config, self.outputs, self._stores.values())
        venue = Venue(rig, clock, self._keeper, source, config.idle_limit_s)
        self.lanes = {
            athlete: Lane(athlete, settings, self._stores.get(athlete), venue)
            for athlete, settings in config.athletes.items()
        }
        self._owners = {address: lane for lane in self.lanes.values() for address in lane.sensors}
        self._shared = {sensor.address: sensor for sensor in config.shared_sensors}
        self._watchers = {address: Receiver([sensor]) for address, sensor in self._shared.items()}
        self._ridden_s: dict[str, int] = {}  # each lent sensor's last movement
        self._logs_links = source == "live"  # outside a session, no message tells of them
        self._first_s, self._lateness_s, self._slept_s = 0, 0.0, clock.slept_s()

    @contextlib.contextmanager
    def ready(self) -> Iterator[None]:
        """Lock the athletes' folders and load the kernels. Call `run` inside it."""
        with contextlib.ExitStack() as held:
            for store in self._stores.values():
                held.enter_context(store.writing())
            held.callback(self._keeper.close)
            ecg = any(sensor.ecg for sensor in self.config.sensors())
            warm_up(ecg, export=bool(self.config.export_dir))
            yield

    async def run(self, stop: asyncio.Event, duration_s: float | None = None) -> None:
        keeper, lanes = self._keeper, self.lanes.values()
        self.clock.start()
        recovered = [message for lane in lanes for message in lane.recover()]
        async with (
            delivering(self.outputs),
            background(keeper.keep_writing(), keeper.keep_finishing()),
        ):
            await self._send(recovered)
            async with background(self._rig.run()):
                await self._tick_until(stop, duration_s or math.inf)
                await self._send([message for lane in lanes for message in lane.end(idle=False)])
                keeper.ticked()  # the ends are written now, as the sensors take a while to let go
            await keeper.write()
            await keeper.finish()
        if keeper.trouble:
            raise UserError(f"Not all was recorded: {keeper.trouble}")

    @property
    def outbox(self) -> Path | None:
        """Where a publisher keeps what it owes: in a folder whose lock this process holds."""
        folders = [store.folder / "outbox" for store in self._stores.values()]
        return min(folders, key=lambda folder: (not folder.exists(), folder), default=None)

    def command(self, athlete: str, command: Command | SensorCommand) -> None:
        """Act on a user's word, or raise `UserError`."""
        if isinstance(command, Command):
            self._lane(athlete).command(command)
        elif command.action in ("release", "reconnect"):
            self.released = command.action == "release"
            self._rig.release(self.released)
        elif (address := command.sensor.upper()) not in self._shared:
            raise UserError(f"{command.sensor!r} is not under shared_sensors")
        elif command.action == "take":
            self._lend(address, self._lane(athlete))
        elif not athlete or self._owners.get(address) is self._lane(athlete):
            self._lend(address, None)  # with no athlete named, from whoever has it

    def command_json(self, athlete: str, payload: bytes) -> None:
        """The same, as it comes over MQTT, where there is nobody to raise to."""
        try:
            command: Command | SensorCommand
            try:
                command = json.decode(payload, type=SensorCommand)
            except DecodeError:
                command = json.decode(payload, type=Command)
            self.command(athlete, command)
        except (DecodeError, UserError, RecursionError, UnicodeDecodeError) as error:
            log.warning("A command for %s was refused: %a", athlete, str(error)[:200])

    def sensors(self) -> list[tuple[str | None, SensorChange]]:
        """Each sensor's athlete, if it has one, and its present state."""
        lanes = self.lanes.items()
        owned = [(name, state) for name, lane in lanes for state in lane.receiver.statuses()]
        spare = (w for address, w in self._watchers.items() if address not in self._owners)
        return [*owned, *((None, state) for watcher in spare for state in watcher.statuses())]

    def health(self) -> Health:
        clock, lanes = self.clock, self.lanes.values()
        return Health(
            time_unix_s=round(clock.tick_s + clock.unix_offset_s(), 3),
            uptime_s=clock.tick_s - self._first_s,
            sessions=sum(lane.player is not None for lane in lanes),
            links=tuple(
                Link(
                    athlete=a or "",
                    sensor=s.sensor,
                    status=s.status,
                    battery_percent=s.battery_percent,
                )
                for a, s in self.sensors()
            ),
            bad_packets=sum(lane.receiver.bad_packets for lane in lanes),
            missed_ticks=clock.missed,
            tick_lateness_ms=round(1000 * self._lateness_s, 1),
            recording_trouble=self._keeper.trouble,
        )

    def tick(self, now_s: int) -> list[Message]:
        """One second's work, with no waiting in it."""
        owners, watchers, lanes = self._owners, self._watchers, self.lanes.values()
        messages = self._end_after_sleep()
        for event in self._rig.drain(now_s):
            if self._logs_links and isinstance(event, LinkEvent):
                status = event.status.replace("_", " ")
                log.info(
                    "%s: %s%s", event.sensor, status, f" ({event.detail})" if event.detail else ""
                )
            if lane := owners.get(event.sensor):
                lane.readings += lane.receiver.receive(event)
            if watchers and (watcher := watchers.get(event.sensor)):
                readings = watcher.receive(event)
                watcher.changes.clear()
                if lane and any(r.channel != Channel.HR_BPM and r.value > 0 for r in readings):
                    self._ridden_s[event.sensor] = now_s
        for address, ridden_s in [*self._ridden_s.items()]:
            if now_s - ridden_s > UNRIDDEN_S:
                self._lend(address, None)
        unix_offset_s, starts = self.clock.unix_offset_s(), 0
        for lane in lanes:
            if (running := lane.player is not None) or starts < MOST_STARTS:
                messages += lane.tick(now_s, unix_offset_s)
                starts += not running and lane.player is not None
        return messages

    def _end_after_sleep(self) -> list[Message]:
        """A laptop's ticks stand still while it sleeps, but tomorrow's ride is not today's."""
        before_s, self._slept_s = self._slept_s, self.clock.slept_s()
        if self._slept_s - before_s <= self.config.idle_limit_s:
            return []
        return [message for lane in self.lanes.values() for message in lane.end(idle=True)]

    async def _tick_until(self, stop: asyncio.Event, duration_s: float) -> None:
        clock = self.clock
        systemd.ready()
        clock.start()
        self._first_s = clock.tick_s
        while not stop.is_set() and clock.tick_s - self._first_s < duration_s:
            await clock.wait(stop)
            self._lateness_s = max(self._lateness_s, clock.lateness_s())
            await self._send(self.tick(clock.tick_s))
            if clock.fast:
                await self._keeper.keep_up()
            else:
                self._keeper.ticked()
            systemd.watchdog()
            if (clock.tick_s - self._first_s) % HEALTH_EVERY_S == 1:
                health, self._lateness_s = self.health(), 0.0
                for output in self.outputs:
                    output.publish_health(health)

    async def _send(self, messages: list[Message]) -> None:
        for output in self.outputs:
            if self.clock.fast:
                await output.wait_for_room()
            output.put(messages)

    def _lane(self, athlete: str) -> Lane:
        if athlete not in self.lanes:
            raise UserError(f"there is no athlete {athlete!r}")
        return self.lanes[athlete]

    def _lend(self, address: str, lane: Lane | None) -> None:
        if before := self._owners.pop(address, None):
            before.remove(address)
            del self._ridden_s[address]
        if lane:
            lane.add(self._shared[address])
            self._owners[address], self._ridden_s[address] = lane, self.clock.tick_s
