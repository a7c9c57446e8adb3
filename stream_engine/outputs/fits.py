"""Full fits as text for a terminal, from what `analysis.fit.describe` gives."""

from collections.abc import Iterator, Sequence

from stream_engine.analysis.fit import DERIVED
from stream_engine.analysis.fit.table import Description
from stream_engine.outputs.words import clock, printable

_MEANINGS = {
    "alpha_ms": "resting RR interval",
    "beta_ms": "size of the drop",
    "c": "share of the drop regained",
    "lambda_per_min": "steepness of the drop",
    "phi_per_min": "steepness of the recovery",
    "tau_min": "midpoint of the drop",
    "delta_min": "from there to the recovery's",
}
_COMPARED = ("rest_hr_bpm", "peak_hr_bpm", "half_recovery_s", "recovery_60s_bpm")


def lines(described: Description) -> Iterator[str]:
    if "fits" in described:
        yield from _each(described["fits"])
        yield f"\nThe group of {len(described['fits'])}: its means, and the deviation between fits"
    else:
        yield _heading(described)
    yield ""
    yield from _aligned([*_parameters(described), [], *_derived(described)])
    yield ""
    yield (
        f"R² {described['r2']:.3f}, RMSE {described['rmse_ms']:.1f} ms, "
        f"MAPE {described['mape_percent']:.1f}%, σ {described['sigma_ms']:.1f} ms"
    )
    if checks := described.get("residuals"):
        yield (
            f"Residuals: lag-1 correlation {checks['autocorrelation'][0]:.2f}, skewness "
            f"{checks['skewness']:.2f}, {checks['outliers_percent']:.1f}% beyond 3 deviations"
        )
    verdict = "converged" if described["converged"] else "NOT converged"
    yield f"NUTS: {verdict}; divergences: {described['divergences']}"


def _name(fit: Description) -> str:
    return printable(fit["source"]) + (f", effort {fit['bout']}" if fit["bout"] else "")


def _window(fit: Description) -> str:
    return f"{clock(fit['start_s'])} to {clock(fit['end_s'])}"


def _heading(fit: Description) -> str:
    what = "heart rates" if fit["from_heart_rate"] else "beats"
    return f"{_name(fit)}: {_window(fit)}, {fit['beats']:,} {what}, {fit['left_out']:,} left out"


def _each(fits: Sequence[Description]) -> Iterator[str]:
    rows = [["", "window", *_COMPARED, "r2"]]
    for fit in fits:
        values = [_number(name, fit["derived"][name]["value"]) for name in _COMPARED]
        rows.append([_name(fit), _window(fit), *values, f"{fit['r2']:.2f}"])
    return _aligned(rows, last=">")


def _parameters(described: Description) -> Iterator[list[str]]:
    sobol, spread = described.get("sobol"), described.get("spread")
    extras = ["deviation"] if spread else ["R-hat", "ESS"]
    yield ["", "value", "95% interval", *extras, *(["Sobol"] if sobol else []), ""]
    for name, value in described["params"].items():
        row = _estimate(described, name, value, described["ci95"][name])
        row += (
            [] if spread else [f"{described['r_hat'][name]:.3f}", f"{described['ess'][name]:.0f}"]
        )
        yield [*row, *([f"{sobol[name]:.3f}"] if sobol else []), _MEANINGS[name]]


def _derived(described: Description) -> Iterator[list[str]]:
    for name, estimate in described["derived"].items():
        yield [*_estimate(described, name, estimate["value"], estimate["ci95"]), DERIVED[name]]


def _estimate(described: Description, name: str, value: float, ends: Sequence[float]) -> list[str]:
    row = [name, _number(name, value), " to ".join(_number(name, end) for end in ends)]
    if "spread" in described:
        row.append(_number(name, described["spread"][name]["value"]))
    return row


def _number(name: str, value: float) -> str:
    return f"{value:z.0f}" if name.endswith(("_ms", "_s", "_bpm")) else f"{value:z.2f}"


def _aligned(rows: list[list[str]], last: str = "<") -> Iterator[str]:
    """The first column to the left and the rest to the right, but for the `last` of each row."""
    count = max(map(len, rows))
    widths = [
        max(len(row[k]) for row in rows if k < len(row) - (last == "<" and k < count - 1))
        for k in range(count)
    ]
    for row in rows:
        sides = ["<", *">" * (len(row) - 2), last]
        cells = zip(row, sides, widths, strict=False)
        yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip()
