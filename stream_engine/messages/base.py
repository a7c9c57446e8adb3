"""The fields that every message has."""

from typing import Annotated

from msgspec import Meta, Struct

Value = float | None  # None is unknown: no message holds NaN


def doc(text: str) -> Meta:
    """A field's description, for the JSON Schemas and the reference tables."""
    return Meta(description=text)


class Message(Struct, tag_field="kind", tag=str.lower, gc=False):
    """Whoever makes a message fills in its own fields and `t_s`; the session stamps the rest."""

    athlete: Annotated[str, doc("Whose session this is")] = ""
    session_id: Annotated[str, doc("With `kind` and `seq`, it tells a repeat")] = ""
    seq: Annotated[int, doc("Counts this kind's messages in the session, from 0")] = 0
    t_s: Annotated[float, doc("Session time; the message rests on no later reading")] = 0.0
    time_unix_s: Annotated[float | None, doc("The date of `t_s`, if the session has one")] = None

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)
