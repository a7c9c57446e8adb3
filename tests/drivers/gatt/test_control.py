import math

import pytest

from stream_drivers.gatt import uuids
from stream_drivers.gatt.control import TrainerControl
from stream_drivers.gatt.ftms import Answer, Command, MachineFeature, Opcode, Result

REQUEST, START, RESET = (Command(opcode) for opcode in (0x00, 0x07, 0x01))


def power(watts):
    return Command(Opcode.SET_POWER, watts)


class Wire:
    def __init__(self):
        self.statuses = []
        self.control = TrainerControl(lambda status, _: self.statuses.append(status))

    def want(self, power_w, results=None):
        """The commands that follow. Each succeeds, unless `results` says otherwise by opcode."""
        self.control.want(power_w)
        sent = []
        while data := self.control.next_command():
            assert self.control.next_command() is None, "two commands in flight"
            sent.append(Command.decode(data))
            result = (results or {}).get(data[0], Result.SUCCESS)
            self.control.hear(uuids.CONTROL_POINT, Answer(data[0], result).encode())
        return sent


def test_asks_starts_sends_only_changes_and_lets_go():
    wire = Wire()
    assert wire.want(None) == wire.want(math.nan) == []
    assert wire.want(150) == [REQUEST, START, power(150)]
    assert wire.want(150.3) == wire.want(math.inf) == []
    assert wire.want(160) == [power(160)]
    assert wire.want(None) == [power(0), RESET]
    assert wire.statuses == ["controlled", "connected"]


def test_a_trainer_that_is_running_already_may_refuse_to_start():
    assert Wire().want(150, {Opcode.START: Result.FAILED}) == [REQUEST, START, power(150)]


@pytest.mark.parametrize("status", [b"\xff", b"\x12\x00\x00\xc8\x00\x28\x33"])
def test_another_app_ends_our_control_until_a_new_start(status):
    wire = Wire()
    wire.want(150)
    wire.control.hear(uuids.MACHINE_STATUS, status)
    wire.control.forget_link()
    assert wire.want(160) == wire.want(None) == []
    assert wire.want(170) == [REQUEST, START, power(170)]
    assert wire.statuses == ["controlled", "control_lost", "controlled"]


@pytest.mark.parametrize(
    ("results", "sent"),
    [
        ({0x00: Result.FAILED}, [REQUEST]),
        ({0x05: Result.CONTROL_NOT_PERMITTED}, [REQUEST, START, power(150)]),
        ({0x05: Result.NOT_SUPPORTED}, [REQUEST, START, *[power(150)] * 3, power(0), RESET]),
    ],
)
def test_refusals_end_in_lost_control_and_silence(results, sent):
    wire = Wire()
    assert wire.want(150, results) == sent
    assert (wire.statuses[-1], wire.want(160)) == ("control_lost", [])


def test_a_trainer_that_cannot_hold_a_power_is_never_written_to():
    wire = Wire()
    wire.control.hear(uuids.MACHINE_FEATURE, MachineFeature(power_target=False).encode())
    assert (wire.want(150), wire.statuses) == ([], ["control_lost"])


def test_a_new_target_while_letting_go_waits_for_the_reset():
    wire = Wire()
    wire.want(150)
    wire.control.want(None)
    assert wire.control.next_command() == power(0).encode()
    wire.control.hear(uuids.CONTROL_POINT, Answer(Opcode.SET_POWER).encode())
    assert wire.want(200) == [RESET, REQUEST, START, power(200)]
