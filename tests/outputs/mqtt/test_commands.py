import pytest

from stream_engine.outputs.mqtt import commands
from stream_engine.settings.broker import BrokerSettings
from tests.mosquitto import until
from tests.outputs.mqtt.publishing import anomaly, publishing

TOPIC = "stream-engine/me/command"


@pytest.fixture
def obeyed():
    return []


@pytest.fixture
def options(obeyed):
    return {"athletes": {"me": None}, "on_command": lambda *command: obeyed.append(command)}


async def test_only_fresh_small_commands_for_our_athletes_are_obeyed(
    broker, heard, obeyed, options, caplog
):
    heard.publish(TOPIC, b"left by somebody", retain=True)
    async with publishing(BrokerSettings(broker.url, commands=True), **options):
        await until(lambda: "retained" in caplog.text)
        heard.publish(TOPIC, b"retained while we listen", retain=True)
        heard.publish(TOPIC, bytes(commands.LIMIT_BYTES + 1))
        heard.publish("stream-engine/neighbour/command", b"pause")
        heard.publish(TOPIC, b"pause")
        await until(lambda: obeyed)
    assert obeyed == [("me", b"pause")]


async def test_commands_are_off_by_default(broker, heard, obeyed, options):
    async with publishing(broker.url, **options) as out:
        for n in range(3):  # each round trip brings whatever the broker had for us
            out.put([anomaly(n)])
            await out.drain()
            heard.publish(TOPIC, b"pause")
    assert obeyed == []


async def test_a_flood_and_a_failing_handler_do_no_harm(broker, heard, obeyed, caplog):
    def refuse(athlete, payload):
        obeyed.append(payload)
        raise ValueError("no such action")

    settings = BrokerSettings(broker.url, commands=True)
    heard.publish(TOPIC, b"shows that we listen", retain=True)
    async with publishing(settings, athletes={"me": None}, on_command=refuse) as out:
        await until(lambda: "retained" in caplog.text)
        for _ in range(200):
            heard.client.publish(TOPIC, b"?")
        await until(lambda: "came in a second" in caplog.text)
        assert out.connected and 10 <= len(obeyed) < 200


async def test_a_refusal_by_access_rules_is_counted(mosquitto, tmp_path, caplog):
    (tmp_path / "acl").write_text("topic stream-engine/_gateways/#\n")
    broker = mosquitto(config=f"acl_file {tmp_path}/acl")
    async with publishing(BrokerSettings(broker.url, commands=True)) as out:
        out.put([anomaly(0)])
        await out.drain()
    assert out.undelivered == 1 and "access rules" in caplog.text
