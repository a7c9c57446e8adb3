"""A real Mosquitto on a free loopback port, and a subscriber that collects what it hears.

with Mosquitto(tmp_path, tool("mosquitto")) as broker, broker.subscriber() as heard:
    ...  # publish to broker.url
    heard.wait(lambda: heard.of("summary"))
"""

import asyncio
import getpass
import json
import shutil
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import paho.mqtt.client as paho


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as sock:
        return sock.getsockname()[1]


def wait(condition, timeout_s=60):
    deadline_s = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline_s, "waited in vain"
        time.sleep(0.01)
    return result


async def until(condition, timeout_s=60):
    """As `wait`, for a test whose event loop must go on running."""
    async with asyncio.timeout(timeout_s):
        while not (result := condition()):
            await asyncio.sleep(0.01)
    return result


class Mosquitto:
    """`users` maps names to passwords. With `tls`, clients must trust `ca_file`."""

    def __init__(self, folder, program=None, *, users=None, tls=False, config=""):
        self.folder = Path(folder) / f"mosquitto-{(port := free_port())}"
        self.folder.mkdir(parents=True)
        self.program = program or shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        self.port, self.users, self.process = port, users or {}, None
        self.url = f"{'mqtts' if tls else 'mqtt'}://127.0.0.1:{port}"
        self.ca_file = str(self.folder / "ca.pem") if tls else None
        lines = [
            f"user {getpass.getuser()}",  # as root it would become a user who cannot read `folder`
            f"listener {port} 127.0.0.1",
            f"allow_anonymous {str(not users).lower()}",
            "set_tcp_nodelay true",
            "max_queued_messages 0",  # no limit: a slow subscriber loses nothing
            "max_inflight_messages 0",  # with a limit, QoS 0 overtakes QoS 1 on the way out
            "persistence true",  # keeps a subscriber's session over a restart
            f"persistence_location {self.folder}/",
            *(self._passwords() if users else ()),
            *(self._certificates() if tls else ()),
            config,
        ]
        (self.folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")

    def _passwords(self):
        path = self.folder / "passwords"
        path.write_text("".join(f"{name}:{word}\n" for name, word in self.users.items()))
        path.chmod(0o600)
        subprocess.run(["mosquitto_passwd", "-U", path], check=True)
        return [f"password_file {path}"]

    def _certificates(self):
        import trustme

        self.authority = trustme.CA()
        self.authority.cert_pem.write_to_path(self.ca_file)
        server = self.folder / "server.pem"
        self.authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(server)
        return [f"cafile {self.ca_file}", f"certfile {server}", f"keyfile {server}"]

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def start(self):
        with (self.folder / "log").open("w") as log:
            command = [self.program, "-c", self.folder / "mosquitto.conf"]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        wait(lambda: " running" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        return self

    def kill(self):
        """SIGKILL. Sessions are saved first, so that a `Subscriber` misses nothing afterwards."""
        if self.process.poll() is None:
            saved = self.folder / "mosquitto.db"
            saved.unlink(missing_ok=True)
            self.thaw()
            self.process.send_signal(signal.SIGUSR1)
            wait(saved.exists)
            self.__exit__()

    def restart(self):
        self.kill()
        self.start()

    def freeze(self):
        """Stay connected, but read and answer nothing."""
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def subscriber(self, topic="#"):
        login = next(iter(self.users.items()), None)
        return Subscriber(self.port, topic, login=login, ca_file=self.ca_file)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


class Subscriber:
    """Collects paho's messages on a thread, in `messages`. It reconnects and keeps its session."""

    wait, until = staticmethod(wait), staticmethod(until)

    def __init__(self, port, topic="#", *, login=None, ca_file=None):
        self.messages = []
        self.client = client = paho.Client(
            paho.CallbackAPIVersion.VERSION2, f"subscriber-{time.time_ns()}", clean_session=False
        )
        if login:
            client.username_pw_set(*login)
        if ca_file:
            client.tls_set(ca_file)
        subscribed = threading.Event()
        client.on_connect = lambda _, __, flags, *___: (
            flags.session_present or client.subscribe(topic, qos=1)
        )
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = lambda _, __, message: self.messages.append(message)
        client.reconnect_delay_set(0.05, 0.2)
        client.connect("127.0.0.1", port)
        client.loop_start()
        assert subscribed.wait(30)

    def on(self, level):
        """The payloads of the topics that end in `level`."""
        return [m.payload for m in self.messages[:] if m.topic.endswith(f"/{level}")]

    def of(self, kind):
        """The messages of one kind, as dicts."""
        return [json.loads(payload) for payload in self.on(kind)]

    def publish(self, topic, payload, retain=False):
        self.client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(30)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()
