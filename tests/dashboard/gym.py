"""A live loop with a dashboard on a thread of its own, which ticks only when told; and Chromium."""

import asyncio
import contextlib
import math
import threading

from msgspec import structs

from stream_drivers.simulated.rig import SimulatedRig
from stream_engine.dashboard import Dashboard, listen
from stream_engine.outputs.base import Output
from stream_engine.pipeline.clock import SimulatedClock
from stream_engine.pipeline.demo import config_for
from stream_engine.pipeline.live import Live
from stream_engine.settings.dashboard import DashboardSettings

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--no-proxy-server"),
    # gateway.test stands for a name on the home network. No other name is looked up.
    "--host-resolver-rules=MAP gateway.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
TV = {"viewport": {"width": 1920, "height": 1080}}
PLAN = b"""
name: Short
steps:
  - {name: Warm up, duration: 1 min, power: 100 W}
  - {name: Hard, duration: 2 min, power: 280 W, cadence: 90-100}
  - {name: Recover, power: 90 W, until_recovered: 50%, at_least: 30 s, at_most: 2 min}
"""


@contextlib.contextmanager
def chromium(path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield browser
        browser.close()


class HandClock(SimulatedClock):
    def __init__(self):
        super().__init__(math.inf)
        self.fast = False  # so that it does not wait for the disk at each tick
        self.until_s = 0
        self.wound, self.run_down = asyncio.Event(), threading.Event()

    async def wait(self, stop):
        while self.tick_s >= self.until_s and not stop.is_set():
            self.wound.clear()
            self.run_down.set()
            await self.wound.wait()
        await asyncio.sleep(0)
        self.tick_s += 1


class Gym(Output):
    """It listens on loopback, whatever `settings` say. `change` makes one config of another."""

    def __init__(self, athletes=1, folder=None, settings=None, change=None, port=0, rig=None):
        self.rig, self.clock, self.messages = rig or SimulatedRig(athletes), HandClock(), []
        config = config_for(self.rig)
        self.live = Live(change(config) if change else config, self.rig, self.clock, folder, "demo")
        self._listener = listen(DashboardSettings(port=port))
        self.dashboard = Dashboard(self.live, settings or DashboardSettings(), self._listener)
        self.url, self.port = self.dashboard.url, self.dashboard.port
        self.live.outputs += [self.dashboard, self]
        self._stop, self._error = asyncio.Event(), None
        self._thread = threading.Thread(target=self._main, daemon=True)

    def __enter__(self):
        self._thread.start()
        self._wait()
        return self

    def __exit__(self, *_):
        if self._thread.is_alive():
            self.call(lambda: (self._stop.set(), self.clock.wound.set()))
            self._thread.join()
        if self._error:
            raise self._error

    def put(self, messages):
        self.messages += messages

    def of(self, kind, athlete="demo-1"):
        return [m for m in self.messages if m.kind == kind and m.athlete == athlete]

    def ride(self, seconds):
        self.clock.run_down.clear()
        self.clock.until_s += seconds
        self._loop.call_soon_threadsafe(self.clock.wound.set)
        self._wait()

    def call(self, job):
        """Run `job()` on the live loop."""

        async def on_loop():
            return job()

        return asyncio.run_coroutine_threadsafe(on_loop(), self._loop).result()

    def _wait(self):
        self.clock.run_down.wait()
        if self._error:
            raise self._error

    def _main(self):
        try:
            with (
                asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner,
                self._listener,
                self.live.ready(),
            ):
                self._loop = runner.get_loop()
                runner.run(self.live.run(self._stop))
        except BaseException as error:
            self._error = error
        self.clock.run_down.set()


def with_settings(athlete, **fields):
    """A `change` to one athlete."""

    def change(config):
        changed = structs.replace(config.athletes[athlete], **fields)
        return structs.replace(config, athletes=config.athletes | {athlete: changed})

    return change


def sharing_a_bike(config):
    """A `change` after which the first athlete's trainer and power meter are the club's."""
    strap, *bike = config.athletes["demo-1"].sensors
    config = with_settings("demo-1", sensors=(strap,))(config)
    return structs.replace(config, shared_sensors=tuple(bike))
