import sys

import pytest

from tests.drivers.bench import PERIOD_S, REAL_BLUEZ
from tests.drivers.peripherals import Strap, Trainer


@pytest.fixture
async def bluez(tool, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("BlueZ is Linux's")
    if REAL_BLUEZ:
        from tests.drivers.virtual_radio import VirtualRadio

        stack = VirtualRadio()
    else:
        from tests.drivers.fake_bluez import FakeBlueZ

        stack = FakeBlueZ(tool("dbus-daemon"), adapters=["hci0"])
    async with stack:
        for name, value in stack.env.items():
            monkeypatch.setenv(name, value)
        yield stack


@pytest.fixture
async def strap(bluez):
    return await bluez.add(Strap(period_s=PERIOD_S, ecg=True))


@pytest.fixture
async def trainer(bluez):
    return await bluez.add(Trainer(period_s=PERIOD_S))
