"""A session as a file for other programs: FIT, CSV or plain RR text."""

import os
import secrets
from collections.abc import Sequence
from pathlib import Path

from stream_drivers.errors import UserError
from stream_drivers.readings import Activity
from stream_engine.outputs.export import fit, text
from stream_engine.outputs.export.contents import Contents
from stream_engine.store.private import sync_folder, write_atomically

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
    try:
        (write_atomically if overwrite else _write_new)(path, data)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None


def check_target(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise UserError(f"{path}: the name must end in .fit, .csv or .txt (RR intervals)")
    if not overwrite and os.path.lexists(path):
        raise UserError(f"{path}: already exists; give --force to overwrite it")


def _write_new(path: Path, data: bytes) -> None:
    """A link, unlike a rename, fails if somebody took the name in the meantime."""
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    write_atomically(draft, data)
    try:
        os.link(draft, path)
    except OSError:  # the name is taken, or the disk has no links, as a memory stick
        check_target(path, overwrite=False)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)
