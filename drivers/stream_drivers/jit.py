"""The one numba decorator, with a compilation cache that can be trusted.

numba's own cache lives beside the source, which may be read-only; keeps a kernel whose callee in
another file has changed; and fails for good on a file that a power cut left empty. This one lives
in the user's cache folder, under a hash of all the source that a kernel can reach, and recompiles
what it cannot load.
"""

import contextlib
import functools
import hashlib
import logging
import os
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching

log = logging.getLogger(__name__)
Function = TypeVar("Function", bound=Callable[..., Any])

_OUR_IMPORT = re.compile(rb"^from (stream_\w+\.[\w.]+) import", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile `function` at its first call. It releases the GIL, and x / 0 is inf or NaN."""
    return _compile(function, fastmath=False)


def vector_kernel(function: Function) -> Function:
    """As `kernel`, but free to reorder sums, so that they vectorise. NaN keeps its meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def _compile(function: Function, fastmath: bool | set[str]) -> Function:
    compiled = numba.njit(function, nogil=True, error_model="numpy", fastmath=fastmath)
    if compiled is not function:  # NUMBA_DISABLE_JIT hands the function back
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


@functools.cache
def _source_hash(module: str) -> str:
    """A hash of the module and of all that it imports with `from stream_….module import`."""
    source = Path(sys.modules[module].__file__ or "").read_bytes()
    imported = (_source_hash(name.decode()) for name in _OUR_IMPORT.findall(source))
    return hashlib.sha256(source + "".join(imported).encode()).hexdigest()[:16]


@functools.cache
def _announce_compiling() -> None:
    log.info("Compiling kernels for this machine. This takes a minute or so, and happens once.")


class _Locator(caching._CacheLocator):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._py_file = function.__code__.co_filename

    @classmethod
    def from_function(cls, py_func: Callable[..., Any], py_file: str) -> "_Locator":
        return cls(py_func)

    def get_cache_path(self) -> str:
        root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("stream-engine")
        return str(Path(root, f"{self._function.__module__}-{self.get_source_stamp()}"))

    def get_source_stamp(self) -> str:
        return _source_hash(self._function.__module__)

    def get_disambiguator(self) -> str:
        return str(self._function.__code__.co_firstlineno)


class _CacheImpl(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _CacheImpl

    def load_overload(self, sig: object, target_context: object) -> object:
        try:
            loaded = super().load_overload(sig, target_context)
        except Exception:  # a damaged pickle can raise anything
            shutil.rmtree(self.cache_path, ignore_errors=True)
            loaded = None
        if loaded is None:
            _announce_compiling()
        return loaded

    def save_overload(self, sig: object, data: object) -> None:
        with contextlib.suppress(OSError):  # a full disk must not stop a ride
            super().save_overload(sig, data)
