"""Athletes in real time to Mosquitto, each gateway a process: load, missed ticks and latency.

python -m benchmarks.crowd --athletes 3000 [--gateways 2] [--record] [--seconds 60]
"""

import argparse
import asyncio
import gc
import json
import multiprocessing
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.canned import CannedRig
from stream_engine.outputs.mqtt import Publisher
from stream_engine.pipeline.clock import SimulatedClock
from stream_engine.pipeline.demo import config_for
from stream_engine.pipeline.live import Live
from stream_engine.settings.broker import BrokerSettings
from tests.mosquitto import Mosquitto, Subscriber

SETTLE_S = 15  # in which the sessions begin, and which the load and the latency leave out


async def gateway(number, broker_port, athletes, seconds, data_dir):
    rig, clock, prefix = CannedRig(athletes, seconds), SimulatedClock(), f"gateway-{number}"
    live = Live(config_for(rig), rig, clock, data_dir and data_dir / prefix)
    publisher = Publisher(BrokerSettings(f"mqtt://127.0.0.1:{broker_port}", prefix))
    live.outputs.append(publisher)
    due_s, cpu_s, latencies_s, drain = {}, {}, [], rig.drain

    def timed_drain(now_s):
        due_s[now_s], cpu_s[now_s] = time.monotonic() - clock.lateness_s(), time.process_time()
        return drain(now_s)

    def heard(_, __, message):
        tick_s = round(json.loads(message.payload)["time_unix_s"] - clock.unix_offset_s())
        if tick_s > SETTLE_S:
            latencies_s.append(time.monotonic() - due_s[tick_s])

    rig.drain = timed_drain
    # The last athlete's state is the last of each tick to reach the broker.
    with live.ready(), Subscriber(broker_port, f"{prefix}/demo-{athletes}/state") as subscriber:
        subscriber.client.on_message = heard
        gc.freeze()
        await live.run(asyncio.Event(), seconds)
    load = (cpu_s[seconds] - cpu_s[SETTLE_S]) / (seconds - SETTLE_S)
    return (
        f"gateway {number}: {athletes} athletes, {load:.1%} of a core, "
        f"{clock.missed} ticks missed, {publisher.undelivered} messages undelivered, "
        f"99th percentile from tick to subscriber {1000 * np.quantile(latencies_s, 0.99):.1f} ms"
    )


def run(*arguments):
    return asyncio.run(gateway(*arguments))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--athletes", type=int, default=30, help="on each gateway")
    parser.add_argument("--gateways", type=int, default=1)
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--record", action="store_true")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Mosquitto(folder) as broker:
        terms = broker.port, asked.athletes, asked.seconds, Path(folder) if asked.record else None
        with multiprocessing.get_context("spawn").Pool(asked.gateways) as pool:
            print(*pool.starmap(run, [(n, *terms) for n in range(1, asked.gateways + 1)]), sep="\n")
        broker_s = sum(psutil.Process(broker.process.pid).cpu_times()[:2])
        print(f"Mosquitto: {broker_s / asked.seconds:.1%} of a core")
