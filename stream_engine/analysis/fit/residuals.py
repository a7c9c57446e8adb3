"""How well a curve fits, and what is left over."""

import math
from dataclasses import dataclass

import numpy as np

from stream_drivers.readings import Floats

LAGS = 10


@dataclass(frozen=True)
class Checks:
    r2: float
    rmse_ms: float
    mape_percent: float
    bias_ms: float  # the mean residual
    skewness: float  # 0 for normal noise
    excess_kurtosis: float  # 0 for normal noise
    outliers_percent: float  # beyond 3 deviations; 0.27 for normal noise
    spread_ratio: float  # the deviation in the lower half of the curve over that in the upper
    autocorrelation: list[float]  # at lags of 1 to 10 beats
    partial_autocorrelation: list[float]
    ljung_box_p: float  # small if the residuals are correlated, as those of real beats are


def check(rr_ms: Floats, fitted_ms: Floats) -> Checks:
    errors = rr_ms - fitted_ms
    deviation = max(float(errors.std()), 1e-9)
    z, count = (errors - errors.mean()) / deviation, len(errors)
    correlations = np.array([z[lag:] @ z[:-lag] for lag in range(1, LAGS + 1)]) / count
    low = fitted_ms <= (fitted_ms.min() + fitted_ms.max()) / 2
    spreads = [math.sqrt(z[part] @ z[part] / max(part.sum(), 1)) for part in (low, ~low)]
    ljung_box = count * (count + 2) * (correlations**2 / (count - np.arange(1, LAGS + 1))).sum()
    return Checks(
        r2=r_squared(rr_ms, fitted_ms),
        rmse_ms=math.sqrt(errors @ errors / count),
        mape_percent=100 * float(np.abs(errors / rr_ms).mean()),
        bias_ms=float(errors.mean()),
        skewness=float((z**3).mean()),
        excess_kurtosis=float((z**4).mean() - 3),
        outliers_percent=100 * float((np.abs(z) > 3).mean()),
        spread_ratio=spreads[0] / max(spreads[1], 1e-9),
        autocorrelation=correlations.tolist(),
        partial_autocorrelation=_partial(correlations),
        ljung_box_p=_chi_squared_tail(float(ljung_box)),
    )


def r_squared(rr_ms: Floats, fitted_ms: Floats) -> float:
    variance = float(rr_ms.var())
    return 1 - float(((rr_ms - fitted_ms) ** 2).mean()) / variance if variance else 0.0


def _partial(correlations: Floats) -> list[float]:
    """The last coefficient of the Yule–Walker autoregression of each order."""
    lags = np.arange(LAGS)
    matrix = np.append(1, correlations)[np.abs(lags - lags[:, None])]
    return [float(np.linalg.solve(matrix[:n, :n], correlations[:n])[-1]) for n in lags + 1]


def _chi_squared_tail(statistic: float) -> float:
    """With `LAGS` degrees of freedom. An even number has this closed form, which spares scipy."""
    half = statistic / 2
    return math.exp(-half) * sum(half**k / math.factorial(k) for k in range(LAGS // 2))
