"""Passes the coach's power on to one athlete's trainers."""

from stream_drivers.rig import Rig
from stream_engine.coaching.coach import Coach
from stream_engine.store.recording import Tick


class Reins:
    """A rig asks again for a trainer that another app took, once it has been told to let go.

    A plan lets go at each pause, free ride or stall, so such a trainer is told nothing more
    until the plan ends or another starts.
    """

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._told_w: dict[str, float | None] = {}  # by address
        self._taken: set[str] = set()

    def add(self, address: str) -> None:
        self._told_w[address] = None

    def remove(self, address: str) -> None:
        del self._told_w[address]
        self._taken.discard(address)
        self._rig.set_power(address, None)

    def follow(self, coach: Coach, tick: Tick) -> None:
        for sensor in tick.sensors:
            if sensor.status == "control_lost":
                self._taken.add(sensor.sensor)
            elif sensor.status == "controlled":
                self._taken.discard(sensor.sensor)
        if self._taken and (not coach.plan_running or any(c.plan for c in tick.commands)):
            self.let_go()
        self._tell(coach.trainer_power_w)

    def let_go(self) -> None:
        self._taken.clear()
        self._tell(None)

    def _tell(self, power_w: float | None) -> None:
        for address, told_w in self._told_w.items():
            if power_w != told_w and address not in self._taken:
                self._told_w[address] = power_w
                self._rig.set_power(address, power_w)
