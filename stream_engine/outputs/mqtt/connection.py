"""One connection to the broker: aiomqtt's client, with a way to publish that awaits nothing.

aiomqtt's `publish` costs a future, a timer and a system call for each message. This subclass
takes a tick's states as one buffer of ready-made packets, and reports acknowledgements by
callback. All that reaches into aiomqtt or paho is in this file.
"""

import asyncio
import contextlib
import functools
import logging
import socket
import ssl
import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

import aiomqtt
from aiomqtt.exceptions import MqttConnectError
from paho.mqtt.subscribeoptions import SubscribeOptions

from stream_drivers.errors import UserError
from stream_engine.settings.broker import BrokerSettings

T = TypeVar("T")

ANSWER_S = 5.0  # a broker that takes longer to answer is slow
KEEPALIVE_S = 30
WINDOW = 20  # messages awaiting acknowledgement; the most that Mosquitto grants by default

_quiet = logging.Logger("mqtt", logging.CRITICAL)  # the publisher says what is wrong, once


class Connection(aiomqtt.Client):
    """Used once: `open`, then `close`, even if `open` failed."""

    def __init__(
        self,
        settings: BrokerSettings,
        tls: ssl.SSLContext | None,
        client_id: str,
        will: aiomqtt.Will | None = None,
    ) -> None:
        username, password = settings.credentials()
        versions = aiomqtt.ProtocolVersion
        super().__init__(
            settings.host,
            settings.port,
            username=username,
            password=password,
            identifier=client_id,
            will=will,
            tls_context=tls,
            # Only MQTT 5 can tell a subscriber that a fresh message was published as retained.
            protocol=versions.V5 if settings.commands else versions.V311,
            keepalive=KEEPALIVE_S,
            max_inflight_messages=0,
            max_queued_incoming_messages=1000,
            socket_options=[
                (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1),
                # Left to itself, the system queues megabytes of states that cannot be dropped.
                (socket.SOL_SOCKET, socket.SO_SNDBUF, 256 << 10),
            ],
            logger=_quiet,
        )
        for future in (self._connected, self._disconnected):
            future.add_done_callback(lambda done: done.exception())  # or asyncio would log it
        self.on_progress: Callable[[], None] = lambda: None  # something has left, or been confirmed
        self._options = SubscribeOptions(qos=1, retainAsPublished=True) if settings.commands else 1
        self._unconfirmed: dict[int, Callable[[bool], None] | None] = {}
        self._dialling = self._closed = self._watching = False

    async def open(self) -> None:
        self._dialling = True  # on another thread, which cannot be cancelled
        await self.__aenter__()
        if not self._client.socket():  # aiomqtt forgets a disconnection that follows at once
            raise aiomqtt.MqttError

    async def listen(self, topics: list[str]) -> None:
        await self.subscribe([(topic, self._options) for topic in topics])  # type: ignore[arg-type]

    @property
    def writing(self) -> bool:
        """Whether bytes wait for the socket."""
        return self._client.want_write()

    @property
    def unconfirmed(self) -> int:
        return len(self._unconfirmed)

    def write(self, packets: bytes) -> None:
        """Send QoS 0 packets that were put together with `topic_field` and `fixed_header`."""
        self._client._packet_queue(0, packets, mid=0, qos=0)

    def send(
        self, topic: str, payload: bytes, retain: bool, then: Callable[[bool], None] | None = None
    ) -> None:
        """Publish at QoS 1. `then` is told whether the broker took the message."""
        self._unconfirmed[self._client.publish(topic, payload, 1, retain).mid] = then

    async def close(self, last_word: aiomqtt.Will | None = None) -> None:
        """Leave politely if the broker lets us do so within a second, and leave in any case."""
        self.on_progress = lambda: None
        try:
            with contextlib.suppress(aiomqtt.MqttError, TimeoutError):
                async with asyncio.timeout(1):
                    if self._client.is_connected() and self._client.socket():
                        if last_word:
                            await self.publish(
                                last_word.topic, last_word.payload, 1, last_word.retain
                            )
                        await self.__aexit__(None, None, None)
        finally:
            self._abort()

    def _abort(self) -> None:
        self._closed = True
        if self._dialling:
            return  # `_dialled` comes back here
        self._client._sock_close()

    def _dialled(self) -> None:
        self._dialling = False
        if self._closed:
            self._abort()

    # What follows overrides aiomqtt.

    def _client_connect(self) -> None:
        try:
            super()._client_connect()
        except OSError as error:
            traceback.clear_frames(error.__traceback__)  # they hold a failed TLS socket open
            raise
        finally:
            self._loop.call_soon_threadsafe(self._dialled)

    async def _wait_for(self, fut: Awaitable[T], timeout: float | None) -> T:
        async with asyncio.timeout(ANSWER_S):  # unlike `wait_for`, it never swallows a cancel
            return await asyncio.shield(fut) if asyncio.isfuture(fut) else await fut

    def _on_disconnect(self, *details: Any, **named: Any) -> None:
        if not self._connected.done():  # aiomqtt would wait for its time-out
            self._connected.set_exception(HungUp())
        super()._on_disconnect(*details, **named)

    def _on_publish(
        self, client: Any, userdata: Any, mid: int, reason_code: Any, properties: Any
    ) -> None:
        super()._on_publish(client, userdata, mid, reason_code, properties)
        if then := self._unconfirmed.pop(mid, None):
            then(not reason_code.is_failure)
        self.on_progress()

    def _on_socket_register_write(self, client: Any, userdata: Any, sock: Any) -> None:
        # aiomqtt asks the selector first, and does so even if the socket has closed meanwhile.
        def write() -> None:
            client.loop_write()
            if client.want_write() and sock.fileno() >= 0:
                self._loop.add_writer(sock.fileno(), client.loop_write)
                self._watching = True

        (self._loop.call_soon_threadsafe if self._dialling else self._loop.call_soon)(write)

    def _on_socket_unregister_write(self, client: Any, userdata: Any, sock: Any) -> None:
        if self._watching:
            self._loop.remove_writer(sock.fileno())
            self._watching = False
        self.on_progress()


