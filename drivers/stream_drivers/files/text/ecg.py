"""An ECG in a table: its unit, and an even clock for its samples."""

import numpy as np

from stream_drivers.errors import UserError
from stream_drivers.files.timeline import Draft, in_order
from stream_drivers.readings import Channel, Floats

_MV_PER_UNIT = {"uv": 1e-3, "mv": 1.0, "v": 1e3}
_USUAL_SWINGS = {"v": (1e-4, 0.02), "mv": (0.05, 20.0), "uv": (50.0, 20_000.0)}
_RATES_HZ = (40.0, 20_000.0)
_RATE_FROM_S = 30.0  # so that a file cut short has the same rate


def add(draft: Draft, t_s: Floats, values: Floats, unit: str) -> None:
    if np.isnan(values).any() or not in_order(t_s):
        rows = np.flatnonzero(~np.isnan(values))
        rows = rows[np.argsort(t_s[rows], kind="stable")]
        t_s, values = t_s[rows], values[rows]
    if len(t_s) < 2:
        return
    t_s, rate_hz = _evened(t_s)
    if not _RATES_HZ[0] <= rate_hz <= _RATES_HZ[1]:
        raise UserError(
            f"its ECG has {rate_hz:.3g} samples a second by its times; "
            f"{_RATES_HZ[0]:g} to {_RATES_HZ[1]:g} are read, so check their unit"
        )
    draft.ecg_hz = round(rate_hz, 1)
    draft.add_table(t_s, {Channel.ECG_MV: values * _MV_PER_UNIT[unit or _unit_of(values)]})


def _evened(t_s: Floats) -> tuple[Floats, float]:
    """The samples' times and rate. Samples that share their packet's stamp are spread out."""
    head_s = t_s[: np.searchsorted(t_s, t_s[0] + _RATE_FROM_S)]
    stamps_s, counts = np.unique(head_s, return_counts=True)
    if len(stamps_s) < 2:
        return t_s, 0.0
    steps_s, counts = np.diff(stamps_s), counts[:-1]
    unbroken = steps_s / counts < 2.5 * np.median(steps_s / counts)
    rate_hz = float(counts[unbroken].sum() / steps_s[unbroken].sum())
    if len(stamps_s) < len(head_s):
        within_s = (np.arange(len(t_s)) - np.searchsorted(t_s, t_s)) / rate_hz
        t_s = np.maximum.accumulate(t_s + within_s)
    return t_s, rate_hz


def _unit_of(values: Floats) -> str:
    low, high = np.percentile(values[:5000], [0.5, 99.5])
    for unit, (least, most) in _USUAL_SWINGS.items():
        if least <= high - low <= most:
            return unit
    raise UserError("its ECG has no unit; give --ecg-unit uv, mv or v")
