"""The circular-phase detector of odd beats."""

import numpy as np

from stream_drivers.readings import Rows
from stream_engine.kernels.rows import BLOCK_S, JUDGED, floats
from stream_engine.messages.anomaly import Anomaly
from stream_engine.messages.state import Rhythm, RhythmReason
from stream_engine.models.ecg import EcgReader

ROW = floats(
    *("phase_rad", "phase_drift_rad_s", "phase_diffusion_rad2_s"),
    *("next_beat_from_s", "next_beat_to_s", "pedal_locking", "pedal_locking_chance"),
    "rhythm",  # an index into RHYTHMS
)
RHYTHMS: tuple[tuple[Rhythm | None, RhythmReason | None], ...] = (
    (None, "no_intervals"),
    (None, "warming_up"),
    (None, "smoothed_intervals"),
    (None, "noise"),
    ("regular", None),
    ("irregular", None),
)


class BeatDetector:
    def __init__(self) -> None:
        self.rows = np.zeros(BLOCK_S, ROW)
        self.odd_count: int | None = None  # premature, ventricular, pause; None if it cannot tell

    def update(self, seconds: Rows, beats: Rows, readings: Rows, ecg: EcgReader | None) -> Rows:
        """Take a block, write as many of `rows` as it has seconds, and return `JUDGED` rows."""
        return np.zeros(0, JUDGED)

    def messages(self) -> list[Anomaly]:
        """The messages of the last `update`, in order. Called only if wanted."""
        return []
