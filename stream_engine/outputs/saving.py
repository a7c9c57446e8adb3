"""Saving a file that the user named: private, whole or not at all, and over nothing unasked."""

import os
import secrets
from pathlib import Path

from stream_drivers.errors import UserError
from stream_engine.store.private import sync_folder, write_atomically


def check_free(path: Path, overwrite: bool) -> None:
    """Call it before the work as well, so that a taken name wastes none."""
    if not overwrite and os.path.lexists(path):
        raise UserError(f"{path}: already exists; give --force to overwrite it")


def check_page(path: Path, overwrite: bool) -> None:
    """Only a page is ever overwritten, so a slip of the hand cannot cost a recording."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"{path}: a page's name ends in .html")
    check_free(path, overwrite)


def save(path: Path, data: bytes, overwrite: bool) -> None:
    try:
        (write_atomically if overwrite else _write_new)(path, data)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None


def _write_new(path: Path, data: bytes) -> None:
    """A link, unlike a rename, fails if somebody took the name in the meantime."""
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    write_atomically(draft, data)
    try:
        os.link(draft, path)
    except OSError:  # the name is taken, or the disk has no links, as a memory stick
        check_free(path, overwrite=False)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)
