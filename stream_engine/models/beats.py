"""The circular-phase detector of odd beats."""

import math

import numpy as np

from stream_drivers.readings import Rows
from stream_engine.kernels.beat_queue import AHEAD
from stream_engine.kernels.beats import DETECTOR, ROW, detect
from stream_engine.kernels.rows import BLOCK_READINGS, BLOCK_S, JUDGED, PREMATURE
from stream_engine.messages.anomaly import Anomaly, AnomalyType
from stream_engine.messages.state import Rhythm, RhythmReason
from stream_engine.models.beats_networks import fitted
from stream_engine.models.ecg import NO_SHAPES, EcgReader

# By the `rhythm` of a row.
RHYTHMS: tuple[tuple[Rhythm | None, RhythmReason | None], ...] = (
    (None, "no_intervals"),
    (None, "warming_up"),
    (None, "smoothed_intervals"),
    (None, "noise"),
    ("regular", None),
    ("irregular", None),
)
TYPES: tuple[AnomalyType, ...] = ("premature", "ventricular", "pause", "missed", "extra")


class BeatDetector:
    """Labels each beat, two beats after it, and describes the phase and the rhythm each second."""

    def __init__(self, networks: Rows | None = None) -> None:
        self.rows = np.empty(BLOCK_S, ROW)
        self._networks = fitted() if networks is None else networks
        self._state = np.zeros(1, DETECTOR)
        self._judged = np.empty(BLOCK_READINGS + AHEAD, JUDGED)
        self._count = 0

    @property
    def odd_count(self) -> int | None:
        """Premature and ventricular beats and pauses so far; None if it could not have told."""
        count = int(self._state["odd_count"][0])
        return count if count or self._state["could_tell"][0] else None

    def update(self, seconds: Rows, beats: Rows, readings: Rows, ecg: EcgReader | None) -> Rows:
        """Take a block, write as many of `rows` as it has seconds, and return `JUDGED` rows."""
        block = seconds, beats, readings, ecg.shapes if ecg else NO_SHAPES
        self._count = detect(self._state, self._networks, block, self.rows, self._judged)
        return self._judged[: self._count]

    def messages(self) -> list[Anomaly]:
        """The messages of the last `update`, in order. Called only if wanted."""
        return [
            Anomaly(
                t_s=known_s,
                beat_s=beat_s,
                type=TYPES[label - PREMATURE],
                rr_ms=None if math.isnan(rr_ms) else round(rr_ms, 1),
                score=round(score, 1),
            )
            for beat_s, rr_ms, known_s, score, label, _ in self._odd_beats()
        ]

    def _odd_beats(self) -> list[tuple[float, float, float, float, int, bool]]:
        judged = self._judged[: self._count]
        if self._count > 8:  # for a second's few beats, Python is quicker than numpy
            judged = judged[judged["label"] >= PREMATURE]
        return [row for row in judged.tolist() if row[4] >= PREMATURE]
