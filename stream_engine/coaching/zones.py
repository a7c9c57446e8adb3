"""Where an athlete's zones start."""

from stream_engine.settings.coaching import Thresholds

POWER_PERCENT_OF_FTP = (0, 55, 75, 90, 105, 120, 150)
HR_PERCENT_OF_THRESHOLD = (0, 68, 83, 94, 105)
HR_PERCENT_OF_MAX = (0, 60, 70, 80, 90)  # Polar's, with all that is lower counted into zone 1


def power_zone_starts_w(thresholds: Thresholds) -> tuple[float, ...] | None:
    return _starts(POWER_PERCENT_OF_FTP, thresholds.ftp_w)


def hr_zone_starts_bpm(thresholds: Thresholds) -> tuple[float, ...] | None:
    by_threshold = _starts(HR_PERCENT_OF_THRESHOLD, thresholds.hr_threshold_bpm)
    return by_threshold or _starts(HR_PERCENT_OF_MAX, thresholds.hr_max_bpm)


def _starts(percents: tuple[int, ...], whole: float | None) -> tuple[float, ...] | None:
    return tuple(percent * whole / 100 for percent in percents) if whole else None
