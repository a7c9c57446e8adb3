"""What the publisher's tests share."""

import asyncio
import contextlib

from stream_engine.messages import Anomaly, Opening, State
from stream_engine.outputs.mqtt import Publisher
from stream_engine.settings.broker import BrokerSettings


def state(seq, athlete="me", **fields):
    return State(athlete=athlete, seq=seq, t_s=float(seq), **fields)


def anomaly(seq, athlete="me"):
    return Anomaly(athlete=athlete, seq=seq, beat_s=1.0, type="premature", rr_ms=400.0, score=9.0)


def opening(source="live"):
    return Opening(athlete="me", source=source, sport="cycling")


def seqs(heard, kind):
    """Delivery is at least once, so repeats are left out."""
    return list(dict.fromkeys(message["seq"] for message in heard.of(kind)))


@contextlib.asynccontextmanager
async def publishing(settings, **options):
    settings = BrokerSettings(settings) if isinstance(settings, str) else settings
    publisher = Publisher(settings, **options)
    async with asyncio.TaskGroup() as tasks:
        task = tasks.create_task(publisher.run())
        await publisher.wait_for_room()
        yield publisher
        task.cancel()
