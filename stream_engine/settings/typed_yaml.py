"""YAML into typed structs. A mistake is told in one line: file, line, key, what was expected."""

import difflib
import re
import types
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar, Union, cast, get_args, get_origin

import msgspec
import yaml

from stream_drivers.errors import UserError

MAX_BYTES = 1_000_000
MAX_DEPTH = 32
MAX_VALUES = 200_000  # after aliases are expanded

T = TypeVar("T")
_START = yaml.Mark("", 0, 0, 0, None, 0)


def parse(name: str, data: bytes, kind: type[T], env: Mapping[str, str] | None = None) -> T:
    """Read `data` as a `kind`. Given `env`, each `${NAME}` in a value is filled in from it."""
    if len(data) > MAX_BYTES:
        raise UserError(f"{name}: larger than the limit of {MAX_BYTES:,} bytes")
    data = re.sub(rb"(?<=[:-])\xc2\xa0", b" ", data)  # as a web page's example is pasted
    try:
        _check_depth(name, data)
        root = yaml.compose(data, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:  # its own text quotes the line, which may be a secret
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = "indent with spaces, not tabs" if "'\\t'" in str(error.problem) else error.problem
        raise UserError(f"{name}, line {line}: not valid YAML: {problem}") from None
    except yaml.YAMLError:
        raise UserError(f"{name}: not UTF-8 text; save it as UTF-8") from None
    return cast(T, _Builder(name, env).build(root or yaml.MappingNode("", [], _START), kind, ()))


def _check_depth(name: str, data: bytes) -> None:
    depth = 0
    for event in yaml.parse(data, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise UserError(f"{name}: nested deeper than the limit of {MAX_DEPTH}")


def _options(kind: Any) -> list[Any]:
    """The members of a union, without their annotations."""
    if get_origin(kind) is Annotated:
        return _options(get_args(kind)[0])
    if get_origin(kind) in (Union, types.UnionType):
        return [option for member in get_args(kind) for option in _options(member)]
    return [kind]


def _choices(kind: Any) -> list[str]:
    return [str(word) for o in _options(kind) if get_origin(o) is Literal for word in get_args(o)]


def _spelling(word: str) -> str:
    return re.sub(r"[\s-]+", "_", word.strip().lower())


def _is_empty(node: yaml.Node) -> bool:
    return bool(node.tag == "tag:yaml.org,2002:null")


class _Builder:
    """Walks the document beside its type, so that `1234` stays text where text is wanted."""

    def __init__(self, name: str, env: Mapping[str, str] | None) -> None:
        self._name, self._env, self._values = name, env, 0

    def build(self, node: yaml.Node, kind: Any, path: tuple[str, ...]) -> Any:
        self._values += 1
        if self._values > MAX_VALUES or len(path) > MAX_DEPTH:
            raise UserError(f"{self._name}: its aliases expand past {MAX_VALUES:,} values")
        value: Any
        if isinstance(node, yaml.MappingNode):
            value = self._mapping(node, kind, path)
        elif isinstance(node, yaml.SequenceNode):
            lists = (o for o in _options(kind) if get_origin(o) in (list, tuple))
            item = next((get_args(o)[0] for o in lists), Any)
            value = [self.build(n, item, (*path, str(i))) for i, n in enumerate(node.value, 1)]
        else:
            value = self._scalar(node, kind, path)
        try:
            return msgspec.convert(value, kind, strict=False)
        except msgspec.ValidationError as error:
            choices = _choices(kind)
            told = f"expected one of {', '.join(choices)}" if choices else _plain_words(error)
            raise self._error(node, path, told) from None

    def _mapping(self, node: yaml.Node, kind: Any, path: tuple[str, ...]) -> dict[str, Any]:
        options = _options(kind)
        structs = [o for o in options if isinstance(o, type) and issubclass(o, msgspec.Struct)]
        fields = {f.encode_name: f.type for s in structs for f in msgspec.structs.fields(s)}
        item = next((get_args(o)[1] for o in options if get_origin(o) is dict), Any)
        seen, values = set(), {}
        for key_node, child in node.value:
            key = str(key_node.value) if isinstance(key_node, yaml.ScalarNode) else "?"
            if structs and key not in fields and (key := _spelling(key)) not in fields:
                (nearest,) = difflib.get_close_matches(key, [*fields] or ["?"], 1, cutoff=0)
                raise self._error(key_node, (*path, key), f"unknown key; did you mean {nearest}?")
            if key in seen:
                raise self._error(key_node, (*path, key), "given twice")
            seen.add(key)
            if not _is_empty(child):
                values[key] = self.build(child, fields.get(key, item), (*path, key))
            elif not structs:
                values[key] = {}
        return values

    def _scalar(self, node: yaml.Node, kind: Any, path: tuple[str, ...]) -> Any:
        if _is_empty(node):
            return None
        text, options = str(node.value), _options(kind)
        if (env := self._env) is not None:
            try:
                text = re.sub(r"\$\{(\w+)\}", lambda match: env[match[1]], text)
            except KeyError as unset:
                raise self._error(node, path, f"{unset} is not set in the environment") from None
        if _spelling(text) in _choices(kind):
            return _spelling(text)
        if bool in options and text.lower() in yaml.SafeLoader.bool_values:
            return yaml.SafeLoader.bool_values[text.lower()]
        # "1,500" could be either of two numbers, so it is left to be refused.
        if {int, float, Any} & {*options} and re.fullmatch(r"[+-]?\d+(\.\d*|,\d\d?)?", text):
            return float(text.replace(",", "."))
        return text

    def _error(self, node: yaml.Node, path: tuple[str, ...], problem: str) -> UserError:
        key = f"{'.'.join(path)!r}: " if path else ""
        return UserError(f"{self._name}, line {node.start_mark.line + 1}: {key}{problem}")


def _plain_words(error: msgspec.ValidationError) -> str:
    words = {
        "`float": "`a number",
        "`int": "`a whole number",
        "`str": "`text",
        "`bool": "`true or false",
        "`array": "`a list",
        "`object": "`keys with values",
        " | object": " or keys with values",
        " | null": "",
        "Object missing required field": "needs the key",
        "Expected": "expected",
        "`": "",
    }
    text = str(error)
    for theirs, ours in words.items():
        text = text.replace(theirs, ours)
    return text
