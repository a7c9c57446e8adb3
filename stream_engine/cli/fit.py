"""`stream-engine fit`."""

from __future__ import annotations

import functools
import logging
import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from stream_drivers.errors import UserError
from stream_drivers.files import Hints, NoWorkout, Source, find
from stream_engine.cli import options
from stream_engine.cli.hints import with_hints
from stream_engine.cli.interrupt import interruptible
from stream_engine.outputs.saving import check_free, check_page, save

if TYPE_CHECKING:
    from stream_drivers.readings import Activity
    from stream_engine.analysis.fit import Fit

log = logging.getLogger(__name__)


@with_hints
@interruptible()
def command(
    hints: Hints,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="FILE...", help="Files, folders or zips")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object")] = False,
    start: Annotated[
        float | None, Option("--from", metavar="MIN", help="Fit from this minute")
    ] = None,
    end: Annotated[
        float | None, Option("--until", metavar="MIN", help="Fit up to this minute")
    ] = None,
    each_bout: Annotated[
        bool, Option("--each-bout", help="Fit each bout, never the whole file")
    ] = False,
    anyway: Annotated[bool, Option("--anyway", help="Fit even what looks like no bout")] = False,
    preprocess: Annotated[
        Literal["clean", "paper", "package", "none"], Option(help="How to prepare the beats")
    ] = "clean",
    prior: Annotated[Literal["weak", "paper", "tutorial"], Option(help="Whose priors")] = "weak",
    noise: Annotated[
        Literal["correlated", "white"], Option(help="The paper takes it to be white")
    ] = "correlated",
    chains: Annotated[int, Option(metavar="N", min=2, max=64, help="Chains of NUTS")] = 4,
    ess: Annotated[
        int, Option(metavar="N", min=100, max=100_000, help="The effective sample size to reach")
    ] = 1000,
    seed: Annotated[int, Option(metavar="N", min=0, help="Seeds the random numbers")] = 0,
    sobol: Annotated[bool, Option("--sobol", help="Add the sensitivity analysis")] = False,
    csv: Annotated[Path | None, Option(metavar="OUT", help="Write a table, a row a fit")] = None,
    html: Annotated[
        Path | None, Option(metavar="OUT.html", help="Write a page of the fits, with plots")
    ] = None,
    force: options.Force = False,
    simulate: Annotated[
        str | None,
        Option(metavar="PARAMS[,SIGMA]", help="Print a table made from these parameters"),
    ] = None,
) -> None:
    """Fit a curve to an effort and its recovery, with uncertainty.

    The curve is the dual logistic, and its posterior is sampled. See docs/fit.md.
    """
    if bool(files) == (simulate is not None):
        raise UserError("give either a FILE to fit, or --simulate")
    if simulate is not None and (csv or html):
        raise UserError("--simulate only prints a table, so it takes no --csv or --html")
    if csv:
        check_free(csv, force)
    if html:
        check_page(html, force)
    if simulate is not None:
        return _simulate(simulate, seed)

    from stream_engine.analysis.fit import Options, fit_activity

    chosen = Options(
        preprocess=preprocess,
        prior=prior,
        noise=noise,
        chains=chains,
        ess=ess,
        seed=seed,
        anyway=anyway,
    )
    window = None if start is end is None else (start or 0, math.inf if end is None else end)
    batch = _Batch(
        hints,
        functools.partial(fit_activity, options=chosen, window_min=window, each_bout=each_bout),
    )
    for path in files or ():
        batch.add(path)
    _show(batch, as_json, sobol)
    if batch.fits:
        _write(batch.fits, csv, html, force)
    if batch.refused or not batch.fits:
        raise typer.Exit(1)
    return None


class _Batch:
    """Fits files one by one. One that fails is named on stderr, and the others go on."""

    def __init__(self, hints: Hints, fit: Callable[[Activity], list[Fit]]) -> None:
        self.hints, self.fit = hints, fit
        self.fits: list[Fit] = []
        self.no_bout: list[str] = []
        self.refused = 0

    def add(self, path: str) -> None:
        try:
            sources = find(path, self.hints)
        except UserError as error:
            return self._refuse(error)
        for source in sources:
            try:
                self._add(source)
            except UserError as error:
                if source.named or not isinstance(error, NoWorkout):
                    self._refuse(error)
        return None

    def _add(self, source: Source) -> None:
        from stream_engine.analysis.fit import NoBout
        from stream_engine.store.recording import load_activity

        activity = load_activity(source, self.hints)
        warnings = list(activity.warnings)
        try:
            fits = self.fit(activity)
        except NoBout as reason:
            fits = []
            warnings.append(str(reason))
            self.no_bout.append(str(source.blamed(reason)))
        except UserError as error:
            raise source.blamed(error) from error
        if not all(fit.posterior.converged for fit in fits):
            warnings.append("the chains did not converge, so the intervals are rough")
        source.warn(*warnings)
        self.fits += fits

    def _refuse(self, error: UserError) -> None:
        log.error("%s", error)
        self.refused += 1


def _show(batch: _Batch, as_json: bool, with_sobol: bool) -> None:
    from msgspec import json

    from stream_engine.analysis.fit import describe
    from stream_engine.outputs.fits import lines
    from stream_engine.outputs.jsonl import write_out

    if as_json and (batch.fits or batch.no_bout):
        described = describe(batch.fits, with_sobol) | {"no_bout": batch.no_bout}
        write_out(json.encode(described) + b"\n")
    elif batch.fits:
        write_out("\n".join([*lines(describe(batch.fits, with_sobol)), ""]).encode())


def _write(fits: list[Fit], csv: Path | None, html: Path | None, force: bool) -> None:
    from stream_engine.analysis.fit import to_csv

    if csv:
        save(csv, to_csv(fits).encode(), force)
    if html:
        from stream_engine.report import of_fits

        save(html, of_fits(fits).encode(), force)


def _simulate(text: str, seed: int) -> None:
    from stream_engine.analysis.fit.simulation import paper_grid, simulate
    from stream_engine.outputs.jsonl import write_out

    try:
        numbers = [float(part) for part in text.replace("−", "-").split(",")]
    except ValueError:
        numbers = []
    if len(numbers) not in (7, 8):
        raise UserError("--simulate takes 7 or 8 numbers, such as 800,-300,0.8,-3,-2,6,3,30")
    beats = simulate(numbers[:7], *numbers[7:], t_min=paper_grid(), seed=seed)
    rows = [f"{t:.1f},{rr:.1f}\n" for t, rr in zip(beats.t_min, beats.rr_ms, strict=True)]
    write_out("".join(["time_min,rr_ms\n", *rows]).encode())
