"""Messages in plain words, for a terminal."""

from collections.abc import Sequence

from stream_engine.messages import Anomaly, Bout, Cue, Message, Opening, Sensor, State, Summary
from stream_engine.outputs.base import Output
from stream_engine.outputs.jsonl import write_out

_BEATS = {
    "premature": "an early beat",
    "ventricular": "an early beat of another shape",
    "pause": "a pause between beats",
    "missed": "the sensor missed a beat",
    "extra": "the sensor counted a beat too many",
}
_BOUTS = {
    "ok": "recovered",
    "partial": "cut short",
    "ramp": "a steady climb, which the curve does not fit",
    "too_short": "too short to fit",
    "no_recovery": "no recovery seen",
    "poor_fit": "the curve does not fit it",
    "retracted": "only a dip",
}


def clock(seconds: float) -> str:
    minutes, second = divmod(round(max(seconds, 0)), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def whole(value: float | None, unit: str = "") -> str:
    return "–" if value is None else f"{value:.0f} {unit}".rstrip()


def printable(text: str) -> str:
    """A file's or a device's name cannot steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def describe(message: Message) -> str | None:
    """One line, for a message that is news to a person."""
    match message:
        case Opening():
            return "session started"
        case Anomaly():
            return _BEATS[message.type]
        case Bout(final=True, status="ok", half_recovery_s=float(half_s)):
            return f"effort {message.bout}: recovered, half of the way in {half_s:.0f} s"
        case Bout(final=True):
            return f"effort {message.bout}: {_BOUTS[message.status]}"
        case Cue():
            return printable(message.text)
        case Sensor():
            status = message.status.replace("_", " ")
            detail = f" ({message.detail})" if message.detail else ""
            return printable(f"{message.name or message.sensor}: {status}{detail}")
        case Summary():
            parts = (
                f"lasted {clock(message.duration_s)}",
                message.hr_mean_bpm is not None and f"mean {message.hr_mean_bpm:.0f} bpm",
                message.power_mean_w is not None and f"mean {message.power_mean_w:.0f} W",
                message.training.load is not None and f"load {message.training.load:.0f}",
                f"efforts fitted: {message.bouts}",
                message.odd_beats is not None and f"odd beats: {message.odd_beats}",
            )
            return ", ".join(part for part in parts if part)
    return None


class Narrator:
    """Describes messages, but tells of a sensor only when there is something new to say."""

    def __init__(self) -> None:
        self._said: dict[str, str | None] = {}

    def news(self, message: Message) -> str | None:
        text = describe(message)
        if isinstance(message, Sensor):
            if self._said.get(message.sensor) == text:
                return None
            self._said[message.sensor] = text
        return text


class SummaryLines(Output):
    """A line for each session that ends."""

    kinds = ("session", "summary")

    def __init__(self) -> None:
        self._source = ""

    def put(self, messages: Sequence[Message]) -> None:
        for message in messages:
            if isinstance(message, Opening):
                self._source = printable(message.source)
            elif isinstance(message, Summary):
                write_out(f"{self._source}: {describe(message)}\n".encode())


class EventLines(Output):
    """A live run where there is no terminal: a line for each event, and for each minute."""

    def __init__(self) -> None:
        self._narrator = Narrator()

    def put(self, messages: Sequence[Message]) -> None:
        lines = []
        for message in messages:
            text = self._narrator.news(message)
            if isinstance(message, State) and message.t_s and message.t_s % 60 == 0:
                text = f"{whole(message.hr_bpm, 'bpm')}, {whole(message.power_w, 'W')}"
            if text:
                lines.append(f"{message.athlete} {clock(message.t_s)} {text}\n")
        write_out("".join(lines).encode())
