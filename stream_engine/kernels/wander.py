"""How well each of many noise models explains the residuals about a fitted curve.

A bin's noise is white noise and a fast Ornstein–Uhlenbeck process, both of which grow with the RR
interval, and a slow one that does not. The likelihood is the restricted one, which allows for the
part of the noise that the fit has absorbed.
"""

import math

import numpy as np

from stream_drivers.jit import kernel, vector_kernel
from stream_drivers.readings import Floats, Rows
from stream_engine.kernels.linear import cholesky

COLUMNS = 8

BIN = np.dtype(
    [
        ("columns", "f8", COLUMNS),  # the curve's seven slopes, and the residual
        ("white", "f8"),  # the white noise's variance
        ("reach", "f8", 2),  # how much of the fast and of the slow process shows in this bin
        ("kept", "f8", 2),  # and how much of each is left from the bin before
    ]
)

CANDIDATE = np.dtype(
    [
        ("variances", "f8", 2),  # of the two processes, in the white noise's units
        ("log_likelihood", "f8"),
        ("unit_ms2", "f8"),  # the posterior mean of those units
        # Scratch:
        ("means", "f8", (2, COLUMNS)),
        ("misses", "f8", COLUMNS),
        ("products", "f8", (COLUMNS, COLUMNS)),
    ]
)


@vector_kernel
def _whiten(bins: Rows, candidate: np.void) -> float:
    """Kalman-filter every column, summing the innovations' products. Returns log det Σ."""
    fast, slow = candidate["variances"][0], candidate["variances"][1]
    means, misses, products = candidate["means"], candidate["misses"], candidate["products"]
    var_f = var_s = cov = log_det = 0.0
    for row in bins:
        a, b, reach_f, reach_s = row["kept"][0], row["kept"][1], row["reach"][0], row["reach"][1]
        var_f, var_s = a * a * var_f + fast * (1 - a * a), b * b * var_s + slow * (1 - b * b)
        cov *= a * b
        with_f, with_s = reach_f * var_f + reach_s * cov, reach_f * cov + reach_s * var_s
        precision = 1 / (reach_f * with_f + reach_s * with_s + row["white"])
        gain_f, gain_s = with_f * precision, with_s * precision
        var_f, var_s, cov = var_f - gain_f * with_f, var_s - gain_s * with_s, cov - gain_f * with_s
        log_det -= math.log(precision)
        for j in range(COLUMNS):
            misses[j] = row["columns"][j] - reach_f * a * means[0, j] - reach_s * b * means[1, j]
            means[0, j] = a * means[0, j] + gain_f * misses[j]
            means[1, j] = b * means[1, j] + gain_s * misses[j]
        for j in range(COLUMNS):
            for k in range(COLUMNS):
                products[j, k] += precision * misses[j] * misses[k]
    return log_det


@kernel
def weigh(bins: Rows, candidates: Rows) -> None:
    """Score fresh `CANDIDATE` rows, with the curve and the noise's overall size integrated out."""
    freedom = len(bins) - 7
    for candidate in candidates:
        log_det, factor = _whiten(bins, candidate), candidate["products"]
        if not cholesky(factor):
            candidate["log_likelihood"] = -math.inf
            continue
        for k in range(7):
            log_det += 2 * math.log(factor[k, k])
        squares = factor[7, 7] ** 2
        candidate["log_likelihood"] = -(log_det + freedom * math.log(squares)) / 2
        candidate["unit_ms2"] = squares / (freedom - 2)


@vector_kernel
def project(bins: Rows, parts: Floats) -> None:
    """Add the covariance of the seven slopes' products with the white, fast and slow noise."""
    for j in range(7):
        for k in range(7):
            fast = slow = 0.0  # slope k over the earlier bins, as far as each process recalls them
            white_sum = fast_sum = slow_sum = 0.0
            for row in bins:
                own, other, reach = row["columns"][j], row["columns"][k], row["reach"]
                fast, slow = fast * row["kept"][0], slow * row["kept"][1]
                white_sum += own * row["white"] * other / 2
                fast_sum += own * reach[0] * (fast + reach[0] * other / 2)
                slow_sum += own * reach[1] * (slow + reach[1] * other / 2)
                fast, slow = fast + reach[0] * other, slow + reach[1] * other
            for part, half in enumerate((white_sum, fast_sum, slow_sum)):
                parts[part, j, k] += half
                parts[part, k, j] += half
