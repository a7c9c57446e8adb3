"""The cues that look ahead: leaving a zone, and W′ running out."""

import math
from bisect import bisect_right

import numpy as np

from stream_engine.coaching.cues import Announcer, roughly
from stream_engine.coaching.workout import Workout
from stream_engine.coaching.zones import hr_zone_starts_bpm
from stream_engine.messages import State
from stream_engine.models.heart_rate import HeartRateModel
from stream_engine.settings.coaching import Thresholds

HORIZON_S = 60
LEAST_LEAD_S = 13
SOONER = 0.6  # a real heart rate wavers, so it first meets an edge before its smooth path does
SETTLED_S = 30  # in a zone, before leaving it is news
LEAST_GAP_BPM = 2  # nearer than this to the edge, it is too late to be news
SURGE, SURGE_S, USUAL_S = 1.3, 4, 120  # power this far above the usual is an effort, and is meant

W_PRIME_LEAD_S, W_PRIME_PLAN_LEAD_S = 30, 120  # a plan tells what is coming


class ZoneWatch:
    """Tells when the heart rate will climb out of its zone."""

    def __init__(self, starts_bpm: tuple[float, ...], heart_rate: HeartRateModel) -> None:
        self.zone = 0
        self._tops_bpm = (*starts_bpm[1:], math.inf)
        self._heart_rate = heart_rate
        self._settled_s = 0
        self._now_w = self._usual_w = 0.0

    @property
    def matters(self) -> bool:
        """Whether the rider seems to want to stay in this zone. Every warm-up leaves the first."""
        steady = self._now_w <= SURGE * self._usual_w
        return self.zone > 1 and self._settled_s >= SETTLED_S and steady

    def follow(self, hr_bpm: float | None, power_w: float | None) -> None:
        """Call it every second."""
        zone = 0 if hr_bpm is None else bisect_right(self._tops_bpm, hr_bpm) + 1
        self._settled_s = self._settled_s + 1 if zone == self.zone else 0
        self.zone = zone
        self._now_w += ((power_w or 0.0) - self._now_w) / SURGE_S
        self._usual_w += ((power_w or 0.0) - self._usual_w) / USUAL_S

    def leaves_in_s(self, state: State, power_w: float | None) -> float | None:
        """If both the forecast and the model at this power say that it will, within a minute."""
        if not self.matters or state.hr_bpm is None or not power_w or not state.power_w:
            return None
        top_bpm = self._tops_bpm[self.zone - 1]
        forecast_bpm = max(state.hr_forecast_30s_bpm or 0, state.hr_forecast_60s_bpm or 0)
        if forecast_bpm < top_bpm or state.hr_bpm > top_bpm - LEAST_GAP_BPM:
            return None
        coming_bpm = self._heart_rate.what_if(np.full(HORIZON_S, power_w))
        if not coming_bpm[-1] >= top_bpm:
            return None
        lead_s = int(np.argmax(coming_bpm >= top_bpm)) + 1
        return SOONER * lead_s if lead_s >= LEAST_LEAD_S else None


def w_prime_lasts_s(balance_j: float, over_w: float, rising_w_per_s: float = 0.0) -> float:
    """How long W′ lasts at `over_w` above critical power, on a ramp; infinite if it does last."""
    square = over_w**2 + 2 * rising_w_per_s * balance_j
    if over_w <= 0 or balance_j <= 0 or square < 0:
        return math.inf
    return 2 * balance_j / (over_w + math.sqrt(square))


class Foresight:
    """Warns of leaving a zone and of W′ running out, while there is time to act."""

    def __init__(
        self, announcer: Announcer, thresholds: Thresholds, heart_rate: HeartRateModel
    ) -> None:
        self._announcer, self._cp_w = announcer, thresholds.cp_w
        starts_bpm = hr_zone_starts_bpm(thresholds)
        self._zones = ZoneWatch(starts_bpm, heart_rate) if starts_bpm else None

    def update(
        self, state: State, recent_w: float | None, workout: Workout | None, trusted: bool
    ) -> None:
        """`trusted` is false while the heart rate is stale or the rhythm irregular."""
        if workout and workout.paused:
            workout = None
        if self._zones:
            self._zones.follow(state.hr_bpm if trusted else None, state.power_w)
            if workout is None or _is_settled(workout):
                self._warn_of_zone(self._zones, state, recent_w)
        cp_w, balance_j = self._cp_w, state.w_prime_balance_j
        if cp_w and balance_j and recent_w and min(recent_w, state.power_w or 0) > cp_w:
            held_back = state.plan and state.plan.limit  # so the target is not what will be ridden
            self._warn_of_w_prime(balance_j, recent_w, cp_w, None if held_back else workout)

    def _warn_of_zone(self, zones: ZoneWatch, state: State, power_w: float | None) -> None:
        if not self._announcer.would_say("leaving_zone"):
            return
        if lead_s := zones.leaves_in_s(state, power_w):
            text = f"At this power you leave zone {zones.zone} in {roughly(lead_s)}"
            self._announcer.offer("leaving_zone", text)

    def _warn_of_w_prime(
        self, balance_j: float, recent_w: float, cp_w: float, workout: Workout | None
    ) -> None:
        target_w = workout and workout.power_w(workout.index, workout.elapsed_s)
        if workout and target_w:
            end_w = workout.power_w(workout.index, workout.end_s) or 0.0
            lasts_s = w_prime_lasts_s(
                balance_j, target_w - cp_w, (end_w - target_w) / workout.left_s
            )
            if lasts_s < min(workout.left_s, W_PRIME_PLAN_LEAD_S):
                text = f"W prime runs out in {roughly(lasts_s)}, before this interval ends"
                self._announcer.offer("w_prime", text)
        elif (lasts_s := w_prime_lasts_s(balance_j, recent_w - cp_w)) <= W_PRIME_LEAD_S:
            self._announcer.offer(
                "w_prime", f"At this power W prime runs out in {roughly(lasts_s)}"
            )


def _is_settled(workout: Workout) -> bool:
    """Intervals and ramps are meant to raise the heart rate, and a held one needs no warning."""
    step = workout.step
    if step.hr or (step.power and step.power.end > step.power.start):
        return False
    return workout.elapsed_s >= 180 and workout.left_s > HORIZON_S
