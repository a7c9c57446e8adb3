import asyncio
import json
import random
import subprocess
import sys

import msgspec
import psutil
import pytest

from stream_engine.messages.health import Health
from stream_engine.outputs.mqtt import Publisher, connection, publisher, states
from stream_engine.settings.broker import BrokerSettings
from tests.mosquitto import free_port, until
from tests.outputs.mqtt.publishing import anomaly, opening, publishing, seqs, state


@pytest.mark.parametrize("commands", [False, True], ids=["MQTT 3.1.1", "MQTT 5"])
async def test_messages_arrive_whole_and_in_the_order_given(broker, commands):
    messages = [opening()]
    for n in range(1000):
        messages += [state(n, f"a{n % 3}", hr_bpm=n), *[anomaly(n)] * (n < 50 or n % 300 == 0)]
    messages += [state(1000, beats_s=[0.123456] * 3000), anomaly(1000)]  # a three-byte length
    with broker.subscriber("club/é/+/+") as heard:
        async with publishing(BrokerSettings(broker.url, "club/é", commands=commands)) as out:
            out.put(messages)
            await out.drain()
        await until(lambda: len(heard.messages) >= len(messages))
    assert out.undelivered == 0
    assert [(m.topic, m.payload, m.qos) for m in heard.messages] == [
        (f"club/é/{m.athlete}/{m.kind}", msgspec.json.encode(m), m.kind != "state")
        for m in messages
    ]


async def test_a_late_subscriber_gets_the_session_status_and_health(broker):
    async with publishing(BrokerSettings(broker.url, client_id="pi")) as out:
        out.put([opening(), state(0), anomaly(0)])
        out.publish_health(Health(missed_ticks=2))
        await out.drain()
    with broker.subscriber() as late:
        late.publish("the/end", b"")
        await until(lambda: late.on("end"))
    assert {m.topic for m in late.messages if m.retain} == {
        "stream-engine/me/session",
        "stream-engine/_gateways/pi/status",
        "stream-engine/_gateways/pi/health",
    }
    assert late.on("status") == [b"offline"]
    (health,) = late.of("health")
    assert (health["missed_ticks"], health["delivery"]["events_queued"]) == (2, 2)


async def test_two_publishers_do_not_displace_each_other(broker, heard):
    async with publishing(broker.url) as one, publishing(broker.url) as two:
        await until(lambda: len(heard.on("status")) == 2)
        assert one.connected and two.connected and one.status_topic != two.status_topic


async def test_the_will_tells_of_a_killed_process(broker, heard):
    script = (
        "import asyncio, sys; from stream_engine.outputs.mqtt.publisher import *;"
        "asyncio.run(Publisher(BrokerSettings(sys.argv[1])).run())"
    )
    with subprocess.Popen([sys.executable, "-c", script, broker.url]) as process:
        try:
            await until(lambda: heard.on("status"))
        finally:
            process.kill()
    await until(lambda: heard.on("status") == [b"online", b"offline"])


async def test_a_wrong_password_is_told_once_and_never_shown(mosquitto, caplog, monkeypatch):
    monkeypatch.setattr(publisher, "FIRST_RETRY_S", 0.01)
    broker = mosquitto(users={"pi": "p@ss/word"})
    async with publishing(broker.url.replace("//", "//pi:hunter2@")) as out:
        await until(lambda: broker.log.count("not authorised") >= 3)
        assert not out.connected
    (line,) = caplog.messages
    assert "refusing" in line and "hunter2" not in line
    async with publishing(broker.url.replace("//", "//pi:p%40ss%2Fword@")) as out:
        assert out.connected


async def test_tls_delivers_and_can_show_a_client_certificate(mosquitto, tmp_path):
    broker = mosquitto(tls=True, config="require_certificate true")
    cert = str(tmp_path / "client.pem")
    broker.authority.issue_cert("pi").private_key_and_cert_chain_pem.write_to_path(cert)
    async with publishing(BrokerSettings(broker.url, ca_file=broker.ca_file)) as out:
        assert not out.connected
    async with publishing(
        BrokerSettings(broker.url, ca_file=broker.ca_file, cert_file=cert)
    ) as out:
        assert out.connected
    broker = mosquitto(tls=True)
    with broker.subscriber() as heard:
        async with publishing(BrokerSettings(broker.url, ca_file=broker.ca_file)) as out:
            out.put([*map(state, range(3000)), anomaly(0)])
            await until(lambda: heard.on("anomaly"))
    assert seqs(heard, "state") == list(range(3000))


@pytest.mark.parametrize(
    ("url", "trusted", "says"),
    [
        ("mqtts://127.0.0.1:{tls}", False, "fails TLS: self-signed certificate"),
        ("mqtts://localhost:{tls}", True, "fails TLS: Hostname mismatch"),
        ("mqtts://127.0.0.1:{plain}", True, "fails TLS: no handshake"),
        ("mqtt://127.0.0.1:{tls}", False, "is refusing us: it hung up"),
        ("mqtt://127.0.0.1:{nobody}", False, "is down"),
    ],
)
async def test_the_log_says_what_is_wrong(mosquitto, broker, caplog, url, trusted, says):
    secure = mosquitto(tls=True)
    url = url.format(tls=secure.port, plain=broker.port, nobody=free_port())
    async with publishing(BrokerSettings(url, ca_file=secure.ca_file if trusted else None)) as out:
        assert not out.connected
    (line,) = caplog.messages
    assert says in line


