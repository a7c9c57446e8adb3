import asyncio
import socket

import psutil

from stream_engine.outputs.broker import embedded_broker
from tests.mosquitto import Subscriber, free_port, until
from tests.outputs.mqtt.publishing import anomaly, publishing, seqs, state


def port_of(url):
    return int(url.rpartition(":")[2])


async def test_it_delivers_all_before_it_stops_and_leaves_nothing(caplog):
    tasks = asyncio.all_tasks()
    async with embedded_broker(port := free_port()) as url:
        assert url == f"mqtt://127.0.0.1:{port}"
        heard = await asyncio.to_thread(Subscriber, port)
        async with publishing(url) as out:
            out.put([*map(state, range(500)), anomaly(0)])
            await out.drain()
    with heard:
        await until(lambda: heard.on("anomaly"), 10)
    assert seqs(heard, "state") == list(range(500))
    assert caplog.messages == []
    await until(lambda: asyncio.all_tasks() == tasks, 10)


async def test_it_listens_on_loopback_and_moves_if_its_port_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        async with embedded_broker(port) as url:
            assert port_of(url) != port
            sockets = psutil.Process().net_connections()
            assert {s.laddr.ip for s in sockets if s.laddr.port == port_of(url)} == {"127.0.0.1"}
