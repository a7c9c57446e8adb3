"""The one shared second on which every athlete advances."""

import asyncio
import math
import sys
import time
import uuid
from pathlib import Path

from stream_engine.pipeline.running import sleep_until

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class Clock:
    """Whole seconds of the monotonic clock. A step of the wall clock changes only the dates."""

    fast = False  # faster than real time, so the loop waits for its outputs

    def __init__(self) -> None:
        self.tick_s = math.floor(time.monotonic())
        self.missed = 0
        # Where the system names no boot, the minute at which it began will do.
        self.boot = _BOOT_ID.read_text() if _BOOT_ID.exists() else str(self.unix_offset_s() // 60)

    def unix_offset_s(self) -> float:
        """Add it to a tick to get its date."""
        return time.time() - time.monotonic()

    def lateness_s(self) -> float:
        return time.monotonic() - self.tick_s

    def slept_s(self) -> float:
        """It grows by each sleep of the machine that the ticks leave out."""
        slept_s = 0.0
        if sys.platform != "win32":
            with_sleep = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)  # Linux, macOS
            slept_s = time.clock_gettime(with_sleep) - time.monotonic()
        return slept_s

    def start(self) -> None:
        self.tick_s = math.floor(time.monotonic())

    async def wait(self, stop: asyncio.Event) -> None:
        """Go on to the next tick. After a stall that is the present one, not each that passed."""
        await sleep_until(self.tick_s + 1, stop)
        next_s = max(self.tick_s + 1, math.floor(time.monotonic()))
        self.missed += next_s - self.tick_s - 1
        self.tick_s = next_s


class SimulatedClock(Clock):
    """Counts every second from 0, at any speed."""

    def __init__(self, speed: float = 1) -> None:
        self.tick_s, self.missed, self.boot, self.fast = 0, 0, uuid.uuid4().hex, speed > 1
        self._speed = speed
        self._unix_offset_s = round(time.time(), 3)
        self._due_s = time.monotonic()

    def unix_offset_s(self) -> float:
        return self._unix_offset_s

    def lateness_s(self) -> float:
        return time.monotonic() - self._due_s

    def start(self) -> None:
        self._due_s = time.monotonic() - 1 / self._speed  # the first tick comes at once

    async def wait(self, stop: asyncio.Event) -> None:
        self._due_s += 1 / self._speed
        await sleep_until(self._due_s, stop)
        self.missed += not self.fast and self.lateness_s() >= 1
        self.tick_s += 1
