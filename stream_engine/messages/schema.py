"""A JSON Schema for each message, derived from its type."""

from typing import Any

from msgspec import json

from stream_engine.messages import KINDS
from stream_engine.messages.health import Health


def schemas() -> dict[str, dict[str, Any]]:
    """By kind. A field's default is a convenience in Python: on the wire it is always there."""
    found: dict[str, dict[str, Any]] = {}
    types: dict[str, type] = {**KINDS, "health": Health}
    for kind, message in types.items():
        found[kind] = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | json.schema(
            message
        )
        own = found[kind]["$defs"][message.__name__]
        own["required"] = [*own["properties"]]
        for field in own["properties"].values():
            field.pop("default", None)
    return found
