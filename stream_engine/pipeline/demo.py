"""The live loop on simulated athletes."""

import contextlib
import copy
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from stream_drivers.readings import Activity, Channel, merge, series
from stream_drivers.simulated.body import Body
from stream_drivers.simulated.rig import SimulatedRig
from stream_engine.models.memory import Memory
from stream_engine.pipeline.clock import SimulatedClock
from stream_engine.pipeline.live import Live
from stream_engine.session import Session
from stream_engine.settings.athlete import AthleteSettings, SensorSettings
from stream_engine.settings.coaching import Thresholds
from stream_engine.settings.config import Config

EARLIER_RIDES = (  # shares of FTP, a step at a time
    (0.2, 0.5, 0.9, 0.3, 0.2, 1.1, 0.2, 0.7),
    (0.3, 0.2, 1.0, 0.2, 0.6, 0.8, 0.4, 0.2),
    (0.2, 1.1, 0.3, 0.2, 0.7, 0.5, 0.9, 0.2),
)
STEP_S = 180
MOST_KNOWN = 30  # a larger crowd should still start at once


def config_for(rig: SimulatedRig) -> Config:
    """The config that these athletes would write."""
    athletes = {
        f"demo-{number}": AthleteSettings(
            sensors=tuple(map(SensorSettings, athlete.addresses)),
            thresholds=Thresholds(**athlete.thresholds, sex="female" if number % 2 else "male"),
        )
        for number, athlete in enumerate(rig.athletes, 1)
    }
    return Config(athletes)


def simulate(
    athletes: int = 1, seed: int = 0, speed: float = 1, data_dir: Path | None = None
) -> Live:
    rig = SimulatedRig(athletes, seed)
    return _Demo(config_for(rig), rig, SimulatedClock(speed), data_dir, "demo")


class _Demo(Live):
    _rig: SimulatedRig

    @contextlib.contextmanager
    def ready(self) -> Iterator[None]:
        """The earlier rides wait until here, where Ctrl-C can end a first start's compilation."""
        with super().ready():
            known = [] if self.data_dir else self._rig.athletes[:MOST_KNOWN]
            for lane, athlete in zip(self.lanes.values(), known, strict=False):
                lane.memory = _after_earlier_rides(athlete.body)
            yield


def _after_earlier_rides(body: Body) -> Memory:
    """A first ride would show only the population's model, so the athlete has ridden before."""
    memory = Memory()
    for shares in EARLIER_RIDES:
        twin = copy.deepcopy(body)
        power_w = np.repeat(shares, STEP_S) * body.thresholds["ftp_w"]
        hr_bpm = []
        for watts in power_w.tolist():
            twin.step(watts)
            hr_bpm.append(twin.hr_bpm)
        t_s = np.arange(len(power_w))
        readings = merge(
            [series(Channel.POWER_W, t_s, power_w), series(Channel.HR_BPM, t_s, hr_bpm)]
        )
        session = Session(kinds=())
        list(session.play(Activity("earlier", readings, len(t_s) - 1)))
        memory = memory.learn(session.lesson())
    return memory
