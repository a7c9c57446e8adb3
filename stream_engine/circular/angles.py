"""Arithmetic on the circle, and the checks on what the library is given."""

import numpy as np
from numpy.typing import ArrayLike

from stream_drivers.errors import UserError
from stream_drivers.readings import Floats
from stream_engine.kernels.phase import TURN_RAD


class BadData(UserError, ValueError):
    """An array or an argument that the statistic cannot be taken of."""


def wrap(angles: ArrayLike) -> Floats:
    """The same angles in [0, 2π)."""
    # Once is not enough: a tiny negative angle rounds up to 2π.
    return np.asarray(np.asarray(angles, float) % TURN_RAD % TURN_RAD)


def difference(a: ArrayLike, b: ArrayLike) -> Floats:
    """a − b along the shorter arc, in [−π, π)."""
    return wrap(np.subtract(a, b, dtype=float) + np.pi) - np.pi


def circular_mean(angles: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The direction of the mean of exp(iθ), in [0, 2π)."""
    return float(wrap(np.angle(resultant(angles, weights)[0])))


def resultant(angles: ArrayLike, weights: ArrayLike | None = None) -> tuple[complex, float]:
    """The weighted sum of exp(iθ) over the known angles, and the sum of their weights."""
    values = as_series(angles)
    shares = np.ones_like(values) if weights is None else as_series(weights)
    if shares.shape != values.shape or (shares < 0).any():
        raise BadData("there must be one weight for each angle, and none below 0")
    known = np.isfinite(values + shares)
    values, shares = values[known], shares[known]
    if not shares.any():
        raise BadData("there are no angles to average")
    return complex(shares @ np.cos(values), shares @ np.sin(values)), float(shares.sum())


def as_series(values: ArrayLike) -> Floats:
    """One rhythm's values, with NaN for all that is not finite."""
    if np.ndim(values) != 1:
        raise BadData(f"expected one series of values, not an array of shape {np.shape(values)}")
    return as_columns(values)[:, 0]


def as_columns(values: ArrayLike) -> Floats:
    """A copy with a row a sample and a column a rhythm, and NaN for all that is not finite."""
    columns = np.array(values, float, order="C")
    if columns.ndim not in (1, 2) or not columns.size:
        raise BadData(f"expected values with a column a rhythm, not the shape {columns.shape}")
    columns[np.isinf(columns)] = np.nan
    return columns.reshape(len(columns), -1)


def complete_rows(angles: ArrayLike, least: int = 2) -> Floats:
    """The samples at which every rhythm is known."""
    columns = as_columns(angles)
    rows: Floats = columns[~np.isnan(columns).any(axis=1)]
    if len(rows) < least:
        raise BadData(f"this needs at least {least} known angles, and has {len(rows)}")
    return rows


def require_positive(**arguments: float) -> None:
    for name, value in arguments.items():
        if not 0 < value < np.inf:
            raise BadData(f"{name} must be above 0, not {value}")
