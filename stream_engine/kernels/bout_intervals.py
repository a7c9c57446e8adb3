"""95% intervals of a bout's parameters, when the errors of neighbouring bins are alike.

The data's information is H M⁻¹ H, the inverse of the sandwich covariance: H = Σ w g gᵀ, and M is
the covariance of Σ w g e for errors e that grow with the level and forget over `MEMORY_MIN`.
"""

import math
from typing import Any

import numpy as np

from stream_drivers.jit import kernel, vector_kernel
from stream_engine.kernels.bout_fit import LOWEST, SPREADS, params_of
from stream_engine.kernels.dual_logistic import ALPHA, SIGNS, value_and_gradient
from stream_engine.kernels.linear import cholesky, invert, solve

MEMORY_MIN = 1.0
INFLATION, PRIOR_TRUST = 0.88, 0.5  # set so that 95% of simulated truths fall inside
Z95 = 1.96
# Each interval is symmetric in this power of its parameter. Where the terms overlap, β and δ lie
# along a ridge on which their product is steady: it is straight in 1 / β and δ.
POWERS = (1.0, -1.0, 1.0, 0.5, 0.5, 1.0, 1.0)

INTERVALS = np.dtype(
    [
        ("low", "f8", 7),
        ("high", "f8", 7),
        # Scratch:
        ("bread", "f8", (7, 7)),
        ("meat", "f8", (7, 7)),
        ("information", "f8", (7, 7)),
        ("vector", "f8", 7),
    ]
)


@vector_kernel
def _sum_sandwich(out: Any, curve: Any, w: Any) -> None:
    """M is Σ z zᵀ, where z is what each bin's fresh error adds to Σ w g e."""
    params, z = params_of(curve), out.vector
    for j in range(7):
        z[j] = 0
        for k in range(7):
            out.bread[j, k], out.meat[j, k] = 0, 1e-6 * (j == k)
    kept, beats, levels_ms2 = 0.0, 1e-9, 1e-9
    for i in range(w.size - 1, -1, -1):
        level_ms, g = value_and_gradient(w.t_min[i], params)
        beats += w.beats[i]
        levels_ms2 += w.beats[i] * level_ms**2
        for j in range(7):
            z[j] = kept * z[j] + w.beats[i] * level_ms * g[j]
        kept = math.exp((w.t_min[i - 1] - w.t_min[i]) / MEMORY_MIN) if i else 0.0
        for j in range(7):
            for k in range(7):
                out.bread[j, k] += w.beats[i] * g[j] * g[k]
                out.meat[j, k] += (1 - kept**2) * z[j] * z[k]
    for j in range(7):
        for k in range(7):
            out.meat[j, k] *= curve.error_ms2 * beats / levels_ms2


@kernel
def find_intervals(out: Any, curve: Any, w: Any) -> None:
    """Write `out.low` and `out.high`. What the data cannot tell has the width of its prior."""
    _sum_sandwich(out, curve, w)
    informed = cholesky(out.meat)
    for j in range(7):
        for k in range(7):
            out.vector[k] = out.bread[j, k]
        solve(out.meat, out.vector)
        for k in range(7):
            total = 0.0
            for i in range(7):
                total += out.bread[k, i] * out.vector[i]
            out.information[j, k] = total / INFLATION if informed else 0.0
        out.information[j, j] += (
            PRIOR_TRUST / (SPREADS[j] * (curve.params[j] if j == ALPHA else 1)) ** 2
        )
    cholesky(out.information)
    invert(out.information, out.bread)
    for k in range(7):
        free, reach, power = curve.fit.free[k], Z95 * math.sqrt(out.bread[k, k]), POWERS[k]
        down, up = -reach, reach
        if SIGNS[k]:
            down = math.log(max(1 - power * reach, 1e-9)) / power
            up = math.log(max(1 + power * reach, 1e-9)) / power
        least, most = max(free + down, LOWEST[k]), min(free + up, curve.fit.high[k])
        if SIGNS[k]:
            least, most = SIGNS[k] * math.exp(least), SIGNS[k] * math.exp(most)
        out.low[k], out.high[k] = min(least, most), max(least, most)
