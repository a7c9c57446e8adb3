"""Adds sensors to the text of a config, and leaves the rest of it as its owner wrote it."""

import contextlib
import os
import re
from collections import ChainMap, defaultdict
from collections.abc import Sequence

import yaml
from msgspec import structs

from stream_drivers.errors import UserError
from stream_engine.settings import typed_yaml
from stream_engine.settings.athlete import SensorSettings
from stream_engine.settings.config import Config

Remarked = tuple[SensorSettings, str]  # with a one-line comment


def add_sensors(name: str, data: bytes, athlete: str, sensors: Sequence[Remarked]) -> bytes:
    """The config `data` with these sensors at the end of the athlete's list, if not yet in it."""
    before = _parse(name, data)
    own = before.athlete(athlete)
    listed = {sensor.address for sensor in own.sensors}
    sensors = [each for each in sensors if each[0].address not in listed]
    if not sensors:
        return data
    if taken := {s.address for s in before.sensors()} & {s.address for s, _ in sensors}:
        raise UserError(f"{name} lists {min(taken)} for somebody else; remove it there first")
    more = structs.replace(own, sensors=(*own.sensors, *(sensor for sensor, _ in sensors)))
    # YAML has many forms. What counts is that the new text means what it should.
    with contextlib.suppress(UnicodeDecodeError, UserError):
        edited = _insert(data.decode(), ["athletes", athlete, "sensors"], sensors).encode()
        after = _parse(name, edited)
        if after == structs.replace(before, athletes=before.athletes | {athlete: more}):
            return edited
    addresses = ", ".join(sensor.address for sensor, _ in sensors)
    raise UserError(f"{name} is in a form that cannot be added to; add {addresses} to it by hand")


def _parse(name: str, data: bytes) -> Config:
    # A secret that only the service's environment holds is of no matter here.
    env = ChainMap(dict(os.environ), defaultdict(lambda: "unset"))
    return typed_yaml.parse(name, data, Config, env)


def _insert(text: str, keys: list[str], sensors: Sequence[Remarked]) -> str:
    """Follow `keys` as far as they go, and write the rest of them and the sensors there."""
    node, indent, at = yaml.compose(text, yaml.SafeLoader), 0, len(text)
    while keys and isinstance(node, yaml.MappingNode):
        found = [(key, value) for key, value in node.value if key.value == keys[0]]
        if not found:
            break
        ((key, node),) = found
        keys, indent = keys[1:], key.start_mark.column + 2
    if isinstance(node, yaml.CollectionNode) and node.value:
        indent, at = node.start_mark.column, _end_of(node)
    elif node is not None:  # nothing yet, or a `[]` or a `null` that has to go
        at = node.start_mark.index
        text = text[:at] + text[node.end_mark.index :]
    lines = [f"{'  ' * depth}{key}:" for depth, key in enumerate(keys)]
    lines += ["  " * len(keys) + line for sensor in sensors for line in _entry(*sensor)]
    newline = "\r\n" if "\r\n" in text else "\n"
    rest_of_line = re.match(r"[^\r\n]*(\r\n?|\n)?", text[at:])
    at += rest_of_line.end() if rest_of_line else 0
    head = text[:at] + (newline if text[:at].lstrip("\ufeff")[-1:] not in "\r\n" else "")
    return head + "".join(" " * indent + line + newline for line in lines) + text[at:]


def _end_of(node: yaml.Node) -> int:
    """Where a node's last value ends. Its own end mark lies beyond the comments that follow."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return int(node.end_mark.index)


def _entry(sensor: SensorSettings, remark: str) -> list[str]:
    adapter = [f"  adapter: {sensor.adapter}"] if sensor.adapter else []
    return [f'- address: "{sensor.address}"  # {remark}', *adapter]
