"""Writes the references that derive from the types: `uv run python -m docs.reference`."""

import inspect
import json
from pathlib import Path

import msgspec
from msgspec import inspect as types

from stream_engine.messages import KINDS, Message
from stream_engine.messages.coaching import Command
from stream_engine.messages.gateway import SensorCommand
from stream_engine.messages.health import Health
from stream_engine.messages.schema import schemas
from stream_engine.settings.config import Config

WORDS = {
    types.FloatType: "number",
    types.IntType: "whole number",
    types.StrType: "text",
    types.BoolType: "true or false",
    types.NoneType: "null",
}
MESSAGES = """\
# Messages

MQTT (on `stream-engine/<athlete>/<kind>`), `--jsonl` and Python carry the same messages. A name
ends in its unit. A value that is unknown or stale is `null`. Each kind has a JSON Schema in
[`schemas/`](schemas). `python -m docs.reference` writes this page from the types.
"""
SETTINGS = """\
# Settings

`stream-engine` reads `--config FILE`, or else `config.yaml` in the user's config folder
(`~/.config/stream-engine/` on Linux). [`config/`](../config) has working examples. `${NAME}` in a
value comes from the environment. Paths are relative to the file. Letter case does not matter in
a key. The file is UTF-8, of 1 MB and 32 levels at most.
`python -m docs.reference` writes this page from the types.
"""


def spelled(kind, nested):
    """A type in words. The structs in it are added to `nested`."""
    match kind:
        case types.Metadata():
            return spelled(kind.type, nested)
        case types.UnionType():
            return " or ".join(spelled(member, nested) for member in kind.types)
        case types.LiteralType():
            return ", ".join(f"`{value}`" for value in kind.values)
        case types.StructType():
            nested.setdefault(kind.cls, kind.cls.__name__)
            return f"[{kind.cls.__name__}](#{kind.cls.__name__.lower()})"
        case types.DictType():
            return f"map of {spelled(kind.value_type, nested)}"
        case types.TupleType():
            return f"[{', '.join(spelled(item, nested) for item in kind.item_types)}]"
        case types.CollectionType():
            return f"list of {spelled(kind.item_type, nested)}"
    return WORDS[type(kind)]


def default(field):
    if field.required:
        return "required"
    plain = isinstance(field.default, int | float | str)
    return f"`{json.dumps(field.default)}`" if plain else ""


def section(struct, title, nested, defaults):
    columns = ["name", "type", *["default"] * defaults, "meaning"]
    rows = [columns, ["---"] * len(columns)]
    for field in types.type_info(struct).fields:
        if (
            issubclass(struct, Message)
            and struct is not Message
            and field.name in Message.__struct_fields__
        ):
            continue
        meaning = (getattr(field.type, "extra_json_schema", None) or {}).get("description", "")
        rows.append(
            [f"`{field.name}`", spelled(field.type, nested), *[default(field)] * defaults, meaning]
        )
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    about = "" if struct is Message else f"{inspect.cleandoc(struct.__doc__)}\n\n"
    return f"\n## {title}\n\n{about}{table}\n"


def page(opening, titles, defaults):
    done = 0
    while done < len(titles):  # each section can add more
        opening += section(*[*titles.items()][done], titles, defaults)
        done += 1
    return opening


def files():
    kinds = {message: f"`{kind}`" for kind, message in KINDS.items()}
    others = {Health: "`health`", Command: "Command", SensorCommand: "SensorCommand"}
    return {
        "messages.md": page(
            MESSAGES, {Message: "Every message, beside `kind`", **kinds, **others}, False
        ),
        "settings.md": page(SETTINGS, {Config: "Config"}, True),
        **{
            f"schemas/{kind}.json": msgspec.json.format(msgspec.json.encode(schema)).decode() + "\n"
            for kind, schema in schemas().items()
        },
    }


if __name__ == "__main__":
    for name, text in files().items():
        (path := Path(__file__).parent / name).parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
