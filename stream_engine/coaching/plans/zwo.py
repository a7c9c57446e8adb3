"""Zwift's workout files."""

import re

from lxml import etree

from stream_engine.coaching.plans.draft import Draft, located, number
from stream_engine.messages.plan import MAX_STEPS, Plan, PlanStep, PowerTarget

ZONE_SHARES = {1: 0.5, 2: 0.65, 3: 0.825, 4: 0.975, 5: 1.125, 6: 1.35, 7: 1.5}
STEADY = {"steadystate", "solidstate"}
RAMPS = {"warmup": "Warm up", "ramp": None, "cooldown": "Cool down"}
FREE = {"freeride": "Free ride", "maxeffort": "Max effort"}
TEXTS = {"textevent", "textnotification"}


class Tag:
    """An element, with its name and its attributes' names in any case."""

    def __init__(self, element: etree._Element) -> None:
        self._element = element
        self.name = element.tag.rpartition("}")[2].lower()
        self.place = f"line {element.sourceline}"
        self.text = (element.text or "").strip()
        self.attributes = {str(key).lower(): str(value) for key, value in element.items()}

    def children(self) -> list["Tag"]:
        return [Tag(child) for child in self._element.iterchildren("*")]

    def middle(self, *choices: str) -> float | None:
        """The first of these attributes that is given; of "Low High", the middle."""
        for choice in choices:
            given = [self.attributes.get(key, "").strip() for key in choice.lower().split()]
            if values := [number(text) for text in given if text]:
                return sum(values) / len(values)
        return None

    def need(self, *choices: str) -> float:
        if (value := self.middle(*choices)) is None:
            raise ValueError(f"<{self.name}> has no {choices[0]}")
        return value


def read(file: str, data: bytes) -> Plan:
    head = {tag.name: tag for tag in _root(data).children()}
    texts = {name: tag.text for name, tag in head.items()}
    if "workout" not in head:
        raise ValueError("there is no <workout> in it")
    if texts.get("durationtype", "").lower() == "distance":
        raise ValueError("its steps are distances, and only times can be coached")
    if texts.get("sporttype", "").lower() == "run":
        raise ValueError("its targets are running paces, and only power can be coached")
    fixed_ftp_w = number(texts.get("ftpoverride") or "0")
    draft = Draft()
    for tag in head["workout"].children():
        with located(tag.place):
            _add(draft, tag, fixed_ftp_w)
    return draft.finish(file, texts.get("name", ""), texts.get("description", ""))


def _root(data: bytes) -> Tag:
    data = re.sub(rb"&(?![#\w]{1,10};|\0)", b"&amp;", data.lstrip())  # people type a bare "&"
    try:
        root = etree.fromstring(data, etree.XMLParser(resolve_entities=False, remove_comments=True))
    except etree.XMLSyntaxError as error:
        raise ValueError(f"not well-formed XML: {' '.join(error.msg.split())}") from None
    if root.getroottree().docinfo.doctype:  # type: ignore[union-attr]
        raise ValueError("a workout file has no DOCTYPE")
    return Tag(root)


def _add(draft: Draft, tag: Tag, fixed_ftp_w: float) -> None:
    if tag.name in TEXTS:
        start_s, texts = 0.0, [tag]
    else:
        start_s, texts = draft.duration_s, [t for t in tag.children() if t.name in TEXTS]
        for step in _steps(tag, fixed_ftp_w):
            draft.add(step)
    for text in texts:
        message = text.attributes.get("message") or text.attributes.get("text", "")
        draft.say(start_s + (text.middle("TimeOffset") or 0.0), message)


def _steps(tag: Tag, fixed_ftp_w: float) -> list[PlanStep]:
    def step(duration: str, shares: tuple[float, float] | None, *cadence: str) -> list[PlanStep]:
        duration_s = tag.need(duration)
        name = RAMPS.get(tag.name) or FREE.get(tag.name)
        power = _power(*shares, fixed_ftp_w) if shares else None
        return [PlanStep(duration_s, name, power, None, _cadence(tag, *cadence))] * (duration_s > 0)

    cadence = ("Cadence", "CadenceLow", "CadenceHigh")
    if tag.name in FREE:
        return step("Duration", None, *cadence)
    if tag.name in RAMPS and tag.middle("PowerLow PowerHigh") is not None:
        start, end = tag.need("PowerLow", "PowerHigh"), tag.need("PowerHigh", "PowerLow")
        if tag.name == "cooldown" and start < end:  # written both ways; it always falls
            start, end = end, start
        return step("Duration", (start, end), *cadence)
    if tag.name in STEADY or tag.name in RAMPS:
        return step("Duration", _level(tag, "Zone", "Power", "PowerLow PowerHigh"), *cadence)
    if tag.name == "intervalst":
        on = _level(tag, "PowerOnZone", "OnPower", "PowerOnLow PowerOnHigh")
        off = _level(tag, "PowerOffZone", "OffPower", "PowerOffLow PowerOffHigh")
        pair = step("OnDuration", on, *cadence) + step("OffDuration", off, "CadenceResting")
        repeat = tag.middle("Repeat")
        return pair * (1 if repeat is None else round(min(repeat, MAX_STEPS + 1)))
    raise ValueError(f"<{tag.name[:40]}> is no step that is known")


def _level(tag: Tag, zone: str, *powers: str) -> tuple[float, float]:
    share = tag.middle(*powers)
    if share is None:
        share = ZONE_SHARES.get(round(tag.middle(zone) or 0)) or tag.need(*powers)
    return share, share


def _power(start: float, end: float, fixed_ftp_w: float) -> PowerTarget:
    if fixed_ftp_w:
        return PowerTarget(start * fixed_ftp_w, end * fixed_ftp_w, "w")
    return PowerTarget(start, end, "ftp")


def _cadence(tag: Tag, *keys: str) -> tuple[float, float] | None:
    given = [rpm for key in keys if (rpm := tag.middle(key))]  # editors write 0 for none
    return (min(given), max(given)) if given else None
