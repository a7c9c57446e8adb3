"""The message of each second."""

from typing import Annotated, Literal

from stream_engine.messages.base import Message, Value, doc
from stream_engine.messages.coaching import PlanState

Rhythm = Literal["regular", "irregular"]
RhythmReason = Literal["no_intervals", "warming_up", "smoothed_intervals", "noise"]


class State(Message):
    """Each whole second in which a sensor is live."""

    hr_bpm: Annotated[Value, doc("The latest heart rate, or that of the recent intervals")] = None
    power_w: Annotated[Value, doc("The latest power")] = None
    cadence_rpm: Annotated[Value, doc("The latest cadence")] = None
    speed_m_s: Annotated[Value, doc("The latest speed")] = None
    balance_percent: Annotated[Value, doc("One pedal's share of the power")] = None

    hr_expected_bpm: Annotated[Value, doc("From power and earlier sessions alone")] = None
    hr_excess_bpm: Annotated[Value, doc("How far today's heart rate runs above that")] = None
    hr_learned_share: Annotated[Value, doc("0 is the population's model; 1 is personal")] = None
    hr_forecast_30s_bpm: Annotated[Value, doc("From all readings so far; never from a plan")] = None
    hr_forecast_30s_low_bpm: Annotated[Value, doc("Low end of its 80% band")] = None
    hr_forecast_30s_high_bpm: Annotated[Value, doc("High end of its 80% band")] = None
    hr_forecast_60s_bpm: Annotated[Value, doc("Likewise, a minute ahead")] = None
    hr_forecast_60s_low_bpm: Annotated[Value, doc("Low end of its 80% band")] = None
    hr_forecast_60s_high_bpm: Annotated[Value, doc("High end of its 80% band")] = None

    rr_forecast_60s_ms: Annotated[Value, doc("The RR interval a minute ahead")] = None
    recovered_share: Annotated[Value, doc("How much of the present recovery is done")] = None

    phase_rad: Annotated[Value, doc("The heart's phase now: 0 at a beat, 2π at the next")] = None
    phase_drift_rad_s: Annotated[Value, doc("How fast the phase turns")] = None
    phase_diffusion_rad2_s: Annotated[Value, doc("How fast its variance grows")] = None
    next_beat_from_s: Annotated[Value, doc("Start of the next beat's 95% window")] = None
    next_beat_to_s: Annotated[Value, doc("End of that window")] = None
    pedal_locking: Annotated[Value, doc("Phase-locking value of heart and pedals")] = None
    pedal_locking_chance: Annotated[Value, doc("What chance exceeds one time in 20")] = None

    weighted_power_w: Annotated[Value, doc("Fourth-power mean of the 30 s power so far")] = None
    intensity: Annotated[Value, doc("Weighted power over FTP")] = None
    load: Annotated[Value, doc("100 is an hour at FTP")] = None
    w_prime_balance_j: Annotated[Value, doc("Work left above critical power")] = None
    trimp: Annotated[Value, doc("Banister's training impulse so far")] = None
    decoupling_percent: Annotated[Value, doc("Loss of watts a beat, half against half")] = None
    recovery_60s_bpm: Annotated[Value, doc("Fall in the minute after the last hard effort")] = None
    rmssd_ms: Annotated[Value, doc("RMSSD of the last 120 s of normal beats")] = None
    sdnn_ms: Annotated[Value, doc("SDNN of the same beats")] = None
    dfa_alpha1: Annotated[Value, doc("DFA α1 of the last 120 s")] = None
    artefacts_percent: Annotated[Value, doc("The share of intervals that α1 left out")] = None

    # The fields above are columns of the models' rows; those below are not plain numbers.
    beats_s: Annotated[list[float], doc("The beats since the last `state`")] = []  # noqa: RUF012
    rr_ms: Annotated[list[Value], doc("The intervals that they end")] = []  # noqa: RUF012
    rhythm: Annotated[Rhythm | None, doc("A description of the beats, not a diagnosis")] = None
    rhythm_reason: Annotated[RhythmReason | None, doc("Why `rhythm` is null")] = None
    hr_zone: Annotated[int | None, doc("1 to 5")] = None
    power_zone: Annotated[int | None, doc("1 to 7")] = None
    plan: Annotated[PlanState | None, doc("Where the athlete is in a plan")] = None
