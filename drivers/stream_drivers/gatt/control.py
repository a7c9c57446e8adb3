"""Who controls a trainer, and what to send it next. The caller does the sending."""

import contextlib
import math
from collections.abc import Callable

from stream_drivers.gatt import ftms, uuids
from stream_drivers.gatt.ftms import Answer, Command, MachineFeature, Opcode, PowerRange, Result
from stream_drivers.gatt.layout import BadPacket
from stream_drivers.rig import LinkStatus

MOST_UNANSWERED = 3
TAKEN = "Another app controls the trainer. Stop the plan and start it again to take it back."


class TrainerControl:
    """Holds a trainer at a power, with one command in flight. It outlives the trainer's links.

    Control that is lost or refused is not asked for again until `want(None)` and a new target.
    """

    def __init__(self, report: Callable[[LinkStatus, str | None], None]) -> None:
        self._report = report
        self._wanted_w: float | None = None
        self._barred = False
        self._feature = MachineFeature()
        self._range = PowerRange()
        self.forget_link()

    def forget_link(self) -> None:
        """Control ends with a link, so it is asked for again on the next."""
        self.in_control = False
        self.in_flight: Command | None = None
        self._steps: list[Command] = []  # what is left of starting or of letting go
        self._held_w: int | None = None
        self._unanswered = 0

    def want(self, power_w: float | None) -> None:
        """Set the target; `None` lets the trainer go, and NaN changes nothing."""
        if power_w is None:
            self._wanted_w, self._barred = None, False
        elif math.isfinite(power_w):
            self._wanted_w = power_w

    def next_command(self) -> bytes | None:
        """What to write now, if anything. Follow it with `hear` or `time_out`."""
        if self.in_flight is None:
            self.in_flight = self._choose()
            if self.in_flight is not None:
                return self.in_flight.encode()
        return None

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

    def time_out(self) -> None:
        """No answer came to the command in flight."""
        command, self.in_flight = self.in_flight, None
        if command is None:
            return
        self._unanswered += 1
        if command.opcode == Opcode.RESET:
            self._let_go()
        elif self._unanswered >= MOST_UNANSWERED and self._wanted_w is not None:
            # It may be obeying without a word, so it must not be left at its last target.
            self._bar("The trainer does not answer commands.")

    def _choose(self) -> Command | None:
        wanted_w = None if self._barred else self._wanted_w
        if self.in_control and wanted_w is None and not self._letting_go:
            # Some trainers keep their target through a reset, so it is lowered first.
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
        if not self.in_control:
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
        self.in_flight, self._unanswered = None, 0
        asking = command.opcode == Opcode.REQUEST_CONTROL
        if command.opcode == Opcode.RESET:
            self._let_go()
        elif asking and answer.result == Result.SUCCESS:
            self.in_control, self._steps = True, [Command(Opcode.START)]
            self._report("controlled", None)
        elif asking or answer.result == Result.CONTROL_NOT_PERMITTED:
            self._lose()
        elif command.opcode == Opcode.SET_POWER and answer.result == Result.SUCCESS:
            self._held_w = command.power_w
        elif command.opcode == Opcode.SET_POWER and not self._letting_go:
            self._bar(f"The trainer refused to hold {command.power_w} W.")

    def _take_status(self, status: bytes) -> None:
        # A trainer that obeys two apps at once shows the other one only by the slopes it sets.
        taken = status in (ftms.STATUS_CONTROL_LOST, ftms.STATUS_SIMULATION_CHANGED)
        ours = status == ftms.STATUS_SIMULATION_CHANGED and self._letting_go
        if taken and self.in_control and not ours:
            self._lose()

    def _lose(self) -> None:
        if self._wanted_w is None or self._barred or self._letting_go:
            self._let_go()
        else:
            self.forget_link()
            self._bar(TAKEN)

    def _let_go(self) -> None:
        self.forget_link()
        if not self._barred:
            self._report("connected", None)

    def _bar(self, why: str) -> None:
        if not self._barred:
            self._barred = True
            self._report("control_lost", why)
