"""The MQTT output: queues what the tick hands it, and keeps a connection to send it on."""

import asyncio
import contextlib
import logging
import random
import secrets
import time
from collections.abc import Callable, Coroutine, Mapping, Sequence
from pathlib import Path

import aiomqtt
import msgspec

from stream_engine.messages import Message
from stream_engine.messages.health import Delivery, Health
from stream_engine.outputs.base import Output
from stream_engine.outputs.mqtt import home_assistant
from stream_engine.outputs.mqtt.backlog import Backlog
from stream_engine.outputs.mqtt.commands import Commands
from stream_engine.outputs.mqtt.connection import ANSWER_S, Connection, diagnose, tls_context
from stream_engine.outputs.mqtt.journal import Journal
from stream_engine.outputs.mqtt.outbox import Outbox
from stream_engine.settings.broker import BrokerSettings

log = logging.getLogger(__name__)

FIRST_RETRY_S, LONGEST_RETRY_S = 0.25, 10.0
STEADY_S = 5.0  # trouble is over after this long without any


class Publisher(Output):
    """Publishes each message on `<prefix>/<athlete>/<kind>`, in the order given.

    `athletes` maps IDs to display names, for Home Assistant and the command topics. With
    `outbox`, a private folder, what the broker has not confirmed outlasts the process.
    """

    def __init__(
        self,
        settings: BrokerSettings,
        *,
        athletes: Mapping[str, str | None] = {},
        outbox: Path | None = None,
        on_command: Callable[[str, bytes], None] | None = None,
    ) -> None:
        self.settings = settings
        self._tls = tls_context(settings)
        self._journal = Journal(outbox) if outbox else None

        own_id = settings.client_id or (self._journal.client_id if self._journal else None)
        self.client_id = own_id or f"se-{secrets.token_hex(8)}"
        self.status_topic = settings.gateway_topic(self.client_id, "status")
        self.health_topic = settings.gateway_topic(self.client_id, "health")
        announce = bool(outbox) if settings.home_assistant is None else settings.home_assistant
        self._announced = athletes if announce else {}
        self._backlog = Backlog(
            settings,
            self._journal.outbox if self._journal else Outbox(),
            retain_notices=bool(own_id or self._announced),  # a one-off name leaves nothing behind
        )
        self._commands = None
        if on_command and settings.commands:
            self._commands = Commands(settings.prefix, athletes, on_command)

        self._connection: Connection | None = None
        self._connections = self._failures = 0
        self._changed = asyncio.Event()
        self._hurry = asyncio.Event()  # cuts the back-off short
        self._retry_s = FIRST_RETRY_S
        self._progress_s = 0.0
        self._told: set[str] = set()

    @property
    def connected(self) -> bool:
        return self._connection is not None

    @property
    def undelivered(self) -> int:
        """Messages dropped or still queued. Of these, `kept` are sent at the next start."""
        states, outbox = self._backlog.states, self._backlog.outbox
        return states.queued + states.dropped + len(outbox) + outbox.dropped

    @property
    def kept(self) -> int:
        return len(self._backlog.outbox) if self._journal and not self._journal.trouble else 0

    @property
    def delivery(self) -> Delivery:
        return Delivery(
            states_queued=self._backlog.states.queued,
            states_dropped=self._backlog.states.dropped,
            events_queued=len(self._backlog.outbox),
            events_dropped=self._backlog.outbox.dropped,
            reconnections=max(self._connections - 1, 0),
            outbox_trouble=self._journal.trouble if self._journal else None,
        )

    def put(self, messages: Sequence[Message]) -> None:
        self._backlog.add(messages)
        self._changed.set()

    def publish_health(self, health: Health) -> None:
        """Send the gateway's health, with the publisher's own figures added."""
        full = msgspec.structs.replace(health, delivery=self.delivery)
        self._backlog.notices[self.health_topic] = msgspec.json.encode(full)
        self._changed.set()

    async def save(self) -> None:
        """Return once the outbox on disk holds all that is owed. It also saves by itself."""
        if self._journal:
            await self._journal.save()

    async def wait_for_room(self) -> None:
        await asyncio.sleep(0)  # even with the broker away, give the reconnection its turn
        await self._until(lambda: self._connections + self._failures > 0)
        await self._until(lambda: not (self.connected and self._backlog.unsent))

    async def drain(self) -> None:
        """With the broker away, an outbox on disk ends the wait after one more attempt."""
        failures = self._failures
        self._retry_s = FIRST_RETRY_S
        self._hurry.set()
        await self._until(lambda: self._delivered or (self._failures > failures and self.kept > 0))

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            if self._journal:
                tasks.create_task(self._journal.run())
            while True:
                await self._connect_and_serve()
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(self._retry_s * random.uniform(0.5, 1)):
                        await self._hurry.wait()
                self._hurry.clear()
                self._retry_s = min(2 * self._retry_s, LONGEST_RETRY_S)

    async def _connect_and_serve(self) -> None:
        offline = aiomqtt.Will(self.status_topic, b"offline", 1, self._backlog.retain_notices)
        connection = Connection(self.settings, self._tls, self.client_id, offline)
        try:
            await connection.open()
            self._connection = connection
            self._connections += 1
            self._backlog.notices[self.status_topic] = b"online"
            self._announce()
            self._backlog.states.drop_old()
            connection.on_progress = self._on_progress
            self._on_progress()
            await _together(
                self._receive(connection), self._send(connection), self._watch(connection)
            )
        except (aiomqtt.MqttError, TimeoutError) as error:
            self._failures += 1
            self._report(*diagnose(error))
        finally:
            self._connection = None
            try:
                await connection.close(offline)
            finally:
                self._backlog.outbox.rewind()
                self._changed.set()

    async def _send(self, connection: Connection) -> None:
        while True:
            self._backlog.send_some(connection)
            self._changed.clear()
            await self._changed.wait()

    async def _receive(self, connection: Connection) -> None:
        """Ends, with an error, when the connection does."""
        birth_topic = f"{self.settings.discovery_prefix}/status"
        topics = [birth_topic] if self._announced else []
        topics += self._commands.topics if self._commands else ()
        if topics:
            await connection.listen(topics)
        async for message in connection.messages:
            if message.topic.value == birth_topic and message.payload == b"online":
                self._announce()
            elif self._commands:
                self._commands.take(message)

    async def _watch(self, connection: Connection) -> None:
        """Says when the broker falls behind, and when all is well again."""
        states = self._backlog.states
        troubled_s, dropped = time.monotonic(), states.dropped
        while True:
            await asyncio.sleep(1)
            now_s = time.monotonic()
            if not (connection.writing or connection.unconfirmed):
                self._progress_s = now_s
            if now_s - self._progress_s > ANSWER_S or states.dropped > dropped:
                troubled_s, dropped = now_s, states.dropped
                self._report("is slow", "it takes messages more slowly than they come")
            elif self._told and now_s - troubled_s > STEADY_S:
                self._told.clear()
                self._retry_s = FIRST_RETRY_S
                log.info("The broker at %s is well again.", self.settings.address)

    def _report(self, trouble: str, detail: str) -> None:
        if trouble not in self._told:
            self._told.add(trouble)
            log.warning("The broker at %s %s: %s.", self.settings.address, trouble, detail)

    def _announce(self) -> None:
        self._backlog.notices.update(
            home_assistant.discovery(self.settings, athlete, name, self.status_topic)
            for athlete, name in self._announced.items()
        )
        self._changed.set()

    def _on_progress(self) -> None:
        self._progress_s = time.monotonic()
        self._changed.set()

    @property
    def _delivered(self) -> bool:
        connection, backlog = self._connection, self._backlog
        if connection and (connection.writing or connection.unconfirmed or backlog.notices):
            return False
        return not (backlog.unsent or backlog.outbox)

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._changed.clear()
            await self._changed.wait()


async def _together(*jobs: Coroutine[None, None, None]) -> None:
    """Run the jobs until one fails. `TaskGroup` and `gather` lose a cancel that comes then."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
            task.add_done_callback(lambda ended: ended.cancelled() or ended.exception())  # seen
