"""Fits as plain data: one object for JSON, and a table for a spreadsheet."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from stream_engine.analysis.fit.derived import Estimate
from stream_engine.analysis.fit.group import pool
from stream_engine.analysis.fit.result import Fit
from stream_engine.analysis.fit.sensitivity import sobol
from stream_engine.kernels.dual_logistic import PARAMS

Description = dict[str, Any]
_COLUMNS = (
    *("source", "bout", "start_s", "end_s", "beats", "left_out"),
    *("sigma_ms", "rmse_ms", "r2", "mape_percent", "divergences", "converged"),
)


def describe(fits: Sequence[Fit], with_sobol: bool = False) -> Description:
    """One fit; or the group under the same keys, with its members in `fits`; or nothing in each."""
    if not fits:
        return dict.fromkeys(("params", "ci95", "r_hat", "ess", "sigma_ms", "rmse_ms", "r2"))
    described = [_one(fit) for fit in fits]
    whole = described[0] if len(fits) == 1 else _group(fits, described)
    if with_sobol:
        spans = [np.subtract(f.beats.span_min, f.beats.span_min[0] if f.bout else 0) for f in fits]
        span = fits[0].beats.span_min if len(fits) == 1 else np.median(spans, axis=0)
        whole["sobol"] = sobol(whole["ci95"], np.linspace(span[0], span[1], 201)).indices
    return whole


def _one(fit: Fit) -> Description:
    posterior, checks = fit.posterior, asdict(fit.checks)
    start_min, end_min = fit.beats.span_min
    return {
        "source": fit.source.encode(errors="replace").decode(),
        "bout": fit.bout,
        "start_s": 60 * start_min,
        "end_s": 60 * end_min,
        "beats": len(fit.beats),
        "left_out": fit.left_out,
        "from_heart_rate": fit.beats.from_heart_rate,
        "params": fit.params,
        "ci95": fit.ci95,
        "r_hat": {name: posterior.r_hat[name] for name in PARAMS},
        "ess": {name: posterior.ess[name] for name in PARAMS},
        "sigma_ms": fit.sigma_ms,
        **{name: checks.pop(name) for name in ("rmse_ms", "r2", "mape_percent")},
        "divergences": posterior.divergences,
        "converged": posterior.converged,
        "chains": len(posterior.draws["c"]),
        "draws": posterior.draws["c"].size,
        "mean": {name: float(draws.mean()) for name, draws in posterior.draws.items()},
        "sd": {name: float(draws.std()) for name, draws in posterior.draws.items()},
        "point": fit.point.params,
        "derived": _estimates(fit.derived),
        "residuals": checks,
    }


def _group(fits: Sequence[Fit], each: list[Description]) -> Description:
    group = pool(fits)
    return {
        "params": {name: group.mean[name].value for name in PARAMS},
        "ci95": {name: group.mean[name][1:] for name in PARAMS},
        "r_hat": {name: max(one["r_hat"][name] for one in each) for name in PARAMS},
        "ess": {name: min(one["ess"][name] for one in each) for name in PARAMS},
        "sigma_ms": group.mean["sigma_ms"].value,
        **{
            name: float(np.mean([one[name] for one in each]))
            for name in ("rmse_ms", "r2", "mape_percent")
        },
        "divergences": sum(one["divergences"] for one in each),
        "converged": all(one["converged"] for one in each),
        "derived": _estimates({name: group.mean[name] for name in fits[0].derived}),
        "spread": _estimates(group.spread),
        "fits": each,
    }


def _estimates(estimates: Mapping[str, Estimate]) -> Description:
    return {name: {"value": e.value, "ci95": (e.low, e.high)} for name, e in estimates.items()}


def to_csv(fits: Sequence[Fit]) -> str:
    """A row a fit. Each estimate is followed by the `_low` and `_high` of its 95% interval."""
    text = io.StringIO()
    rows = [_row(fit) for fit in fits]
    writer = csv.DictWriter(text, list(rows[0]) if rows else _COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _row(fit: Fit) -> Description:
    one = _one(fit)
    row = {name: one[name] for name in _COLUMNS}
    if fit.source.lstrip().startswith(tuple("=+-@")):  # a spreadsheet would run it as a formula
        row["source"] = "'" + row["source"]
    row |= {"r_hat": max(one["r_hat"].values()), "ess": min(one["ess"].values())}
    params = {name: Estimate(value, *fit.ci95[name]) for name, value in fit.params.items()}
    for name, (value, low, high) in (params | fit.derived).items():
        row |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return {name: round(cell, 4) if isinstance(cell, float) else cell for name, cell in row.items()}
