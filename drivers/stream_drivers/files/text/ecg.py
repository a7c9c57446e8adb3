"""An ECG in a table: its unit, and an even clock for its samples."""

import numpy as np

from stream_drivers.errors import UserError
from stream_drivers.files.timeline import Draft
from stream_drivers.readings import Channel, Floats

_MV_PER_UNIT = {"uv": 1e-3, "mv": 1.0, "v": 1e3}
_USUAL_SWINGS = {"v": (1e-4, 0.02), "mv": (0.05, 20.0), "uv": (50.0, 20_000.0)}
_RATES_HZ = (40.0, 20_000.0)
_RATE_FROM_S = 30.0  # so that a file cut short has the same rate


def add(draft: Draft, t_s: Floats, values: Floats, unit: str) -> None:
    known = ~np.isnan(values)
    if known.sum() < 2:
        return
    order = np.argsort(t_s[known], kind="stable")
    t_s, values = t_s[known][order], values[known][order]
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
    firsts = np.flatnonzero(np.diff(t_s, prepend=-np.inf) > 0)
    if len(firsts) < 2:
        return t_s, 0.0
    counts, steps_s = np.diff(firsts, append=len(t_s)), np.diff(t_s[firsts])
    head = max(1, int(np.searchsorted(t_s[firsts], t_s[0] + _RATE_FROM_S)))
    periods_s = (steps_s / counts[:-1])[:head]
    unbroken = periods_s < 2.5 * np.median(periods_s)
    rate_hz = float(counts[:-1][:head][unbroken].sum() / steps_s[:head][unbroken].sum())
    if len(firsts) < len(t_s):
        within_s = (np.arange(len(t_s)) - np.repeat(firsts, counts)) / rate_hz
        t_s = np.maximum.accumulate(t_s + within_s)
    return t_s, rate_hz


def _unit_of(values: Floats) -> str:
    low, high = np.percentile(values[:5000], [0.5, 99.5])
    for unit, (least, most) in _USUAL_SWINGS.items():
        if least <= high - low <= most:
            return unit
    raise UserError("its ECG has no unit; give --ecg-unit uv, mv or v")
