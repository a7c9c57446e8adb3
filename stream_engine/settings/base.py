"""What every group of settings has in common."""

from msgspec import Struct


class Group(Struct, frozen=True, forbid_unknown_fields=True):
    """Settings under one key. A `ValueError` in `__post_init__` reaches the user as one line."""
