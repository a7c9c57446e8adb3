import asyncio
import errno
import os
import subprocess
import sys

import pytest

from stream_drivers.errors import UserError
from stream_engine.outputs.mqtt import journal, outbox
from stream_engine.outputs.mqtt.journal import Journal
from tests.mosquitto import until
from tests.outputs.mqtt.publishing import anomaly, publishing, seqs, state

DOOMED = """
import asyncio, pathlib, sys
from publishing import *

async def main():
    async with publishing(sys.argv[1], outbox=pathlib.Path(sys.argv[2])) as out:
        for n in range(10**6):
            out.put([state(n), anomaly(n)])
            await out.save()
            print(n, flush=True)

asyncio.run(main())
"""


def owed(folder):
    kept = Journal(folder)
    kept._lock.release()
    return [event.payload for event in kept.outbox.unsent]


async def test_events_outlast_an_outage_and_a_kill(broker, heard, tmp_path, request):
    broker.kill()
    command = [sys.executable, "-c", DOOMED, broker.url, tmp_path / "outbox"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=request.path.parent) as process:
        try:
            saved = [int(process.stdout.readline()) for _ in range(50)]
        finally:
            process.kill()
        saved += map(int, process.stdout)
    broker.start()
    async with publishing(broker.url, outbox=tmp_path / "outbox") as out:
        out.put([anomaly(-1)])
        await out.drain()
    await until(lambda: -1 in seqs(heard, "anomaly"))
    assert seqs(heard, "anomaly") in ([*saved, -1], [*saved, len(saved), -1])
    assert owed(tmp_path / "outbox") == []


async def test_a_clean_exit_in_an_outage_keeps_its_events_privately(broker, tmp_path):
    broker.kill()
    names = set()
    for n in range(2):
        async with publishing(broker.url, outbox=tmp_path / "outbox") as out:
            out.put([state(n), anomaly(n)])
            await out.drain()  # does not wait for the broker
        assert (out.kept, out.undelivered) == (n + 1, n + 2)
        names.add(out.client_id)
    assert len(names) == 1 and len(owed(tmp_path / "outbox")) == 2
    assert not any(path.stat().st_mode & 0o077 for path in tmp_path.glob("outbox/**/*"))


async def test_a_full_disk_stops_nothing_and_heals(broker, heard, tmp_path, monkeypatch, caplog):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    async with publishing(broker.url, outbox=tmp_path) as out:
        with monkeypatch.context() as disk:
            disk.setattr(os, "fsync", full)
            for n in range(3):
                out.put([anomaly(n)])
                await out.save()
            await until(lambda: seqs(heard, "anomaly") == [0, 1, 2])
            await out.drain()
            assert out.delivery.outbox_trouble == "No space left on device"
        broker.kill()
        out.put([anomaly(3)])
    assert len(owed(tmp_path)) == 1 and caplog.text.count("No space") == 1


async def test_a_file_cut_at_any_byte_gives_a_start_of_the_events(tmp_path):
    kept = Journal(tmp_path)
    for n in range(3):
        kept.outbox.add("me", "bout", bytes([n]))
        await kept.save()
    kept._lock.release()
    whole, found = (tmp_path / "outbox.log").read_bytes(), set()
    for cut in range(len(whole) + 1):
        (tmp_path / "outbox.log").write_bytes(whole[:cut])
        found.add(b"".join(owed(tmp_path)))
    assert found == {b"", b"\0", b"\0\1", b"\0\1\2"}


async def test_the_file_does_not_grow_with_what_was_delivered(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "SLACK", 10)
    kept = Journal(tmp_path)
    for n in range(60):
        kept.outbox.add("me", "bout", bytes([n]) * 1000)
        await kept.save()
        if n >= 2:
            kept.outbox.confirm(kept.outbox.take(), True)
    await kept.save()
    kept._lock.release()
    assert (tmp_path / "outbox.log").stat().st_size < 15_000
    assert [payload[0] for payload in owed(tmp_path)] == [58, 59]


def test_another_version_is_set_aside(tmp_path, caplog):
    (tmp_path / "outbox.log").write_bytes(b"stream-engine outbox 2\nmore")
    assert owed(tmp_path) == [] and "another version" in caplog.text
    assert (tmp_path / "outbox.unreadable").read_bytes().endswith(b"more")


async def test_one_process_at_a_time(tmp_path):
    task = asyncio.create_task(Journal(tmp_path).run())
    await asyncio.sleep(0)
    with pytest.raises(UserError, match="Another stream-engine"):
        Journal(tmp_path)
    task.cancel()
    await asyncio.wait([task])
    Journal(tmp_path)


def test_a_full_outbox_gives_up_its_oldest_lesser_events(monkeypatch):
    monkeypatch.setattr(outbox, "LIMIT", 100)
    box = outbox.Outbox()
    for n in range(1000):
        box.add("me", "anomaly" if n % 20 else "summary", b"")
    numbers = [event.number for event in box.unsent]
    assert len(box) <= 100 and len(box) + box.dropped == 1000
    assert numbers == sorted({*range(1, 1001, 20), *range(949, 1001)})
