"""TCX and GPX: lists of track points, whose fields each app names and nests in its own way."""

import functools
import io
import re
from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np
from lxml import etree

from stream_drivers.errors import UserError
from stream_drivers.files.hints import Hints
from stream_drivers.files.limits import CUT_OFF, NoWorkout
from stream_drivers.files.text import dates
from stream_drivers.files.timeline import Draft, sport_named
from stream_drivers.readings import Activity, Channel, Floats, Sport

_HEAD_BYTES = 16384
_CHECKED_BYTES, _MAX_TAGS = 2**24, 200  # what is no track point stays in memory
_ROOT = re.compile(rb"<((?:\w+:)?(gpx|TrainingCenterDatabase))[\s>]")
_SPORT = re.compile(rb"""<Activity\s[^>]*Sport=["'](\w+)|<trk>.*?<type>([^<]+)""", re.DOTALL)
_STRAVAS_TYPES = {"9": "run", "4": "hike", "10": "walk", "16": "swim"}
_TAGS = {
    Channel.HR_BPM: ("hr", "heartrate", "heartratebpm", "bpm", "value"),  # TCX: HeartRateBpm/Value
    Channel.POWER_W: ("power", "watts", "powerinwatts", "pwr"),
    Channel.CADENCE_RPM: ("cad", "cadence", "runcadence"),
    Channel.SPEED_M_S: ("speed",),
}
_SLOTS = {"time": 0} | {tag: i for i, tags in enumerate(_TAGS.values(), 1) for tag in tags}


def parse(data: bytes, hints: Hints) -> Activity:
    data = data[data.find(b"<") :]  # XML allows nothing before its declaration; exports differ
    root = _ROOT.search(data, 0, _HEAD_BYTES)
    if not root:
        raise NoWorkout("is XML or HTML, but neither TCX nor GPX")
    if b"<!ENTITY" in data[: root.start()]:
        raise UserError("defines XML entities, which no TCX or GPX file does")
    if re.search(rb"<Courses>\s*<Course>", data[:_HEAD_BYTES]) and b"<Activity " not in data:
        raise NoWorkout("is a course, not an activity")
    point = "trkpt" if root[2] == b"gpx" else "Trackpoint"
    if len(data) > _CHECKED_BYTES and data.count(b"<") > _MAX_TAGS * data.count(point.encode()):
        raise UserError(f"has more than the limit of {_MAX_TAGS} tags for each track point")
    draft = Draft(_sport(data[:_HEAD_BYTES]), 0.0)
    if (end := data.rfind(b"</" + root[1])) >= 0:
        data = data[:end] + b"</" + root[1] + b">"
    else:
        draft.warnings.append(CUT_OFF)
        data = data[: max(data.rfind(f"{point}>".encode()) + len(point) + 1, root.end())]

    rows = list(_points(data, point, draft.warnings))
    times, *columns = zip(*rows, strict=True) if rows else [()] * (1 + len(_TAGS))
    t_s = np.array([_unix_s(text) for text in times])
    keep = draft.sound(t_s)
    if not keep.any() and any(columns[0] + columns[1]):
        raise UserError("its track points have no times")
    values = (_numbers(column)[keep] for column in columns)
    draft.add_table(t_s[keep], dict(zip(_TAGS, values, strict=True)))
    return draft.activity()


def _points(data: bytes, tag: str, warnings: list[str]) -> Iterator[list[str | None]]:
    """The texts of each point. The tree is dropped as it grows."""
    parser = etree.iterparse(
        io.BytesIO(data),
        tag=f"{{*}}{tag}",
        recover=True,
        resolve_entities=False,
        remove_blank_text=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        for _, point in parser:
            row: list[str | None] = [None] * (1 + len(_TAGS))
            for element in point.iter():
                if (slot := _slot(element.tag)) is not None:
                    row[slot] = element.text or row[slot]
            yield row
            point.clear()
            if point.getprevious() is not None:
                del point.getparent()[0]
    except etree.XMLSyntaxError as error:
        warnings.append(f"damaged XML at line {error.lineno}; read up to the damage")
    if not warnings and (faults := parser.error_log.filter_from_fatals()):
        warnings.append(f"damaged XML at line {faults[0].line}; read what could be")


@functools.lru_cache(maxsize=1024)
def _slot(tag: object) -> int | None:
    return _SLOTS.get(re.split("[}:]", str(tag))[-1].lower().replace("_", ""))


def _unix_s(text: str | None) -> float:
    """Both formats define a time with no zone as UTC."""
    if not text:
        return np.nan
    try:
        date = datetime.fromisoformat(text.strip())
    except ValueError:
        return dates.unix_s(text.strip(), "mdy") or np.nan
    return (date if date.tzinfo else date.replace(tzinfo=UTC)).timestamp()


def _numbers(texts: tuple[str | None, ...]) -> Floats:
    known = {text: _number(text) for text in set(texts)}
    return np.array([known[text] for text in texts], np.float64)


def _number(text: str | None) -> float:
    try:
        return float(text.replace(",", ".")) if text else np.nan
    except ValueError:
        return np.nan


def _sport(head: bytes) -> Sport:
    found = _SPORT.search(head)
    name = (found[1] or found[2]).decode(errors="replace") if found else ""
    if name == "Other":  # TCX has three sports, and indoor apps often choose this one
        return "cycling" if b"Watts>" in head else "other"
    return sport_named(_STRAVAS_TYPES.get(name, name) if b"StravaGPX" in head else name)
