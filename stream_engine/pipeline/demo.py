"""The live loop on simulated athletes."""

from pathlib import Path

from stream_drivers.simulated.rig import SimulatedRig
from stream_engine.pipeline.clock import SimulatedClock
from stream_engine.pipeline.live import Live
from stream_engine.settings.athlete import AthleteSettings, SensorSettings
from stream_engine.settings.coaching import Thresholds
from stream_engine.settings.config import Config


def config_for(rig: SimulatedRig) -> Config:
    """The config that these athletes would write."""
    athletes = {
        f"demo-{number}": AthleteSettings(
            sensors=tuple(map(SensorSettings, athlete.addresses)),
            thresholds=Thresholds(**athlete.thresholds),  # type: ignore[arg-type]
        )
        for number, athlete in enumerate(rig.athletes, 1)
    }
    return Config(athletes)


def simulate(
    athletes: int = 1, seed: int = 0, speed: float = 1, data_dir: Path | None = None
) -> Live:
    rig = SimulatedRig(athletes, seed)
    return Live(config_for(rig), rig, SimulatedClock(speed), data_dir, "demo")
