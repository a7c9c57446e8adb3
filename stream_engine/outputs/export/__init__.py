"""A session as a file for other programs: FIT, CSV or plain RR text."""

import os
from collections.abc import Sequence
from pathlib import Path

from stream_drivers.errors import UserError
from stream_drivers.readings import Activity
from stream_engine.outputs.export import fit, text
from stream_engine.outputs.export.contents import Contents
from stream_engine.outputs.saving import check_free, save

_WRITERS = {".fit": fit.encode, ".csv": text.table, ".txt": text.intervals, ".rr": text.intervals}


def export(
    activity: Activity,
    path: str | os.PathLike[str],
    overwrite: bool = False,
    laps_s: Sequence[float] = (),
) -> None:
    """Write the format that the extension names. A FIT file starts a lap at each of `laps_s`.

    The file appears whole or not at all, and only its owner can read it.
    """
    path = Path(path)
    check_target(path, overwrite)
    data = _WRITERS[path.suffix.lower()](Contents.of(activity, laps_s))
    save(path, data, overwrite)


def check_target(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise UserError(f"{path}: the name must end in .fit, .csv or .txt (RR intervals)")
    check_free(path, overwrite)
