import contextlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.mosquitto import Mosquitto, Subscriber, wait
from tests.support import COMMAND, cli, lines, of_kind

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="signals and terminals of Unix")


def start(*arguments):
    command = [*COMMAND, "demo", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_demo_says_how_to_subscribe_and_ends_cleanly(number, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with start("--jsonl", "--only", "summary", "--speed", 5) as demo:
        hint = next(line for line in demo.stderr if "mosquitto_sub" in line)
        with Subscriber(int(re.search(r"-p (\d+)", hint)[1]), "stream-engine/#") as heard:
            wait(lambda: heard.of("state"), 240)
            demo.send_signal(number)
            printed, log = demo.communicate()
            wait(lambda: heard.of("summary"))
    assert (demo.returncode, "Traceback" in log) == (0, False)
    assert of_kind(lines(printed), "summary") == heard.of("summary")
    assert not list(tmp_path.iterdir())


def test_a_broker_that_dies_in_mid_run_stalls_nothing_and_misses_no_event(tmp_path, tool):
    with (
        Mosquitto(tmp_path, tool("mosquitto")) as broker,
        start("--jsonl", "--speed", 100, "--broker", broker.url) as demo,
    ):

        def read_to(t_s):
            while (message := lines(demo.stdout.readline())[0])["t_s"] < t_s:
                yield message

        list(read_to(20))
        broker.kill()
        list(read_to(30))
        during = list(read_to(300))
        demo.send_signal(signal.SIGSTOP)  # so that the subscriber is there first
        broker.start()
        with broker.subscriber() as heard:
            demo.send_signal(signal.SIGCONT)
            demo.terminate()
            _, log = demo.communicate()
            wait(lambda: heard.of("summary"))
    assert len(of_kind(during, "state")) >= 268
    assert "is down" in log
    for kind in ("bout", "anomaly"):
        assert of_kind(during, kind)
        assert all(message in heard.of(kind) for message in of_kind(during, kind))


def test_a_plan_needs_no_config():
    plan = min(Path(__file__).parents[2].glob("config/plans/*.yaml"))
    done = cli(
        "demo", "--plan", plan, "--speed", "inf", "--duration", 30, "--jsonl", "--athletes", 2
    )
    steps = of_kind(lines(done.stdout), "step")
    assert {step["athlete"] for step in steps} == {"demo-1", "demo-2"}


def test_the_terminal_view_shows_the_ride():
    import pty

    shown = bytearray()
    primary, secondary = pty.openpty()
    command = [*COMMAND, "demo", "--speed", "inf", "--duration", "200"]
    with subprocess.Popen(command, stdout=secondary), os.fdopen(primary, "rb", 0) as screen:
        os.close(secondary)
        with contextlib.suppress(OSError):
            while chunk := screen.read(4096):
                shown += chunk
    assert re.search(r"Heart rate.*\d+ bpm", shown.decode())
    assert "an early beat" in shown.decode()
