"""Loads every kernel that a live session calls, so that none compiles in mid-ride."""

import numpy as np

from stream_drivers.gatt.polar import ECG_HZ
from stream_drivers.readings import Channel, Reading
from stream_engine.kernels.likeness import least_distance
from stream_engine.session import Session, Start


def warm_up(ecg: bool, export: bool = False) -> None:
    session = Session(Start(coached=True, ecg_hz=float(ECG_HZ) if ecg else None))
    for t_s in range(3):
        values = {Channel.HR_BPM: 60, Channel.RR_MS: 1000, Channel.POWER_W: 100, Channel.ECG_MV: 0}
        session.feed([Reading(t_s, channel, value) for channel, value in values.items()])
        session.advance(t_s)
    session.heart_rate.what_if(np.full(60, 100.0))
    session.heart_rate.power_for(120.0)
    session.bouts.seconds_until_recovered(0.5)
    session.close()
    session.lesson()
    stored = np.frombuffer(b"1", np.uint8)
    least_distance(stored, stored, 0, 0, 1)
    if export:
        from stream_drivers.files.fit.wire import checksum

        checksum(stored)
