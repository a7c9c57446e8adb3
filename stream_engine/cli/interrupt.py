"""Ctrl-C, for the commands that have no event loop."""

import contextlib
import signal
import traceback
from collections.abc import Iterator
from types import FrameType


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """Ctrl-C ends the process at once inside the compiler, and elsewhere raises as usual.

    The compiler's callbacks and finalisers would print a `KeyboardInterrupt`, and swallow it.
    """
    before = signal.signal(signal.SIGINT, _interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _interrupt(number: int, frame: FrameType | None) -> None:
    modules = (caller.f_globals.get("__name__", "") for caller, _ in traceback.walk_stack(frame))
    if any(module.startswith(("numba.", "llvmlite.")) for module in modules):
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
    raise KeyboardInterrupt
