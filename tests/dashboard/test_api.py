"""The server, over HTTP."""

import contextlib
import signal
import socket
import subprocess
import sys
import time

import httpx
import pytest

from stream_engine.cli.live import open_dashboard
from stream_engine.coaching import plans
from stream_engine.dashboard import library
from stream_engine.messages.coaching import Command
from stream_engine.pipeline.demo import simulate
from stream_engine.settings.dashboard import DashboardSettings
from tests.dashboard.gym import PLAN, Gym
from tests.support import COMMAND, cli

ELSEWHERE = {"Host": "gateway.test"}
RELEASE = {"command": {"action": "release"}}


@contextlib.contextmanager
def serving(**options):
    with (
        Gym(**options) as gym,
        httpx.Client(base_url=f"{gym.url}/api", trust_env=False, timeout=60) as client,
    ):
        yield gym, client


def test_by_default_it_answers_its_own_page_on_its_own_machine():
    strangers = [
        ELSEWHERE,
        {"Host": "localhost.example"},
        {"X-Forwarded-For": "192.0.2.1"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ]
    with serving() as (gym, client):
        for headers in strangers:
            assert client.get("wall", headers=headers).status_code == 403, headers
            assert client.post("sensors", json=RELEASE, headers=headers).status_code == 403
        assert not gym.live.released
        assert client.post("sensors", json=RELEASE, headers={"Origin": gym.url}).is_success
        assert gym.live.released
        assert "frame-ancestors 'none'" in client.get(gym.url).headers["content-security-policy"]


def test_the_token_is_private_and_outlasts_a_restart(tmp_path):
    settings = DashboardSettings(network=True)
    with serving(folder=tmp_path, settings=settings) as (_, client):
        token = client.get("pairing.txt").text.split("token=")[1].strip()
        for path in ("roster", "wall", "riders/demo-1", "sensors", "plans", "pairing"):
            assert client.get(path, headers=ELSEWHERE).status_code == 401
        wrong = ELSEWHERE | {"Authorization": "Bearer ü".encode()}
        assert client.get("wall", headers=wrong).status_code == 401
    with serving(folder=tmp_path, settings=settings) as (_, client):
        paired = ELSEWHERE | {"Authorization": f"Bearer {token}"}
        cookie = client.get("roster", headers=paired).headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=strict" in cookie
        assert client.get("pairing", headers=paired).status_code == 403
        assert client.get("wall", headers=paired | {"Origin": "http://a.test"}).status_code == 403
    if sys.platform != "win32":
        assert (tmp_path / "_dashboard/token.json").stat().st_mode & 0o777 == 0o600
        assert (tmp_path / "_dashboard").stat().st_mode & 0o777 == 0o700


def test_behind_a_proxy_even_loopback_needs_the_token():
    with serving(settings=DashboardSettings(url="https://gateway.test")) as (gym, client):
        assert client.get("wall").status_code == 401
        headers = {"Authorization": f"Bearer {gym.dashboard.pairing.token}"}
        headers["Origin"] = "https://gateway.test"
        assert client.post("sensors", json=RELEASE, headers=headers).is_success


def test_plans_are_kept_once_until_deleted(tmp_path, monkeypatch, caplog):
    with serving(folder=tmp_path) as (_, client):
        keys = {client.post(f"plans?name={n}.yaml", content=PLAN).json()["key"] for n in "ab"}
    (tmp_path / "_dashboard/plans/damaged.json").write_bytes(b'{"version": 2}')
    with serving(folder=tmp_path) as (_, client):
        (plan,) = client.get("plans").json()["plans"]
        assert ({plan["key"]}, plan["name"], plan["duration_s"]) == (keys, "Short", 300)
        monkeypatch.setattr(library, "MAX_PLANS", 1)
        other = client.post("plans?name=c.yaml", content=PLAN.replace(b"Short", b"Other"))
        assert "delete one first" in other.text
        assert client.delete(f"plans/{plan['key']}").is_success
        assert client.get("plans").json()["plans"] == []
    assert caplog.text.count("damaged.json cannot be read") == 1


def test_bad_requests_get_one_line():
    with serving() as (_, client):
        for status, words, answer in [
            (400, "must end in", client.post("plans?name=a.txt", content=PLAN)),
            (413, "2 MB", client.post("plans?name=a.zwo", content=b" " * 2_000_001)),
            (400, "no longer here", client.post("plans/x/start", json={"athletes": ["demo-1"]})),
            (400, "no athlete", client.post("plans/x/start", json={"athletes": ["nobody"]})),
            (400, "no longer here", client.delete("plans/x")),
            (400, "action", client.post("coach", json={"command": {"action": "fly"}})),
            (400, "", client.post("coach", content=b'{"athlete": "\xff"}')),
            (400, "shared_sensors", client.post("sensors", json=take("demo-1", "x"))),
            (400, "tick", client.get("wall?tick=soon")),
            (404, "no such athlete", client.get("riders/nobody")),
            (404, "no such finished", client.get("riders/demo-1/sessions/x")),
        ]:
            assert (answer.status_code, "\n" in answer.text) == (status, False)
            assert words in answer.text


def take(athlete, sensor):
    return {"athlete": athlete, "command": {"action": "take", "sensor": sensor}}


def test_after_a_crash_the_page_has_the_whole_ride_and_its_plan(tmp_path):
    with pytest.raises(ZeroDivisionError), serving(folder=tmp_path) as (first, client):
        first.live.command("demo-1", Command("start", plans.parse("plan.yaml", PLAN)))
        first.ride(100)
        while not list(tmp_path.glob("*/recordings/*.rec")):
            first.ride(1)
        assert client.get("riders/demo-1/sessions").json() == {"sessions": []}  # not finished
        first.clock.fast = True  # so that the next tick is on disk before the one after
        first.ride(1)
        first.put = lambda _: 1 / 0
        first.ride(1)
    second = Gym(folder=tmp_path, rig=first.rig)
    second.clock.boot = first.clock.boot
    second.clock.tick_s = second.clock.until_s = first.clock.tick_s
    with second, httpx.Client(base_url=second.url, trust_env=False, timeout=60) as client:
        second.ride(5)
        last_s = int(second.of("state")[-1].t_s)
        while not (frame := client.get("api/riders/demo-1").json())["profile"]:
            time.sleep(0.05)
    assert [row[0] for row in frame["trace"]] == list(range(last_s + 1))
    assert (len(frame["profile"]), frame["plan"]["paused"]) == (3, True)


@pytest.mark.skipif(sys.platform == "win32", reason="signals of Unix")
def test_the_demo_serves_beside_a_taken_port_and_ends_cleanly_with_a_page_open():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        command = [*COMMAND, "demo", "--port", str(port)]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as demo:
            try:
                said = next(line for line in demo.stderr if line.startswith("Dashboard"))
                with httpx.Client(base_url=said.split()[1], trust_env=False, timeout=60) as client:
                    assert "<title>stream-engine" in client.get("/").text
                    demo.send_signal(signal.SIGINT)
                    log = demo.communicate()[1]
            finally:
                demo.kill()
    assert f"port {port} is taken" in said
    assert (demo.returncode, log) == (0, "")


def test_it_can_be_turned_off():
    assert "Dashboard" not in cli("demo", "--no-dashboard", "--speed=inf", "--duration=1").stderr


@pytest.mark.parametrize("is_terminal", [True, False])
def test_the_token_goes_to_a_terminal_and_never_to_a_log(is_terminal, monkeypatch, capsys, caplog):
    caplog.set_level("INFO")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    settings = DashboardSettings(port=0, url="https://gateway.test")
    with open_dashboard(simulate(), settings) as dashboard:
        assert (dashboard.pairing.token in capsys.readouterr().err) == is_terminal
        assert dashboard.url in caplog.text
        assert dashboard.pairing.token not in caplog.text
