"""Our own form of plan, in YAML. `docs/coaching.md` describes it."""

import re

from stream_engine.coaching.plans.draft import NUMBER, Draft, located, number, tidy
from stream_engine.messages.plan import (
    MAX_NAME,
    HeartRateTarget,
    Plan,
    PlanStep,
    PowerTarget,
    Recovery,
)
from stream_engine.settings import typed_yaml
from stream_engine.settings.base import Group

Typed = str | None  # a quantity as it was typed
MAX_CHARACTERS = 60  # of a quantity
TIME_PART = re.compile(
    rf"({NUMBER})\s*(h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)\s*",
)
RANGE = re.compile(r"\s*(?:to|->|→|\.\.|[-–—])\s*")


class TimedText(Group, frozen=True):
    at: str
    say: str


class Entry(Group, frozen=True):
    """A step, or with `repeat` a list of them."""

    name: str = ""
    duration: Typed = None
    power: Typed = None
    heart_rate: Typed = None
    cadence: Typed = None
    until_recovered: Typed = None
    at_least: Typed = None
    at_most: Typed = None
    text: str | tuple[TimedText, ...] = ()
    repeat: int | None = None
    steps: tuple["Entry", ...] = ()


class Form(Group, frozen=True):
    steps: tuple[Entry, ...]
    name: str = ""
    description: str = ""


def read(file: str, data: bytes) -> Plan:
    form = typed_yaml.parse(file, data, Form)
    draft = Draft()
    _add(draft, form.steps, "step ")
    return draft.finish(file, form.name, form.description)


def _add(draft: Draft, entries: tuple[Entry, ...], place: str) -> None:
    for index, entry in enumerate(entries, 1):
        with located(f"{place}{index}"):
            repeats = _repeats(entry)
            if not repeats:
                _add_step(draft, entry)
        for _ in range(repeats):
            _add(draft, entry.steps, f"{place}{index}.")


def _repeats(entry: Entry) -> int:
    if entry.repeat is None and not entry.steps:
        return 0
    if entry != Entry(entry.name, repeat=entry.repeat, steps=entry.steps) or not entry.steps:
        raise ValueError("`repeat` goes with a list of `steps`, which hold all the other keys")
    if entry.repeat is not None and entry.repeat < 1:
        raise ValueError("`repeat` must be 1 or more")
    return entry.repeat or 1


def _add_step(draft: Draft, entry: Entry) -> None:
    duration_s, recovery = _length(entry)
    texts = (TimedText("0 s", entry.text),) if isinstance(entry.text, str) else entry.text
    for text in texts:
        if (at_s := _seconds(text.at)) >= duration_s:
            raise ValueError(f"a text at {at_s:g} s comes after the step has ended")
        draft.say(draft.duration_s + at_s, text.say)
    step = PlanStep(
        duration_s,
        name=tidy(entry.name, MAX_NAME) or None,
        power=None if entry.power is None else _power(entry.power),
        hr=None if entry.heart_rate is None else _heart_rate(entry.heart_rate),
        cadence_rpm=None if entry.cadence is None else _cadence(entry.cadence),
        recovery=recovery,
    )
    draft.add(step)


def _length(entry: Entry) -> tuple[float, Recovery | None]:
    if entry.until_recovered is None:
        if entry.duration is None or entry.at_least is not None or entry.at_most is not None:
            raise ValueError("it needs a `duration`, or else `until_recovered` with `at_most`")
        return _seconds(entry.duration), None
    if entry.at_most is None or entry.duration is not None:
        raise ValueError("`until_recovered` takes `at_most` in place of `duration`")
    share = number(_text(entry.until_recovered).rstrip("% "))
    share = share / 100 if share > 1 else share
    if not 0.1 <= share <= 0.99:
        raise ValueError("`until_recovered` must be from 10% to 99%")
    least_s = 0.0 if entry.at_least is None else _seconds(entry.at_least)
    return _seconds(entry.at_most), Recovery(share, least_s)


def _text(typed: str) -> str:
    text = typed.strip().lower()
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"{text[:20]!r}… is too long to be a quantity")
    return text


def _seconds(typed: str) -> float:
    """Of "90 s", "1 min 30 s", "1:30" or "1:00:00". A bare number could be either unit."""
    text = _text(typed)
    if re.fullmatch(rf"(\d+:){{1,2}}{NUMBER}", text):
        return sum(number(part) * 60.0**i for i, part in enumerate(reversed(text.split(":"))))
    if not text or TIME_PART.sub("", text):
        raise ValueError(f"{text!r} is not a time such as 30 s, 5 min or 1:30")
    parts = TIME_PART.findall(text)
    return sum(number(value) * {"h": 3600, "m": 60, "s": 1}[unit[0]] for value, unit in parts)


def _power(typed: str) -> PowerTarget:
    text = _text(typed)
    ends = RANGE.split(text)
    matches = [re.fullmatch(rf"({NUMBER})\s*(w|watts?|%\s*(?:of )?(?:ftp)?)?", e) for e in ends]
    found = [match for match in matches if match]
    units = {match[2][0] for match in found if match[2]}
    if len(found) != len(ends) or len(ends) > 2 or len(units) > 1:
        raise ValueError(f"{text!r} is not a power such as 200 W, 75% or 50% to 75%")
    start, end = number(found[0][1]), number(found[-1][1])
    if not units:
        raise ValueError(f"the power {text} needs its unit: W, or % for a share of FTP")
    if units == {"%"}:
        return PowerTarget(start / 100, end / 100, "ftp")
    return PowerTarget(start, end, "w")


def _heart_rate(typed: str) -> HeartRateTarget:
    text = _text(typed)
    if match := re.fullmatch(rf"({NUMBER})\s*(?:bpm)?", text):
        return HeartRateTarget(number(match[1]), "bpm")
    if match := re.fullmatch(rf"({NUMBER})\s*%\s*(?:of )?(threshold|max(?:imum)?)", text):
        share = number(match[1]) / 100
        return HeartRateTarget(share, "threshold" if match[2] == "threshold" else "max")
    raise ValueError(f"{text!r} is not a heart rate such as 140, 85% of threshold or 75% of max")


def _cadence(typed: str) -> tuple[float, float]:
    given = [number(end) for end in RANGE.split(_text(typed).replace("rpm", ""))]
    return min(given), max(given)