class HungUp(aiomqtt.MqttError):
    """The broker closed the connection without answering."""


def topic_field(topic: str, settings: BrokerSettings) -> bytes:
    """What stands between the fixed header and the payload of a QoS 0 PUBLISH."""
    name = topic.encode()
    no_properties = b"\0" if settings.commands else b""  # MQTT 5
    return len(name).to_bytes(2, "big") + name + no_properties


@functools.lru_cache(maxsize=4096)
def fixed_header(length: int) -> bytes:
    """The start of an unretained QoS 0 PUBLISH, which `length` more bytes follow."""
    header = bytearray(b"\x30")
    while length > 127:
        length, low = divmod(length, 128)
        header.append(low | 128)
    return bytes([*header, length])


def tls_context(settings: BrokerSettings) -> ssl.SSLContext | None:
    """A context that verifies the broker's certificate and name, if the URL asks for TLS."""
    if not settings.tls:
        return None
    authority, cert, key = (
        Path(name).expanduser() if name else None
        for name in (settings.ca_file, settings.cert_file, settings.key_file)
    )
    reading = f"`ca_file` {authority}"
    try:
        context = ssl.create_default_context(cafile=authority)
        if cert:
            reading = f"`cert_file` {cert} with its key"
            context.load_cert_chain(cert, key, password="")  # never prompt
    except OSError as error:
        cause = "not unencrypted PEM" if isinstance(error, ssl.SSLError) else error.strerror
        raise UserError(f"Cannot read {reading}: {cause}") from None
    return context


def diagnose(error: Exception) -> tuple[str, str]:
    """What is wrong with the broker, and what to do or the detail."""
    cause = error.__context__  # aiomqtt keeps only the text of an OSError
    if isinstance(error, MqttConnectError):
        return "is refusing us", f"{error.rc}; check the user name, password and access rules"
    if isinstance(error, HungUp):
        return "is refusing us", "it hung up; check the port, mqtt:// or mqtts://, and `cert_file`"
    if isinstance(cause, ssl.SSLCertVerificationError):
        detail = cause.verify_message.rstrip(".")
        return "fails TLS", f"{detail}; check `ca_file`, the host name and this machine's clock"
    if isinstance(cause, ssl.SSLError | ConnectionResetError):
        return "fails TLS", "no handshake; check the port, and mqtt:// against mqtts://"
    if isinstance(error, TimeoutError):
        return "is slow", f"no answer in {ANSWER_S:g} s"
    if isinstance(cause, OSError):
        return "is down", cause.strerror or str(cause)
    return "is down", "the connection was lost"
