"""What a user can say about a file that the file leaves open."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Hints:
    """Each is the command-line option of its name. None leaves the matter to the file."""

    sport: Literal["cycling", "running", "other"] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    time_unit: Literal["ms", "s", "min", "h"] | None = None
    rr_unit: Literal["ms", "s"] | None = None
    ecg_unit: Literal["uv", "mv", "v"] | None = None
    sample_rate_hz: float | None = None  # of a table that has no times


NO_HINTS = Hints()
