"""Who controls a trainer, and what to send it next. The caller does the sending."""

import contextlib
import math
from collections.abc import Callable

from stream_drivers.gatt import ftms, uuids
from stream_drivers.gatt.ftms import Answer, Command, MachineFeature, Opcode, PowerRange, Result
from stream_drivers.gatt.layout import BadPacket
from stream_drivers.rig import LinkStatus

MOST_FAILURES = 3  # in a row
TAKEN = "Another app controls the trainer. Stop the plan and start it again to take it back."


class TrainerControl:
    """Holds a trainer at a power, with one command in flight. It outlives the trainer's links.

    Control that is lost or refused is not asked for again until `want(None)` and a new target.
    """

    def __init__(self, report: Callable[[LinkStatus, str | None], None]) -> None:
        self._report = report
        self._wanted_w: float | None = None
        self.barred: str | None = None  # why control is not asked for
        self.left_holding = False  # it has a target of ours, which may outlast a dropped link
        self._feature = MachineFeature()
        self._range = PowerRange()
        self.forget_link()

    def forget_link(self) -> None:
        """Control ends with a link, so it is asked for again on the next."""
        self.in_flight: Command | None = None
        self._in_control = False
        self._steps: list[Command] = []  # what is left of starting or of letting go
        self._held_w: int | None = None
        self._failures = 0

    def want(self, power_w: float | None) -> None:
        """Set the target; `None` lets the trainer go, and NaN changes nothing."""
        if power_w is None:
            self._wanted_w = self.barred = None
        elif math.isfinite(power_w):
            self._wanted_w = power_w

    def next_command(self, leaving: bool = False) -> bytes | None:
        """What to write now, if anything. Follow it with `hear` or `fail`.

        When `leaving`, the trainer is let go whatever the target.
        """
        if self.in_flight is not None:
            return None
        wanted_w = None if leaving or self.barred else self._wanted_w
        if wanted_w is None and self.left_holding and not (self._in_control or leaving):
            # It was let go while its link was down: take it once more, only to free it.
            self.left_holding, self.in_flight = False, Command(Opcode.REQUEST_CONTROL)
        else:
            self.in_flight = self._choose(wanted_w)
        return None if self.in_flight is None else self.in_flight.encode()

    def hear(self, characteristic: str, data: bytes) -> None:
        """Take an answer, a status, or what the trainer says that it can do."""
        with contextlib.suppress(BadPacket):
            if characteristic == uuids.CONTROL_POINT:
                self._take_answer(Answer.decode(data))
            elif characteristic == uuids.MACHINE_STATUS:
                self._take_status(data[:1])
            elif characteristic == uuids.MACHINE_FEATURE:
                self._feature = MachineFeature.decode(data)
            elif characteristic == uuids.POWER_RANGE:
                self._range = PowerRange.decode(data)

    def fail(self) -> None:
        """The command in flight was not carried out, or not answered."""
        letting_go, self.in_flight = self._letting_go, None
        self._failures += 1
        if letting_go and not self._steps:
            self._let_go()
        elif self._failures >= MOST_FAILURES and not letting_go:
            self._bar("The trainer does not carry out commands.")

    def _choose(self, wanted_w: float | None) -> Command | None:
        if self._in_control and wanted_w is None and not self._letting_go:
            # A trainer might keep its target through a reset, so that is lowered first.
            self._steps = [Command(Opcode.SET_POWER, self._range.nearest(0))]
            self._steps += [Command(Opcode.SIMULATE)] * self._feature.simulation
            self._steps += [Command(Opcode.RESET)]
        if self._steps:
            return self._steps.pop(0)
        if wanted_w is None:
            return None
        if not self._feature.power_target:
            self._bar("This trainer cannot hold a power.")
            return None
        if not self._in_control:
            return Command(Opcode.REQUEST_CONTROL)
        target_w = self._range.nearest(wanted_w)
        return None if target_w == self._held_w else Command(Opcode.SET_POWER, target_w)

    @property
    def _letting_go(self) -> bool:
        return Command(Opcode.RESET) in (*self._steps, self.in_flight)

    def _take_answer(self, answer: Answer) -> None:
        command = self.in_flight
        if command is None or answer.opcode != command.opcode:
            return
        asking = command.opcode == Opcode.REQUEST_CONTROL
        done = answer.result == Result.SUCCESS
        if answer.result == Result.CONTROL_NOT_PERMITTED or (asking and not done):
            self._lose()
        elif not done:
            self.fail()
        elif command.opcode == Opcode.RESET:
            self._let_go()
        else:
            self.in_flight, self._failures = None, 0
            if asking:
                self._in_control, self._steps = True, [Command(Opcode.START)]
                self._report("controlled", None)
            elif command.opcode == Opcode.SET_POWER:
                self._held_w, self.left_holding = command.power_w, True

    def _take_status(self, status: bytes) -> None:
        # A trainer that obeys two apps at once shows the other one only by the slopes it sets.
        steered = status == ftms.STATUS_SIMULATION_CHANGED and not self._letting_go
        if self._in_control and (steered or status == ftms.STATUS_CONTROL_LOST):
            self._lose()

    def _lose(self) -> None:
        if not self._letting_go:
            self._bar(TAKEN)
        self._let_go()

    def _let_go(self) -> None:
        self.forget_link()
        self.left_holding = False
        if not self.barred:
            self._report("connected", None)

    def _bar(self, why: str) -> None:
        if self._wanted_w is not None and not self.barred:
            self.barred = why
            self._report("control_lost", why)
