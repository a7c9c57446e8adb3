"""The broker's example config, with certificates made as docs/mqtt.md says."""

import re
import subprocess

from stream_engine.settings.broker import BrokerSettings
from stream_engine.settings.config import load
from tests.mosquitto import Subscriber, free_port, until
from tests.outputs.mqtt.publishing import anomaly, publishing


async def test_mosquitto_with_tls_and_access_rules(mosquitto, tool, tmp_path, pytestconfig):
    root, port = pytestconfig.rootpath, free_port()
    tool("openssl")
    recipe = re.findall(r"^openssl (?:.*\\\n)*.*", (root / "docs/mqtt.md").read_text("utf-8"), re.M)
    subprocess.run(["sh", "-ec", "\n".join(recipe)], cwd=tmp_path, check=True, capture_output=True)
    config = (root / "config/mosquitto/stream-engine.conf").read_text()
    for theirs, ours in {
        "password_file /etc/mosquitto/passwords": "",  # the fixture's own
        "/etc/mosquitto/acl": f"{root}/config/mosquitto/acl",
        "/etc/mosquitto/certs": str(tmp_path),
        "listener 1883 127.0.0.1": "",
        "listener 8883": f"listener {port} 127.0.0.1",
    }.items():
        assert theirs in config
        config = config.replace(theirs, ours)
    users = dict.fromkeys(["gateway", "homeassistant", "coach", "ana"], "word")
    broker = mosquitto(users=users, config=config)

    url, obeyed = f"mqtts://gateway:word@localhost:{port}", []
    settings = BrokerSettings(url, ca_file=f"{tmp_path}/ca.crt", commands=True, home_assistant=True)
    with (
        Subscriber(broker.port, login=("homeassistant", "word")) as home,
        Subscriber(broker.port, login=("coach", "word")) as coach,
        Subscriber(broker.port, login=("ana", "word")) as ana,
    ):
        options = {"athletes": {"ana": None}, "on_command": lambda _, what: obeyed.append(what)}
        async with publishing(settings, **options) as out:
            await out.drain()
            out.put([anomaly(0, "ben"), anomaly(0, "ana")])
            await until(lambda: len(home.on("anomaly")) == 2 and ana.on("anomaly"))
            home.publish("stream-engine/ana/command", b"harder")
            coach.publish("stream-engine/ana/command", b"easier")
            await until(lambda: obeyed)
    assert obeyed == [b"easier"] and home.on("config")
    assert [message["athlete"] for message in ana.of("anomaly")] == ["ana"]


def test_the_home_assistant_example_loads(pytestconfig, monkeypatch):
    monkeypatch.setenv("MQTT_PASSWORD", "0123")
    broker = load(pytestconfig.rootpath / "config/home-assistant.yaml").broker_settings()
    assert broker.credentials() == ("gateway", "0123")
