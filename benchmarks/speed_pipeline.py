"""The live pipeline, from packet to Mosquitto, beside the plain stack and publishing alone."""

import asyncio
import json
import math
import tempfile
import time

import aiomqtt
import msgspec

import stream_engine
from benchmarks.canned import CannedRig
from benchmarks.common import Row, show
from benchmarks.plain import Plain
from stream_drivers.gatt import uuids
from stream_drivers.rig import Packet
from stream_drivers.simulated import ride
from stream_engine.outputs.mqtt import Publisher
from stream_engine.pipeline.clock import SimulatedClock
from stream_engine.pipeline.demo import config_for
from stream_engine.pipeline.live import Live
from stream_engine.settings.broker import BrokerSettings
from tests.mosquitto import Mosquitto


async def ours(rig, broker):
    live = Live(config_for(rig), rig, SimulatedClock(math.inf), None)
    live.outputs.append(publisher := Publisher(BrokerSettings(broker.url)))
    with live.ready():
        began_s = time.process_time()
        await live.run(asyncio.Event(), len(rig.seconds))
    assert not publisher.undelivered
    return time.process_time() - began_s


async def plain(rig, broker):
    stacks = [Plain() for _ in rig.athletes]
    owner = {address: n for n, athlete in enumerate(rig.athletes) for address in athlete.addresses}
    began_s = time.process_time()
    async with aiomqtt.Client("127.0.0.1", broker.port) as client:
        for t_s, events in enumerate(rig.seconds):
            latest = [[None, None, []] for _ in stacks]
            for packet in (event for event in events if isinstance(event, Packet)):
                values, data = latest[owner[packet.sensor]], packet.data
                if packet.characteristic == uuids.HEART_RATE:
                    values[0] = data[1]
                    values[2] += [rr / 1.024 for rr in memoryview(data[2:]).cast("H")]
                elif packet.characteristic == uuids.CYCLING_POWER:
                    values[1] = int.from_bytes(data[2:4], "little")
            for number, stack in enumerate(stacks):
                state, others = stack.second(t_s, *latest[number])
                for message in (state, *others):
                    await client.publish(f"plain/{number}/{message['kind']}", json.dumps(message))
    return time.process_time() - began_s


async def publishing_alone(rig, broker):
    *_, state = stream_engine.Session(kinds=["state"]).play(ride(0, 300))
    payload, began_s = msgspec.json.encode(state), time.process_time()
    async with aiomqtt.Client("127.0.0.1", broker.port) as client:
        for _ in rig.seconds:
            for number in range(len(rig.athletes)):
                await client.publish(f"alone/{number}/state", payload)
    return time.process_time() - began_s


def rows(short):
    with tempfile.TemporaryDirectory() as folder, Mosquitto(folder) as broker:
        for athletes, duration_s in [(3, 300)] if short else [(1, 1800), (30, 900)]:
            rig = CannedRig(athletes, duration_s)
            ours_s, plain_s, alone_s = (
                min(asyncio.run(job(rig, broker)) for _ in range(2)) / athletes / duration_s
                for job in (ours, plain, publishing_alone)
            )
            path, size = "live, packet to Mosquitto, an athlete-second", f"{athletes} at once"
            yield Row(path, size, "plain stack", ours_s, plain_s, 2)
            yield Row(path, size, "aiomqtt publishing alone", ours_s, alone_s, 0.67)


if __name__ == "__main__":
    show(rows(short=False))
