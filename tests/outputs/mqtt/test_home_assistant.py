import re

from stream_engine.messages import KINDS
from stream_engine.settings.broker import BrokerSettings
from tests.mosquitto import until
from tests.outputs.mqtt.publishing import anomaly, publishing

ATHLETES = {"me": "{{ Zoë }}"}


async def test_a_gateway_announces_at_each_birth_and_reconnection(broker, heard, tmp_path):
    settings = BrokerSettings(broker.url, prefix="club/spin")
    async with publishing(settings, athletes=ATHLETES, outbox=tmp_path) as out:
        await until(lambda: heard.on("config"))
        await out.drain()
        out.put([anomaly(0)])  # once this is confirmed, so is the subscription
        await out.drain()
        heard.publish("homeassistant/status", b"online")
        await until(lambda: len(heard.on("config")) == 2)
        broker.restart()
        await until(lambda: len(heard.on("config")) >= 3)
    with broker.subscriber("homeassistant/device/club_spin_me/config") as late:
        (config,) = await until(lambda: late.of("config"))

    assert config["device"]["name"] == "{{ Zoë }}" and config["origin"]["name"]
    sensors = config["components"].values()
    assert len({sensor["unique_id"] for sensor in sensors}) == len(sensors) > 10
    for sensor in sensors:
        kind = sensor["state_topic"].removeprefix("club/spin/me/")
        field = re.fullmatch(r"{{ value_json\.(\w+) }}", sensor["value_template"])[1]
        assert field in KINDS[kind].__struct_fields__
        if kind == "state":
            assert sensor["availability_topic"] == out.status_topic and sensor["expire_after"]


async def test_a_passing_publisher_leaves_nothing_behind(broker):
    async with publishing(broker.url, athletes=ATHLETES) as out:
        await out.drain()
    with broker.subscriber() as late:
        late.publish("the/end", b"")
        await until(lambda: late.on("end"))
    assert len(late.messages) == 1