async def test_events_outlast_a_killed_broker_and_old_states_do_not(
    broker, heard, caplog, monkeypatch
):
    monkeypatch.setattr(states, "FRESH_S", 0.05)
    monkeypatch.setattr(publisher, "STEADY_S", 0)
    async with publishing(broker.url) as out:
        out.put([state(0), anomaly(0)])
        await until(lambda: heard.on("anomaly"))
        broker.kill()
        out.put([anomaly(1)])  # into a socket that is dead
        await until(lambda: not out.connected)
        out.put([state(1), *map(anomaly, range(2, 200))])
        await out.wait_for_room()  # does not wait for a broker that is away
        await asyncio.sleep(0.1)
        broker.start()
        await out.drain()
        await until(lambda: seqs(heard, "anomaly") == list(range(200)))
        await until(lambda: len(caplog.messages) == 2)
    assert seqs(heard, "state") == [0]
    assert (out.delivery.states_dropped, out.delivery.reconnections, out.undelivered) == (1, 1, 1)
    assert "is down" in caplog.messages[0] and "well again" in caplog.messages[1]


async def test_a_frozen_broker_is_slow_and_the_queue_stays_bounded(broker, caplog, monkeypatch):
    monkeypatch.setattr(states, "LIMIT_BYTES", 1 << 20)
    tick = [state(n) for n in range(1000)]
    async with publishing(broker.url) as out:
        broker.freeze()
        for _ in range(50):
            out.put(tick)
            await asyncio.sleep(0.001)
        await until(lambda: "is slow" in caplog.text)
        assert out.delivery.states_queued < 2500 and out.delivery.states_dropped > 30_000
    assert len(caplog.messages) == 1


async def test_faster_than_real_time_waits_and_drops_nothing(broker, heard, monkeypatch):
    monkeypatch.setattr(states, "FRESH_S", 0)
    async with publishing(broker.url) as out:
        broker.freeze()
        asyncio.get_running_loop().call_later(0.3, broker.thaw)
        for n in range(40):
            await out.wait_for_room()
            out.put([*map(state, range(200 * n, 200 * n + 200)), anomaly(n)])
        await out.drain()
    await until(lambda: len(heard.on("anomaly")) == 40)
    assert seqs(heard, "state") == list(range(8000))


async def test_attempts_that_time_out_leak_nothing(broker, caplog, monkeypatch):
    monkeypatch.setattr(connection, "ANSWER_S", 0.02)
    monkeypatch.setattr(publisher, "LONGEST_RETRY_S", 0.001)
    broker.freeze()
    before = psutil.Process().num_fds(), len(asyncio.all_tasks())
    async with publishing(broker.url) as out:
        await until(lambda: out._failures >= 20)
    await until(lambda: psutil.Process().num_fds() <= before[0])
    await until(lambda: len(asyncio.all_tasks()) == before[1])
    (line,) = caplog.messages
    assert "is slow" in line


async def test_a_message_that_is_not_json_is_counted_and_the_rest_go(broker, heard):
    async with publishing(broker.url) as out:
        out.put([opening("bad\udcff.csv"), state(0, hr_bpm=float("nan"))])
        await until(lambda: heard.on("state"))
    assert json.loads(heard.on("state")[0])["hr_bpm"] is None
    assert out.delivery.events_dropped == 1


async def test_a_stop_at_any_moment_loses_and_leaks_nothing(mosquitto, tmp_path):
    broker, dice, made = mosquitto(tls=True), random.Random(0), 0
    settings = BrokerSettings(broker.url, ca_file=broker.ca_file)
    descriptors = psutil.Process().num_fds()
    with broker.subscriber("+/+/anomaly") as heard:
        for _ in range(25):
            out = Publisher(settings, outbox=tmp_path / "outbox")
            task = asyncio.create_task(out.run())
            for _ in range(dice.choice([1, 3, 10])):
                out.put([*map(state, range(100)), anomaly(made)])
                made += 1
                await asyncio.sleep(dice.choice([0, 0.001, 0.005]))
            task.cancel()
            await asyncio.wait([task])
            assert task.cancelled()
        async with publishing(settings, outbox=tmp_path / "outbox") as out:
            await out.drain()
        await until(lambda: made - 1 in seqs(heard, "anomaly"))
    assert seqs(heard, "anomaly") == list(range(made))
    await until(lambda: psutil.Process().num_fds() <= descriptors + 2)  # the subscriber's own


async def test_a_broker_that_accepts_and_hangs_up_is_tried_again(caplog, monkeypatch):
    monkeypatch.setattr(publisher, "LONGEST_RETRY_S", 0.001)

    async def accept_and_hang_up(reader, writer):
        await reader.read(1000)
        writer.write(b"\x20\x02\x00\x00")  # CONNACK
        writer.close()

    server = await asyncio.start_server(accept_and_hang_up, "127.0.0.1", 0)
    async with server, publishing(f"mqtt://127.0.0.1:{server.sockets[0].getsockname()[1]}") as out:
        await until(lambda: out._failures >= 20)
    assert len(caplog.messages) == 1


@pytest.mark.parametrize("turns", range(12))
async def test_a_stop_just_as_the_broker_dies_is_not_lost(broker, turns):
    out = Publisher(BrokerSettings(broker.url))
    task = asyncio.create_task(out.run())
    await out.wait_for_room()
    await out.drain()
    broker.kill()
    for _ in range(turns):
        await asyncio.sleep(0)
    task.cancel()
    await until(task.cancelled, 10)
