"""What the readers share: numbers as people type them, and a plan in the making."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath

import msgspec

from stream_engine.messages.plan import (
    MAX_NAME,
    MAX_STEPS,
    MAX_TEXT,
    MAX_TEXTS,
    Plan,
    PlanStep,
    PlanText,
)

NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,2})?"
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def number(text: str) -> float:
    """No value in a plan runs to thousands with a separator, so a comma is a decimal one."""
    if not re.fullmatch(rf"\+?{NUMBER}", text.strip()) or len(text) > 40:
        raise ValueError(f"{text[:40]!r} is not a number of zero or more")
    return float(text.replace(",", "."))


def tidy(text: str, limit: int = MAX_TEXT) -> str:
    """One printable line, of at most `limit` characters."""
    return " ".join(CONTROLS.sub(" ", text).split())[:limit]


@contextmanager
def located(place: str) -> Iterator[None]:
    """Says where in the file a fault lies."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


class Draft:
    """Collects steps, and texts timed from the start of the plan."""

    def __init__(self) -> None:
        self.duration_s = 0.0
        self._steps: list[PlanStep] = []
        self._starts_s: list[float] = []
        self._texts: list[tuple[float, str]] = []

    def add(self, step: PlanStep) -> None:
        if len(self._steps) == MAX_STEPS:
            raise ValueError(f"a plan may have {MAX_STEPS} steps at most")
        self._steps.append(msgspec.convert(msgspec.to_builtins(step), PlanStep))  # checks bounds
        self._starts_s.append(self.duration_s)
        self.duration_s += step.duration_s

    def say(self, at_s: float, text: str) -> None:
        if len(self._texts) == MAX_TEXTS:
            raise ValueError(f"a plan may hold {MAX_TEXTS} texts at most")
        self._texts.append((at_s, tidy(text)))

    def finish(
        self, file: str, name: str = "", description: str = "", ftp_w: float | None = None
    ) -> Plan:
        """The plan, called after its file if it has no name. Texts past its end are dropped."""
        if not self._steps:
            raise ValueError("the plan has no steps")
        texts = defaultdict(list)
        for at_s, text in sorted(self._texts, key=lambda timed: timed[0]):
            if text and at_s < self.duration_s:
                index = bisect_right(self._starts_s, at_s + 1e-6) - 1
                texts[index].append(PlanText(round(abs(at_s - self._starts_s[index]), 3), text))
        steps = tuple(
            msgspec.structs.replace(step, texts=tuple(texts[index]))
            for index, step in enumerate(self._steps)
        )
        name = tidy(name, MAX_NAME) or tidy(PurePath(file).stem, MAX_NAME)
        return Plan(name, steps, tidy(description), ftp_w)
