"""Files as tables, for a notebook. It uses no event loop, so it works inside Jupyter's."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_drivers.errors import UserError
from stream_drivers.files import Hints, NoWorkout, Source, find
from stream_engine.analysis.course import KINDS, Course
from stream_engine.kernels.dual_logistic import PARAMS
from stream_engine.kernels.rows import BLOCK_S
from stream_engine.messages import Anomaly, Bout, Message
from stream_engine.models.beats import RHYTHMS
from stream_engine.models.table import NUMBERS
from stream_engine.pipeline.take import AnyPath, Terms, begin, read
from stream_engine.settings.config import load

log = logging.getLogger(__name__)
Columns = dict[str, NDArray[Any]]

_SECONDS = ("t_s", *NUMBERS, "hr_zone", "power_zone")
_RHYTHMS = np.array([rhythm or "unknown" for rhythm, _ in RHYTHMS], object)


class Tables(NamedTuple):
    """Each maps a column's name to an array: `pandas.DataFrame(tables.seconds)`, or polars."""

    seconds: Columns
    beats: Columns
    bouts: Columns
    anomalies: Columns


def tables(
    files: AnyPath | Iterable[AnyPath],
    athlete: str | Mapping[Any, str] | Callable[[str], str] = "me",
    *,
    data_dir: AnyPath | None = None,
    config: AnyPath | None = None,
    hints: Hints | None = None,
) -> Tables:
    """Replay files, folders or zips. Every row has its `athlete` and `source`; unknown is NaN.

    `athlete` is one ID, a mapping from each of `files` to an ID, or a function of a source's name.
    Each file starts from its athlete's stored model, and nothing is stored. A named file that
    cannot be read raises `UserError`; one in a folder or zip is logged and left out.
    """
    paths = [files] if isinstance(files, str | os.PathLike) else list(files)
    jobs = [(s, _whose(athlete, path, s)) for path in paths for s in find(os.fspath(path))]
    settings, folder = load(Path(config) if config else None), Path(data_dir) if data_dir else None
    terms = {
        name: Terms.of(settings, name, folder, hints or Hints(), KINDS)
        for name in {name for _, name in jobs}
    }
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        parts = [p for p in pool.map(lambda job: _one(job[0], terms[job[1]]), jobs) if p]
    if not parts:
        raise UserError("found no workout in these files")
    return Tables(*map(_stacked, zip(*parts, strict=True)))


def _whose(
    athlete: str | Mapping[Any, str] | Callable[[str], str], path: AnyPath, source: Source
) -> str:
    if isinstance(athlete, Mapping):
        if path not in athlete:
            raise UserError(f"{path}: the mapping gives it no athlete")
        return athlete[path]
    return athlete if isinstance(athlete, str) else athlete(source.name)


def _one(source: Source, terms: Terms) -> Tables | None:
    try:
        take = begin(source, read(source, terms.hints), terms)
    except UserError as error:
        if source.named:
            raise
        if not isinstance(error, NoWorkout):
            log.warning("%s", error)
        return None
    source.warn(*take.warnings)
    session = take.session
    course = Course.gather(session, take.blocks(1 if session.coach else BLOCK_S), take.close)
    seconds: Columns = {name: course.seconds[name] for name in _SECONDS}
    seconds["rhythm"] = _RHYTHMS[course.seconds["rhythm"].astype(int)]
    parts = (
        seconds,
        {name: course.beats[name] for name in ("beat_s", "rr_ms", "follows")},
        _columns(Bout, course.bouts) | _parameters(course.bouts),
        _columns(Anomaly, course.anomalies),
    )
    return Tables(*(_labelled(part, session.start.athlete, source.name) for part in parts))


def _columns(kind: type[Message], messages: Sequence[Message]) -> Columns:
    names = ("t_s", *kind.__struct_fields__[len(Message.__struct_fields__) :])
    types = {"bout": int, "status": object, "type": object}
    return {
        name: np.array([getattr(message, name) for message in messages], types.get(name, float))
        for name in names
        if name not in ("final", "params", "ci95")
    }


def _parameters(bouts: Sequence[Bout]) -> Columns:
    columns: Columns = {}
    for name in PARAMS:
        rows = [
            (b.params[name], *b.ci95[name]) if b.params and b.ci95 else [None] * 3 for b in bouts
        ]
        values = np.array(rows, float).reshape(-1, 3).T
        columns.update(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
    return columns


def _labelled(columns: Columns, athlete: str, source: str) -> Columns:
    rows = len(next(iter(columns.values())))
    labels = {"athlete": athlete, "source": source}
    return {name: np.array([text], object).repeat(rows) for name, text in labels.items()} | columns


def _stacked(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
