"""Publishing alone: typed states to a real Mosquitto, beside paho and aiomqtt.

All three encode with msgspec and set TCP_NODELAY, and the broker confirms the end of each run.
The times are this process's CPU.
"""

import asyncio
import socket
import sys
import tempfile
import time

import aiomqtt
import msgspec
import numpy as np
import paho.mqtt.client as paho

from benchmarks.common import Row, show
from stream_engine.messages import Anomaly, State
from stream_engine.outputs.mqtt import Publisher
from stream_engine.settings.broker import BrokerSettings
from tests.mosquitto import Mosquitto

NO_DELAY = (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
END = Anomaly(athlete="end", beat_s=0.0, type="pause", rr_ms=None, score=0.0)
encode = msgspec.json.Encoder().encode


def states(athletes):
    """One tick, with a value in every plain field."""
    numbers = State.__struct_fields__[5 : State.__struct_fields__.index("beats_s")]
    values = np.random.default_rng(0).uniform(0, 200, (athletes, len(numbers))).round(2).tolist()
    return [
        State(f"athlete-{n}", **dict(zip(numbers, row, strict=True)), rr_ms=[451.2, 449.2])
        for n, row in enumerate(values)
    ]


async def ours(broker, tick, ticks):
    publisher = Publisher(BrokerSettings(broker.url))
    task = asyncio.create_task(publisher.run())
    await publisher.wait_for_room()
    start = time.process_time()
    for _ in range(ticks):
        publisher.put(tick)
        await publisher.drain()  # as live, ticks never share a write
    publisher.put([END])
    await publisher.drain()
    spent = time.process_time() - start
    assert publisher.undelivered == 0
    task.cancel()
    await asyncio.wait([task])
    return spent


async def with_aiomqtt(broker, tick, ticks):
    async with aiomqtt.Client("127.0.0.1", broker.port, socket_options=[NO_DELAY]) as client:
        start = time.process_time()
        for _ in range(ticks):
            for state in tick:
                await client.publish(f"stream-engine/{state.athlete}/state", encode(state))
        await client.publish("end", qos=1)
        return time.process_time() - start


async def with_paho(broker, tick, ticks):
    """At its cheapest: no thread and no callback, so each publish writes at once."""
    client = paho.Client(paho.CallbackAPIVersion.VERSION2)
    client.connect("127.0.0.1", broker.port)
    client.socket().setsockopt(*NO_DELAY)
    start = time.process_time()
    for _ in range(ticks):
        for state in tick:
            client.publish(f"stream-engine/{state.athlete}/state", encode(state))
    end = client.publish("end", qos=1)
    while not end.is_published():
        client.loop()
    spent = time.process_time() - start
    client.disconnect()
    return spent


def rows(short):
    with tempfile.TemporaryDirectory() as folder, Mosquitto(folder) as broker:
        for athletes in (1, 30, 3000):
            tick, ticks = states(athletes), min(300, (3000 if short else 15000) // athletes)
            ours_s, paho_s, aiomqtt_s = (
                min(asyncio.run(way(broker, tick, ticks)) for _ in range(1 if short else 3)) / ticks
                for way in (ours, with_paho, with_aiomqtt)
            )
            size = f"a tick of {athletes}"
            yield Row("publishing states", size, "aiomqtt", ours_s, aiomqtt_s, 2)
            yield Row("publishing states", size, "paho, blocking", ours_s, paho_s)


if __name__ == "__main__":
    show(rows("--short" in sys.argv))
