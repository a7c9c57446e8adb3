"""One life of the soak's gateway: it runs, suffers its faults, and is killed."""

import asyncio
import logging
import math
import os
import random
import resource
import signal
import threading
from typing import NamedTuple

import psutil
from msgspec import structs

from stream_drivers.simulated.rig import Faults, Scenario, SimulatedRig
from stream_engine.outputs.base import Output
from stream_engine.outputs.mqtt import Publisher
from stream_engine.pipeline.clock import SimulatedClock
from stream_engine.pipeline.demo import config_for
from stream_engine.pipeline.live import Live
from stream_engine.settings.broker import BrokerSettings

IDLE_LIMIT_S = 300
EPOCH_UNIX_S = 1.8e9


class Life(NamedTuple):
    first_s: int
    last_s: int
    boot: str
    killed: bool
    faults: dict[int, str]  # by tick


class LateRig(SimulatedRig):
    """The same athletes, joined `first_s` into their days."""

    def __init__(self, athletes, seed, rides, first_s):
        shifted = tuple((start_s - first_s, length_s) for start_s, length_s in rides)
        super().__init__(athletes, seed, Scenario(Faults().times(4), 0, shifted))
        self.first_s = first_s

    def drain(self, now_s):
        events = super().drain(now_s - self.first_s)
        return [type(event)(event[0] + self.first_s, *event[1:]) for event in events]


class Tormentor(Output):
    """Brings on each fault at its tick, and tells the soak what the gateway has done."""

    def __init__(self, life, clock, pipe, sample_s):
        self.life, self.clock, self.pipe, self.sample_s = life, clock, pipe, sample_s
        self.reached_s = {}  # by session
        self.chance = random.Random(life.first_s)
        self.offset_s = EPOCH_UNIX_S
        clock.unix_offset_s = lambda: self.offset_s

    def put(self, messages):
        self.reached_s.update((message.session_id, message.t_s) for message in messages)
        tick_s = self.clock.tick_s
        match fault := self.life.faults.pop(tick_s, None):
            case "disk full" | "disk freed":  # the kernel itself refuses every write to a file
                size = 0 if fault == "disk full" else resource.RLIM_INFINITY
                resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
            case "clock steps":
                self.offset_s += self.chance.uniform(-7200, 3 * 86400)
            case "broker down" | "broker up":
                self.pipe.send((fault, None))
        if tick_s % self.sample_s == 0:
            process = psutil.Process()
            sample = process.memory_info().rss / 1e6, process.num_fds(), len(asyncio.all_tasks())
            self.pipe.send(("sample", (tick_s, *sample)))
        if self.life.killed and tick_s >= self.life.last_s:
            self.pipe.send(("reached", self.reached_s))
            if tick_s == self.life.last_s:  # it dies at some point of the work to come
                arguments = os.getpid(), signal.SIGKILL
                threading.Timer(self.chance.uniform(0, 0.02), os.kill, arguments).start()


def live_once(life, athletes, seed, rides, sample_s, broker_url, data_dir, pipe):
    logging.disable()
    rig, clock = LateRig(athletes, seed, rides, life.first_s), SimulatedClock(math.inf)
    clock.tick_s, clock.boot = life.first_s, life.boot
    live = Live(structs.replace(config_for(rig), idle_limit_s=IDLE_LIMIT_S), rig, clock, data_dir)

    async def main():
        with live.ready():
            publisher = Publisher(BrokerSettings(broker_url), outbox=live.outbox)
            live.outputs += [Tormentor(life, clock, pipe, sample_s), publisher]
            await live.run(asyncio.Event(), None if life.killed else life.last_s - life.first_s)

    asyncio.run(main())
