"""From a target to what a trainer is told: matched to the pedals, and kept safe."""

import math
from collections import deque

from stream_engine.coaching.pulse import Pulse
from stream_engine.messages import Sensor, State
from stream_engine.messages.coaching import Limit, PlanState
from stream_engine.settings.athlete import AthleteSettings

CEILING_SHARE_OF_FTP = 2.0
CEILING_WITHOUT_FTP_W = 400.0
MOST_HELD_OF_FTP, MOST_HELD_WITHOUT_FTP_W = 1.2, 250.0  # however low a faulty strap reads

COLLAPSED_RPM, COLLAPSE_S = 50, 3
SPINNING_RPM, SPINNING_S = 60, 5
RETURN_S = 10  # from half of the target to all of it

MATCH_GAIN = 0.06  # of the gap, each second
MOST_MATCH = 0.15  # the trim, either way
MOST_GAP = 0.25  # a wider gap is the rider's doing, not the meters'
SETTLE_S = 5  # the trainer's lag after a jump
SCALE_S, SETTLED_SHARE = 120, 0.1
LEAST_SCALE, MOST_SCALE = 0.35, 2.5  # beyond one leg's power, or both doubled, it is no reading


class CadenceGuard:
    """At a fixed power, torque rises as cadence falls, until the rider stalls."""

    def __init__(self) -> None:
        self.collapsed = self.slow = False
        self.share = 1.0  # of the target
        self._count_s = 0  # towards the other state

    def update(self, state: State, asked_rpm: tuple[float, float] | None) -> None:
        lowest_rpm = asked_rpm[0] if asked_rpm else SPINNING_RPM
        eased_rpm = max(0.0, SPINNING_RPM - lowest_rpm)  # a step may ask for a slow grind
        self.slow = state.cadence_rpm is not None and state.cadence_rpm < COLLAPSED_RPM - eased_rpm
        if state.cadence_rpm is None:  # unknown is not low
            turning = self.collapsed and bool(state.power_w)
        elif self.collapsed:
            turning = state.cadence_rpm >= SPINNING_RPM - eased_rpm
        else:
            turning = self.slow
        self._count_s = self._count_s + 1 if turning else 0
        self.share = min(1.0, self.share + 0.5 / RETURN_S)
        if self._count_s >= (SPINNING_S if self.collapsed else COLLAPSE_S):
            self.collapsed, self.share, self._count_s = not self.collapsed, 0.5, 0


class PowerMatch:
    """Learns the ratio at which the trainer makes the pedals read the target."""

    def __init__(self) -> None:
        self.ratio = 1.0
        self._gaps: deque[float] = deque(maxlen=5)
        self._steady_s = 0
        self._last_w = 0.0

    def update(self, meant_w: float | None, measured_w: float | None) -> None:
        """Take the power that the last command was meant to give, and what it gave."""
        steady = meant_w and abs(meant_w - self._last_w) <= 0.05 * meant_w
        self._steady_s = self._steady_s + 1 if steady else 0
        self._last_w = meant_w or 0.0
        if self._steady_s < SETTLE_S or not meant_w or measured_w is None:
            self._gaps.clear()
            return
        self._gaps.append(1 - measured_w / meant_w)
        gap = sum(self._gaps) / len(self._gaps)
        if abs(gap) <= MOST_GAP and max(map(abs, self._gaps)) <= 2 * MOST_GAP:
            self.ratio = min(max(self.ratio + MATCH_GAIN * gap, 1 - MOST_MATCH), 1 + MOST_MATCH)


class MeterScale:
    """What the meter reads for each watt commanded, however far from 1.

    The model knows the meter's watts alone, so holding a heart rate must ask for those.
    """

    def __init__(self) -> None:
        self._read_w = self._commanded_w = self._recent_w = 0.0

    @property
    def value(self) -> float:
        return self._read_w / self._commanded_w if self._commanded_w else 1.0

    def update(self, commanded_w: float | None, read_w: float | None) -> None:
        self._recent_w += ((commanded_w or 0.0) - self._recent_w) / SETTLE_S
        if not commanded_w or abs(commanded_w - self._recent_w) > SETTLED_SHARE * commanded_w:
            return  # the trainer's lag is not the meter's scale
        if read_w and LEAST_SCALE <= read_w / commanded_w <= MOST_SCALE:
            if not self._commanded_w:  # a few seconds' worth of belief that the two agree
                self._read_w = self._commanded_w = commanded_w * SETTLE_S / SCALE_S
            self._read_w += (read_w - self._read_w) / SCALE_S
            self._commanded_w += (commanded_w - self._commanded_w) / SCALE_S


