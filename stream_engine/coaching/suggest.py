"""Thresholds that past sessions suggest. They are shown, and never used unasked."""

from collections.abc import Iterable

import numpy as np

from stream_engine.messages.coaching import Totals
from stream_engine.settings.coaching import Thresholds

FTP_SHARES = {1200: 0.95, 3600: 1.0}  # of the best power of each length
HR_THRESHOLD_SHARES = {1200: 0.95, 3600: 1.0}
CRITICAL_POWER_S = (180, 300, 720)
HR_MAX_S = 30  # long enough that a strap's spike does not set it


def suggest_thresholds(sessions: Iterable[Totals]) -> Thresholds:
    """From the best efforts of one sport. They are too low unless those efforts were all-out."""
    power_w: dict[int, float] = {}
    hr_bpm: dict[int, float] = {}
    for effort in (effort for totals in sessions for effort in totals.best_efforts):
        for bests, value in ((power_w, effort.power_w), (hr_bpm, effort.hr_bpm)):
            bests[effort.duration_s] = max(bests.get(effort.duration_s, 0.0), value or 0.0)
    cp_w, w_prime_j = _critical_power(power_w)
    hr_max_bpm = _within(hr_bpm.get(HR_MAX_S, 0.0), 100, 230)
    return Thresholds(
        ftp_w=_within(_highest(power_w, FTP_SHARES), 20, 1000),
        cp_w=cp_w,
        w_prime_j=w_prime_j,
        hr_threshold_bpm=_within(
            _highest(hr_bpm, HR_THRESHOLD_SHARES), 90, (hr_max_bpm or 221) - 1
        ),
        hr_max_bpm=hr_max_bpm,
    )


def _highest(bests: dict[int, float], shares: dict[int, float]) -> float:
    return max(share * bests.get(duration_s, 0.0) for duration_s, share in shares.items())


def _critical_power(power_w: dict[int, float]) -> tuple[float | None, float | None]:
    """The line work = W′ + CP · time, if it gives a W′ that people have."""
    work_j = [duration_s * power_w.get(duration_s, 0.0) for duration_s in CRITICAL_POWER_S]
    slope_w, intercept_j = np.polyfit(CRITICAL_POWER_S, work_j, 1)
    cp_w, w_prime_j = _within(slope_w, 20, 1000), _within(round(intercept_j, -2), 5000, 40_000)
    return (cp_w, w_prime_j) if all(work_j) and cp_w and w_prime_j else (None, None)


def _within(value: float, least: float, most: float) -> float | None:
    return float(round(value)) if least <= round(value) <= most else None
