"""What the readers refuse."""

from stream_drivers.errors import UserError

MAX_FILE_BYTES = 2**30  # once decompressed; a day of a strap's ECG as text is 0.7 GB
MAX_ROWS = 50_000_000
MAX_DURATION_S = 14 * 86400
MAX_EXPANSION = 200  # of compressed data past EXPANSION_FREE_BYTES; real files stay under 50
EXPANSION_FREE_BYTES = 2**24
MAX_ZIP_DEPTH = 3
MAX_INNER_ZIP_BYTES = 2**34
MAX_FILES = 1_000_000

CUT_OFF = "cut off; read up to the cut"


class NoWorkout(UserError):
    """The file is sound, but it is not a session: a photo, a route, a list of settings."""


def check_duration(duration_s: float) -> None:
    if not duration_s <= MAX_DURATION_S:
        days, limit = duration_s / 86400, MAX_DURATION_S // 86400
        raise UserError(f"spans {days:.4g} days, and the limit for one session is {limit}")


def check_expansion(size: int, packed: int) -> None:
    if size > max(EXPANSION_FREE_BYTES, MAX_EXPANSION * packed):
        raise UserError(f"expands to more than the limit of {MAX_EXPANSION} times its size")


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise UserError(f"has more than the limit of {MAX_ROWS:,} rows or samples")
