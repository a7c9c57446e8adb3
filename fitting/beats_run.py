"""Runs the beat detector alone on a whole recording, as a session would."""

from typing import NamedTuple

import numpy as np

from stream_drivers.readings import Channel, series
from stream_engine.kernels.rows import BLOCK_READINGS, BLOCK_S
from stream_engine.models.beats import BeatDetector
from stream_engine.models.ecg import EcgReader
from stream_engine.models.intake import Intake


class Result(NamedTuple):
    judged: np.ndarray  # a row for each beat
    rows: np.ndarray  # a row for each second
    messages: list
    odd_count: int | None


def intervals(rr_ms, first_s=0):
    return series(Channel.RR_MS, first_s + np.cumsum(rr_ms) / 1000, rr_ms)


def samples(mv, rate_hz):
    return series(Channel.ECG_MV, np.arange(len(mv)) / rate_hz, mv)


def run(readings, ecg_hz=None, networks=None, block_s=BLOCK_S):
    """It goes on for a few silent seconds after the readings, so that every beat is judged."""
    intake, detector = Intake(10, None), BeatDetector(networks)
    if ecg_hz:
        intake.ecg = EcgReader(ecg_hz, networks)
        block_s = min(block_s, int(0.9 * BLOCK_READINGS / ecg_hz))
    times_s, judged, rows, messages = readings["t_s"].copy(), [], [], []
    end_s = int(times_s[-1]) + 8
    for first_s in range(0, end_s, block_s):
        count = min(block_s, end_s - first_s)
        first, last = times_s.searchsorted([first_s - 1, first_s + count - 1], "right")
        intake.put(readings[first:last])
        intake.advance(count)
        judged.append(
            detector.update(intake.seconds, intake.beats, intake.readings, intake.ecg).copy()
        )
        rows.append(detector.rows[:count].copy())
        messages += detector.messages()
    return Result(np.concatenate(judged), np.concatenate(rows), messages, detector.odd_count)
