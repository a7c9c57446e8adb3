import asyncio
import gzip
import signal
import subprocess
import sys

import pytest

from stream_drivers.files import Source
from stream_engine.outputs.queue import MessageQueue
from stream_engine.pipeline.replay import Replay
from stream_engine.pipeline.take import Terms
from stream_engine.store.athlete import AthleteStore
from tests.mosquitto import Mosquitto, free_port, wait
from tests.support import COMMAND, cli, complaints, lines, of_kind, write_beats, write_ride


@pytest.fixture
def ride(tmp_path):
    return write_ride(tmp_path / "ride.csv")


def test_files_come_in_order_and_a_bad_one_gets_a_line(tmp_path, ride):
    (zipped := tmp_path / "ride.csv.gz").write_bytes(gzip.compress(ride.read_bytes()))
    (empty := tmp_path / "empty.csv").touch()
    files = [zipped, empty, write_beats(tmp_path / "beats.txt"), ride]
    done = cli("replay", "--jsonl", "--only", "summary", *files, status=1)
    messages = lines(done.stdout)
    assert [m["kind"] for m in messages] == ["session", "summary"] * 3
    assert [m["source"] for m in messages[::2]] == [str(f) for f in files if f != empty]
    assert messages[1]["power_mean_w"] == messages[5]["power_mean_w"] > 0
    assert complaints(done) == [f"{empty}: is empty"]


def test_only_learn_stores_and_a_ride_counts_once(tmp_path, ride):
    data = ("--data-dir", tmp_path / "data")

    def replayed():
        return lines(cli("replay", "--jsonl", *data, ride).stdout)

    before = replayed()
    assert not (tmp_path / "data").exists()
    done = cli("replay", "--learn", *data, ride, ride)
    assert "already learned" in done.stderr
    assert done.stdout.count("bpm") == 2
    after = replayed()
    assert (before[0]["sessions_learned"], after[0]["sessions_learned"]) == (0, 1)
    errors = [
        sum(abs(m["hr_expected_bpm"] - m["hr_bpm"]) for m in of_kind(messages, "state"))
        for messages in (before, after)
    ]
    assert errors[1] < errors[0]


@pytest.mark.skipif(sys.platform == "win32", reason="no such signal")
def test_a_paced_replay_ends_on_a_signal_with_a_summary(ride):
    command = [*COMMAND, "replay", "--jsonl", "--speed", "2", ride]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        last = lines(process.stdout.read())[-1]
    assert (process.returncode, last["kind"]) == (0, "summary")
    assert last["duration_s"] < 100


def test_every_message_reaches_mosquitto_under_the_replay_prefix(tmp_path, ride, tool):
    with Mosquitto(tmp_path, tool("mosquitto")) as broker, broker.subscriber() as heard:
        printed = lines(cli("replay", "--jsonl", "--broker", broker.url, ride).stdout)
        wait(lambda: heard.of("summary"))
        for kind in ("session", "state", "bout", "summary"):
            assert heard.of(kind) == of_kind(printed, kind)
        assert {m.topic.split("/")[0] for m in heard.messages} == {"stream-engine-replay"}


def test_a_replay_that_reaches_no_broker_fails(ride):
    done = cli("replay", "--broker", f"mqtt://127.0.0.1:{free_port()}", ride, status=1)
    assert "did not reach the broker" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_unicode_replays(tmp_path, ride):
    odd = ride.rename(tmp_path / "caf\udce9.csv")
    done = cli("replay", "--jsonl", "--only", "summary", "--speed", "inf", odd)
    assert lines(done.stdout)[0]["source"].endswith("caf?.csv")


@pytest.mark.skipif(sys.platform == "win32", reason="no such signal")
def test_an_interrupted_import_says_so_and_learns_only_whole_files(tmp_path):
    ride = write_ride(tmp_path / "long.csv", duration_s=3000)
    command = [*COMMAND, "replay", "--jsonl", "--learn", "--data-dir", tmp_path, ride]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()  # the rest is more than a pipe holds, so it waits here
        process.send_signal(signal.SIGINT)
        process.stdout.read()
    assert process.returncode == 130
    assert not AthleteStore(tmp_path, "me").sessions()


def test_a_folder_in_use_is_said_once(tmp_path, ride):
    with AthleteStore(tmp_path, "me").writing():
        done = cli("replay", "--learn", "--data-dir", tmp_path, ride, ride, ride, status=1)
    (line,) = complaints(done)
    assert "in use" in line


async def test_a_fault_in_one_file_costs_no_other(tmp_path, ride, monkeypatch, caplog):
    good = Source.read
    monkeypatch.setattr(Source, "read", lambda s, h: 1 / 0 if s.name == "bad" else good(s, h))
    queue = MessageQueue(["summary"])
    queue.close()
    replay = Replay(Terms(kinds=queue.kinds), [queue], tmp_path, asyncio.Event())
    await replay.run([Source("bad", "bad"), Source("good", str(ride))])
    assert (replay.refused, len(await queue.take())) == (1, 1)
    assert "bad: failed in the engine" in caplog.text
