"""Replay on the workers of a Dask scheduler."""

import contextlib
import logging
from collections.abc import Iterator
from concurrent.futures import Executor

from stream_drivers.errors import UserError

log = logging.getLogger(__name__)
CONNECT_S = 10


@contextlib.contextmanager
def connect(address: str) -> Iterator[tuple[Executor, int]]:
    """An executor on the cluster, and how many files keep its workers busy.

    The scheduler runs a lost worker's files again on another.
    """
    try:
        from distributed import Client
    except ImportError:
        raise UserError("--cluster needs the extra `cluster`: uv sync --extra cluster") from None
    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(f"no Dask scheduler answers at {address}") from None
    with client:
        if not (threads := sum(client.nthreads().values())):
            log.warning("The scheduler at %s has no workers yet: waiting for one", address)
        yield client.get_executor(pure=False), 4 * max(threads, 2)
