"""From a target to what a trainer is told: matched to the pedals, and kept safe."""

from collections import deque

from stream_engine.messages import Sensor, State
from stream_engine.messages.coaching import Limit
from stream_engine.settings.athlete import AthleteSettings

CEILING_SHARE_OF_FTP = 2.0
CEILING_WITHOUT_FTP_W = 400.0

COLLAPSED_RPM, COLLAPSE_S = 50, 3
SPINNING_RPM, SPINNING_S = 60, 5
RETURN_S = 10  # from half of the target to all of it

MATCH_GAIN = 0.06  # of the gap, each second
MOST_MATCH = 0.15  # the trim, either way
MOST_GAP = 0.25  # a wider gap is the rider's doing, not the meters'
SETTLE_S = 5  # the trainer's lag after a jump


class CadenceGuard:
    """At a fixed power, torque rises as cadence falls, until the rider stalls."""

    def __init__(self) -> None:
        self.collapsed = False
        self.share = 1.0  # of the target
        self._count_s = 0  # towards the other state

    def update(self, state: State, asked_rpm: tuple[float, float] | None) -> None:
        lowest_rpm = asked_rpm[0] if asked_rpm else SPINNING_RPM
        eased_rpm = max(0.0, SPINNING_RPM - lowest_rpm)  # a step may ask for a slow grind
        if state.cadence_rpm is None:  # unknown is not low
            turning = self.collapsed and bool(state.power_w)
        elif self.collapsed:
            turning = state.cadence_rpm >= SPINNING_RPM - eased_rpm
        else:
            turning = state.cadence_rpm < COLLAPSED_RPM - eased_rpm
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


class Trainer:
    """Power may always fall at once. It rises slowly, and not on a stale or irregular pulse.

    A rider who has had no heart rate at all in the session gets the plan's watts.
    """

    def __init__(self, settings: AthleteSettings) -> None:
        ftp_w, self._settings = settings.thresholds.ftp_w, settings.coaching
        by_ftp_w = CEILING_SHARE_OF_FTP * ftp_w if ftp_w else CEILING_WITHOUT_FTP_W
        self.ceiling_w = self._settings.ceiling_w or by_ftp_w
        self.power_w: float | None = None  # the command
        self.limit: Limit | None = None
        self.controlled: set[str] = set()  # the trainers that obey
        self._cadence, self._match = CadenceGuard(), PowerMatch()
        self._just_taken = False

    def note(self, sensor: Sensor) -> None:
        if sensor.status == "controlled":
            self._just_taken |= sensor.sensor not in self.controlled
            self.controlled.add(sensor.sensor)
        elif sensor.status not in ("connected", "no_contact"):
            self.controlled.discard(sensor.sensor)

    def let_go(self) -> None:
        self.power_w = self.limit = None

    def update(self, state: State, had_hr: bool) -> None:
        """Work out the command for the targets in `state.plan`."""
        plan, last_w = state.plan, self.power_w
        if self._settings.power_match and self.controlled:
            self._match.update(last_w and last_w / self._match.ratio, state.power_w)
        self.let_go()
        if plan is None or plan.paused or plan.target_power_w is None:
            return
        self._cadence.update(state, plan.target_cadence_rpm)
        if self._cadence.collapsed:
            self.limit = "cadence"
            return

        power_w = plan.target_power_w * self._cadence.share * self._match.ratio
        if power_w > self.ceiling_w:
            power_w, self.limit = self.ceiling_w, "ceiling"
        if (doubt := _doubt(state, had_hr)) and (last_w is None or power_w > last_w):
            self.limit = doubt
            if last_w is None:  # taking hold could be a rise too
                return
            power_w = last_w
        ridden_w = state.power_w or 0.0
        from_w = ridden_w if last_w is None else last_w
        if self._just_taken:  # it has not been holding the last command
            from_w, self._just_taken = min(from_w, ridden_w), False
        self.power_w = round(min(power_w, from_w + self._settings.slew_w_per_s), 1)


def _doubt(state: State, had_hr: bool) -> Limit | None:
    if state.rhythm == "irregular":
        return "irregular_rhythm"
    return "stale_heart_rate" if had_hr and state.hr_bpm is None else None
