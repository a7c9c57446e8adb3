"""An athlete's sessions over time: the trends that the models give, and where fitness changed."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

import numpy as np
from msgspec import Struct

from stream_drivers.readings import Sport
from stream_engine.settings.coaching import Thresholds
from stream_engine.store.athlete import SPORTS
from stream_engine.store.past import PastSession

Change = Literal["lower_hr", "higher_hr"]
MIN_SESSIONS = 10  # before the day-to-day scatter is known well enough to judge a change
MIN_SCATTER_BPM = 2.0
CLIP = 2.5  # scatters: one feverish ride is no change of fitness


class Entry(Struct, kw_only=True):
    """One session of the history."""

    key: str
    date: str | None  # ISO 8601, in local time
    sport: Sport
    duration_s: float
    hr_mean_bpm: float | None
    power_mean_w: float | None
    load: float | None
    reference_power_w: float | None
    hr_at_reference_bpm: float | None
    half_recovery_s: float | None
    odd_beats_per_h: float | None
    change: Change | None = None  # the session at which a lasting change became clear
    excluded: bool
    source: str
    thresholds: Thresholds


def entries(sessions: Sequence[PastSession], reference_w: float | None = None) -> list[Entry]:
    """In the order given. Each sport has its own trend, and by default its own usual power."""
    by_key: dict[str, Entry] = {}
    for sport in SPORTS:
        own = [past for past in sessions if past.sport == sport]
        power_w = reference_w or _usual_power_w(own)
        by_key |= {past.key: _entry(past, power_w) for past in own}
        trend = [
            e for past in own if (e := by_key[past.key]).hr_at_reference_bpm and not e.excluded
        ]
        for place, change in changes([e.hr_at_reference_bpm or 0 for e in trend]).items():
            trend[place].change = change
    return [by_key[past.key] for past in sessions]


def changes(hr_bpm: Sequence[float]) -> dict[int, Change]:
    """Where a Page-Hinkley test finds that the level has moved, given the series' own scatter."""
    if len(hr_bpm) < MIN_SESSIONS:
        return {}
    from river.drift import PageHinkley

    # From successive differences, which a change of level hardly touches.
    scatter_bpm = max(float(np.median(np.abs(np.diff(hr_bpm)))) / 0.954, MIN_SCATTER_BPM)
    detector = PageHinkley(min_instances=5, delta=0.5, threshold=7)
    found: dict[int, Change] = {}
    first = 0
    for place, value in enumerate(hr_bpm):
        level = float(np.median(hr_bpm[first : max(place, first + 5)]))
        reach = CLIP * scatter_bpm
        detector.update(min(max(value, level - reach), level + reach) / scatter_bpm)
        if detector.drift_detected:
            found[place], first = "lower_hr" if value < level else "higher_hr", place + 1
    return found


def _usual_power_w(sessions: Sequence[PastSession]) -> float | None:
    powers_w = [power_w for past in sessions if (power_w := past.summary.power_mean_w)]
    return max(round(float(np.median(powers_w)), -1), 10) if powers_w else None


def _entry(past: PastSession, reference_w: float | None) -> Entry:
    summary, heart_rate, bouts = past.summary, past.lesson.heart_rate, past.lesson.bouts
    date = datetime.fromtimestamp(past.start_unix_s).astimezone() if past.start_unix_s else None
    hours = summary.duration_s / 3600
    return Entry(
        key=past.key,
        date=date.isoformat(timespec="seconds") if date else None,
        sport=past.sport,
        duration_s=summary.duration_s,
        hr_mean_bpm=summary.hr_mean_bpm,
        power_mean_w=summary.power_mean_w,
        load=summary.training.load,
        reference_power_w=reference_w,
        hr_at_reference_bpm=_tenths(
            heart_rate.steady_hr_bpm(reference_w) if heart_rate and reference_w else None
        ),
        half_recovery_s=_tenths(bouts.half_recovery_s() if bouts else None),
        odd_beats_per_h=_tenths(
            summary.odd_beats / hours if hours and summary.odd_beats is not None else None
        ),
        excluded=past.excluded,
        source=past.source,
        thresholds=past.thresholds,
    )


def _tenths(value: float | None) -> float | None:
    return None if value is None else round(value, 1)
