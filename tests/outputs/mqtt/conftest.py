import contextlib
import gc
import logging

import pytest

from tests.mosquitto import Mosquitto


@pytest.fixture
def mosquitto(tool, tmp_path):
    """Starts brokers, which end with the test."""
    with contextlib.ExitStack() as stack:
        yield lambda **options: stack.enter_context(
            Mosquitto(tmp_path, tool("mosquitto"), **options)
        )


@pytest.fixture
def broker(mosquitto):
    return mosquitto()


@pytest.fixture
def heard(broker):
    with broker.subscriber() as subscriber:
        yield subscriber


@pytest.fixture(autouse=True)
def only_our_own_log_lines(caplog):
    gc.collect(1)
    caplog.set_level(logging.INFO, "stream_engine")
    yield
    assert [r for r in caplog.get_records("call") if not r.name.startswith("stream_engine")] == []
