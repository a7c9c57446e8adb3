"""Plan files, read from their bytes: Zwift's .zwo, .erg and .mrc, and our own YAML."""

from pathlib import PurePath

from stream_drivers.errors import UserError
from stream_engine.coaching.plans import erg, yaml_form, zwo
from stream_engine.messages.plan import Plan

MAX_BYTES = 2_000_000
_READERS = {
    ".zwo": zwo.read,
    ".erg": erg.read,
    ".mrc": erg.read,
    ".yaml": yaml_form.read,
    ".yml": yaml_form.read,
}
SUFFIXES = tuple(_READERS)


def parse(name: str, data: bytes) -> Plan:
    """The plan in a file of this name and content, or a `UserError` that names the cause."""
    read = _READERS.get(PurePath(name).suffix.lower())
    if read is None:
        raise UserError(f"{name}: a plan's name must end in one of {', '.join(SUFFIXES)}")
    if len(data) > MAX_BYTES:
        raise UserError(f"{name}: a plan may take {MAX_BYTES // 1_000_000} MB at most")
    try:
        return read(name, data)
    except ValueError as error:
        raise UserError(f"{name}: {error}") from None
