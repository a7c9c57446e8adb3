"""Descriptors, tasks and memory over 1,000 reconnections, on bleak against a fake BlueZ.

python -m benchmarks.reconnections [--short]

The fake runs in a process of its own, so that only the rig is measured. Needs dbus-daemon.
"""

import argparse
import asyncio
import gc
import os
import sys

import psutil

from stream_drivers.readings import Channel
from tests.drivers.bench import running
from tests.drivers.peripherals import Strap

WARM_UP = 20
MOST_GROWTH_MB = 0.5  # in the second half, once the allocator has settled


async def serve():
    """Be the radio: drop the strap's link for each line on stdin."""
    from tests.drivers.fake_bluez import FakeBlueZ

    async with FakeBlueZ() as bluez:
        strap = await bluez.add(Strap(period_s=0.01))
        print(bluez.env["DBUS_SYSTEM_BUS_ADDRESS"], flush=True)
        while await asyncio.to_thread(sys.stdin.readline):
            await bluez.drop(strap)


def usage():
    gc.collect()
    process = psutil.Process()
    resident_mb = round(process.memory_info().rss / 1e6, 2)
    return process.num_fds(), len(asyncio.all_tasks()), len(gc.get_objects()), resident_mb


async def reconnect(bench, radio, strap):
    bench.links.clear()
    bench.receiver.changes.clear()
    radio.stdin.write(b"\n")
    await bench.reaches("connected", strap)
    await bench.reads(Channel.HR_BPM)


async def measure(count):
    pipe, strap, rows = asyncio.subprocess.PIPE, Strap(), []
    radio = await asyncio.create_subprocess_exec(
        sys.executable, "-m", __spec__.name, "--serve", stdin=pipe, stdout=pipe
    )
    try:
        address = (await radio.stdout.readline()).decode().strip()
        assert address, "the fake BlueZ did not start"
        os.environ["DBUS_SYSTEM_BUS_ADDRESS"] = address
        print("| reconnections | descriptors | tasks | Python objects | resident MB |")
        print("| --- | --- | --- | --- | --- |")
        async with running(strap) as bench:
            await bench.reads(Channel.HR_BPM)
            for done in range(1 - WARM_UP, count + 1):
                await reconnect(bench, radio, strap)
                if done >= 0 and done % (count // 4) == 0:
                    rows.append(usage())
                    print("|", " | ".join(map(str, (done, *rows[-1]))), "|", flush=True)
    finally:
        radio.stdin.close()
        await radio.wait()
    first, middle, last = rows[::2]
    return last[0] <= first[0] and last[1] <= first[1] and last[3] - middle[3] < MOST_GROWTH_MB


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        asyncio.run(serve())
    elif not asyncio.run(measure(40 if arguments.short else 1000)):
        sys.exit("something grows with each reconnection")


if __name__ == "__main__":
    main()
