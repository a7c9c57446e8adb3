"""Simulated athletes, whose sensors speak in real Bluetooth packets."""

import numpy as np

from stream_drivers.gatt.receiver import Receiver
from stream_drivers.gatt.sensor import PlainSensor
from stream_drivers.readings import READING, Activity
from stream_drivers.simulated.athlete import Scenario
from stream_drivers.simulated.rig import SimulatedRig


def ride(seed: int, duration_s: float, scenario: Scenario | None = None) -> Activity:
    """The readings of the first athlete of `SimulatedRig(1, seed, scenario)`, as if from a file.

    They keep the rig's clock, so the first one comes a fraction of a second after time 0.
    """
    rig = SimulatedRig(1, seed, scenario)
    receiver = Receiver(map(PlainSensor, rig.athletes[0].addresses))
    readings = (reading for event in rig.drain(duration_s) for reading in receiver.receive(event))
    return Activity(f"simulated-{seed}", np.fromiter(readings, READING), duration_s)
