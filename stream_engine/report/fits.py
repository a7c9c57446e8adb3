"""The page of a full fit, or of a group of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from stream_engine.analysis.fit import DERIVED, Estimate, Fit, Group, pool
from stream_engine.outputs.words import clock
from stream_engine.report import curve, posterior
from stream_engine.report.curve import number
from stream_engine.report.page import Lead, Section, Table, Tile, counted, file_name, render
from stream_engine.report.posterior import SAMPLED

MOST_IN_FULL = 6  # of a larger group, only the tables and the curves are shown
HEADLINES = {
    "rest_hr_bpm": ("Before", "bpm"),
    "peak_hr_bpm": ("Peak", "bpm"),
    "half_recovery_s": ("Half recovery", "s"),
    "recovery_60s_bpm": ("Fall in a minute", "bpm"),
}


def of_fits(fits: Sequence[Fit]) -> str:
    """The page of one or more results of `analysis.fit`."""
    if len(fits) == 1:
        return render(_lead(fits[0]), _in_full(fits[0]))
    group = pool(fits)
    sections = [_together(group), _side_by_side(fits)]
    for k, fit in enumerate(fits if len(fits) <= MOST_IN_FULL else [], 1):
        sections += [replace(each, title=f"Fit {k}: {each.title}") for each in _in_full(fit)]
    return render(_group_lead(fits, group), sections)


def _name(fit: Fit) -> str:
    return file_name(fit.source) + (f", effort {fit.bout}" if fit.bout else "")


def _window(fit: Fit) -> str:
    return " to ".join(map(clock, posterior.span_s(fit)))


def _story(estimates: dict[str, Estimate]) -> str:
    rest, peak, half = (estimates[name] for name in [*HEADLINES][:3])
    return (
        f"heart rate rose from {rest.value:.0f} to {peak.value:.0f} bpm. Half of the recovery took "
        f"{half.value:.0f} s (95% interval: {half.low:.0f} to {half.high:.0f} s), and "
        f"{estimates['regained_share'].value:.0%} of the change had come back by the end."
    )


def _tiles(estimates: dict[str, Estimate]) -> list[Tile]:
    return [Tile(label, number(estimates[k].value), unit) for k, (label, unit) in HEADLINES.items()]


def _unconverged(fits: Sequence[Fit]) -> list[str]:
    return [
        f"{_name(fit) or 'A fit'}: the chains did not converge, so its intervals are rough."
        for fit in fits
        if not fit.posterior.converged
    ]


def _lead(fit: Fit) -> Lead:
    checks, what = fit.checks, "heart rate" if fit.beats.from_heart_rate else "beat"
    quality = (
        f"The curve explains {checks.r2:.0%} of the variation in {counted(len(fit.beats), what)}, "
        f"from {_window(fit)}"
    )
    quality += f"; the preparation left out {fit.left_out:,} more." if fit.left_out else "."
    tiles = [
        *_tiles(fit.derived),
        Tile("R²", number(checks.r2, 3)),
        Tile("RMSE", number(checks.rmse_ms, 1), "ms"),
        Tile("MAPE", number(checks.mape_percent, 1), "%"),
    ]
    story = [f"The {_story(fit.derived)}", quality]
    return Lead("An effort and its recovery", [_name(fit)], story, tiles, _unconverged([fit]))


def _group_lead(fits: Sequence[Fit], group: Group) -> Lead:
    sources = {fit.source for fit in fits}
    byline = file_name(fits[0].source) if len(sources) == 1 else counted(len(sources), "recording")
    story = [f"On average, the {_story(group.mean)}"]
    title = f"{len(fits)} efforts and their recoveries"
    return Lead(title, [byline], story, _tiles(group.mean), _unconverged(fits))


def _in_full(fit: Fit) -> Iterator[Section]:
    curves = [posterior.fitted_curve(fit), posterior.sampled_curves(fit), posterior.terms(fit)]
    yield Section("The curve", "", curves)
    yield Section("Estimates", _sampling(fit), [_parameters(fit), _derived(fit)])
    text = "What each parameter could be, given these beats. The middle 90% is shaded."
    yield Section("Posterior densities", text, [posterior.density(fit, name) for name in SAMPLED])
    text = "Each colour is a chain, draw by draw. Chains that agree overlap, with no drift."
    yield Section("Traces", text, [posterior.chains(fit, name) for name in SAMPLED])
    text = "A slanted cloud means that the beats fix a mix of the two better than either alone."
    yield Section("Pairs", text, posterior.pairs(fit))
    yield Section("Residuals", _residuals(fit), posterior.residuals(fit))
    beats, axes = posterior.beats(fit, posterior.MOST_DOTS // 2)
    yield curve.sliders(fit.params, posterior.span_s(fit), beats, axes, "these beats")


def _sampling(fit: Fit) -> str:
    options, (chains, draws) = fit.options, fit.posterior.draws["c"].shape
    prior = options.prior if isinstance(options.prior, str) else "given"
    return (
        f"NUTS ran {chains} chains of {draws:,} draws, with "
        f"{counted(fit.posterior.divergences, 'divergence')}. Preparation: {options.preprocess}; "
        f"priors: {prior}; noise: {options.noise}; seed: {options.seed}."
    )


def _parameters(fit: Fit) -> Table:
    result, values = fit.posterior, fit.params | {"sigma_ms": fit.sigma_ms}
    rows = [
        [
            _meaning(name),
            each.show(values[name]),
            each.show_interval(*result.interval(name)),
            number(result.r_hat[name], 3),
            f"{result.ess[name]:,.0f}",
        ]
        for name, each in SAMPLED.items()
    ]
    return Table("", ["Parameter", "Value", "95% interval", "R-hat", "Effective draws"], rows)


def _derived(fit: Fit) -> Table:
    rows = [[_meaning(name), *_cells(name, estimate)] for name, estimate in fit.derived.items()]
    return Table("", ["Read from the curve", "Median", "95% interval"], rows)


def _meaning(name: str) -> str:
    if name in SAMPLED:
        return f"{SAMPLED[name].label}: {SAMPLED[name].meaning.lower()}"
    text, unit = DERIVED[name], name.rpartition("_")[2]
    return text[0].upper() + text[1:] + ("" if unit == "share" else f", {unit}")


def _cells(name: str, estimate: Estimate) -> tuple[str, str]:
    digits = SAMPLED[name].digits if name in SAMPLED else 2 * name.endswith("share")
    value, low, high = (number(each, digits) for each in estimate)
    return value, f"{low} to {high}"


def _residuals(fit: Fit) -> str:
    checks = fit.checks
    text = (
        f"What the curve leaves over has a mean of {number(checks.bias_ms, 1)} ms, a skewness of "
        f"{number(checks.skewness, 2)} and excess kurtosis of {number(checks.excess_kurtosis, 2)}"
        f"; {checks.outliers_percent:.1f}% lies beyond three deviations (0.3% for normal noise). "
        f"Neighbours have a correlation of {number(checks.autocorrelation[0], 2)}"
    )
    if checks.ljung_box_p >= 0.05:
        return f"{text}, and Ljung and Box's test finds no more than chance gives."
    if fit.options.noise == "white":
        return f"{text}. They were taken to be independent, so the intervals may be too narrow."
    return f"{text}, which the intervals allow for."


def _together(group: Group) -> Section:
    rows = [
        [_meaning(name), *_cells(name, mean), _cells(name, group.spread[name])[0]]
        for name, mean in group.mean.items()
    ]
    text = (
        "The deviation is that between fits, once each fit's own uncertainty is taken out. "
        "An effort within a session is timed from the start of its own window."
    )
    return Section("The group", text, [Table("", ["", "Mean", "95% interval", "Deviation"], rows)])


def _side_by_side(fits: Sequence[Fit]) -> Section:
    rows = [
        [
            f"{k}. {_name(fit)}\n{_window(fit)}",
            *("\n".join(_cells(name, fit.derived[name])) for name in HEADLINES),
            number(fit.checks.r2, 2),
        ]
        for k, fit in enumerate(fits, 1)
    ]
    head = ["Fit", *("\n".join(each) for each in HEADLINES.values()), "R²"]
    curves = [posterior.fitted_curve(fit, f"Fit {k}", len(fits)) for k, fit in enumerate(fits, 1)]
    text = "Under each value is its 95% interval. The plots show RR intervals, in ms."
    if len(fits) > MOST_IN_FULL:
        text += " For the posterior and the residuals of one, fit it alone."
    return Section("Side by side", text, [Table("", head, rows), *curves])