class Trainer:
    """Power may always fall at once. It rises slowly, and not on a stale or irregular pulse.

    A rider who has had no heart rate at all in the session gets the plan's watts.
    """

    def __init__(self, settings: AthleteSettings, pulse: Pulse) -> None:
        ftp_w, self._settings, self._pulse = settings.thresholds.ftp_w, settings.coaching, pulse
        given_w = self._settings.ceiling_w
        if ftp_w:
            self.ceiling_w = given_w or CEILING_SHARE_OF_FTP * ftp_w
            self._most_held_w = min(self.ceiling_w, MOST_HELD_OF_FTP * ftp_w)
        else:
            self.ceiling_w = given_w or CEILING_WITHOUT_FTP_W
            self._most_held_w = min(self.ceiling_w, MOST_HELD_WITHOUT_FTP_W)
        self.power_w: float | None = None  # the command
        self.limit: Limit | None = None
        self.controlled: set[str] = set()  # the trainers that obey
        self.offered = False  # a trainer is there, and nothing is being asked of it
        self._cadence, self._match, self._scale = CadenceGuard(), PowerMatch(), MeterScale()
        self._just_taken = False

    @property
    def most_held_w(self) -> float:
        """The most that holding a heart rate may ask for, in the meter's watts."""
        return self._most_held_w * (self._scale.value if self.controlled else 1.0)

    def note(self, sensor: Sensor) -> None:
        if {"power_w", "speed_m_s"} <= set(sensor.gives):  # pedals know no speed
            self.offered = sensor.status == "connected"
        if sensor.status == "controlled":
            self._just_taken |= sensor.sensor not in self.controlled
            self.controlled.add(sensor.sensor)
        elif sensor.status not in ("connected", "no_contact"):
            self.controlled.discard(sensor.sensor)

    def let_go(self) -> None:
        self.power_w = self.limit = None

    def update(self, state: State, plan: PlanState) -> None:
        """Work out the command for the plan's targets."""
        last_w = self.power_w
        held_w = last_w if self.controlled and not self._just_taken else None  # what is in force
        self._just_taken = False
        self._scale.update(held_w, state.power_w)
        if self._settings.power_match:
            matched_w = None if plan.target_hr_bpm else held_w
            self._match.update(matched_w and matched_w / self._match.ratio, state.power_w)
        self.let_go()
        if plan.paused or plan.target_power_w is None:
            return
        self._cadence.update(state, plan.target_cadence_rpm)
        if self._cadence.collapsed:
            self.limit = "cadence"
            return

        power_w = self._wanted_w(plan.target_power_w, holding=plan.target_hr_bpm is not None)
        doubt = self._pulse.doubt if self._pulse.seen or plan.target_hr_bpm else None
        if (doubt or self._cadence.slow) and (held_w is None or power_w > held_w):
            self.limit = doubt
            self.power_w = held_w  # if it is free it stays so: taking hold could be a rise too
            return
        from_w = held_w
        if from_w is None:  # a command that waits for a trainer must be safe whenever it arrives
            from_w = min(state.power_w or 0.0, math.inf if last_w is None else last_w)
        self.power_w = round(min(power_w, from_w + self._settings.slew_w_per_s), 1)

    def _wanted_w(self, target_w: float, holding: bool) -> float:
        power_w = target_w * self._cadence.share
        if holding:
            return min(power_w / self._scale.value, self._most_held_w)
        if power_w > self.ceiling_w:
            self.limit = "ceiling"
        return min(power_w * self._match.ratio, self.ceiling_w)
