"""Messages as lines of JSON on standard output."""

import os
import sys
from collections.abc import Callable, Collection, Sequence

from msgspec import json

from stream_drivers.errors import UserError
from stream_engine.messages import KINDS, Message
from stream_engine.outputs.base import Output

_ENCODER = json.Encoder()


def write_out(data: bytes) -> bool:
    """False if the reader has gone. Unbuffered, so a stalled reader holds no lock at exit."""
    rest = memoryview(data)
    try:
        while rest:
            rest = rest[os.write(sys.stdout.fileno(), rest) :]
    except BrokenPipeError:
        return False
    except OSError as error:
        raise UserError(f"standard output: {error.strerror}") from None
    return True


class JsonLines(Output):
    """Waits for its reader: in real time, put it inside `Threaded`."""

    def __init__(self, kinds: Collection[str], on_closed: Callable[[], object]) -> None:
        self.kinds = kinds
        self._types = {KINDS[kind] for kind in kinds}
        self._on_closed, self.closed = on_closed, False

    def put(self, messages: Sequence[Message]) -> None:
        wanted = [message for message in messages if type(message) in self._types]
        if not write_out(_ENCODER.encode_lines(wanted)):
            self.closed = True
            self._on_closed()
