"""An athlete's thresholds, and how they are coached."""

from stream_engine.settings.base import Group


class Thresholds(Group, frozen=True):
    """What the athlete knows of themselves. A number that needs a missing one is null."""

    ftp_w: float | None = None
    cp_w: float | None = None
    w_prime_j: float | None = None
    hr_rest_bpm: float | None = None
    hr_threshold_bpm: float | None = None
    hr_max_bpm: float | None = None


class CoachingSettings(Group, frozen=True):
    """Cues, and the limits on the trainer."""
