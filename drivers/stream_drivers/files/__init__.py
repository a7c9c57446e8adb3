"""Recorded sessions: FIT, TCX, GPX, tables, RR logs and WFDB, alone or in folders and zips.

Importing this loads neither numpy nor numba: each reader is loaded when a file needs it.
"""

from stream_drivers.files.hints import Hints
from stream_drivers.files.limits import NoWorkout
from stream_drivers.files.search import find
from stream_drivers.files.source import Source, read

__all__ = ["Hints", "NoWorkout", "Source", "find", "read"]
