"""A live run at a glance, in the terminal."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from stream_engine.messages import Anomaly, Bout, Cue, Message, Sensor, State, Summary
from stream_engine.outputs.base import Output
from stream_engine.outputs.words import Narrator, clock, describe, printable, whole

TRACE_EVERY_S = 10
TRACE_POINTS = 30
EVENTS = 6
_BARS = "▁▂▃▄▅▆▇█"


@dataclass
class _Rider:
    state: State = field(default_factory=State)  # all null while the sensors are silent
    t_s: float = 0.0
    heard: bool = False  # in the latest tick
    bout: Bout | None = None
    odd_beats: int = 0
    hr_bpm: deque[float | None] = field(default_factory=lambda: deque(maxlen=TRACE_POINTS))
    power_w: deque[float | None] = field(default_factory=lambda: deque(maxlen=TRACE_POINTS))

    def effort(self) -> str:
        if not self.bout:
            return "none yet"
        if self.bout.final:
            return (describe(self.bout) or "").removeprefix("effort ")
        share = self.state.recovered_share
        return f"{self.bout.bout}: " + (f"{share:.0%} recovered" if share else "under way")


class TerminalView(Output):
    """Draws from rich's own thread, so a slow terminal never holds up the tick."""

    def __init__(self, athletes: Iterable[str]) -> None:
        self._riders = {athlete: _Rider() for athlete in athletes}
        self._events: deque[str] = deque(maxlen=EVENTS)
        self._console, self._narrator = Console(), Narrator()
        self.live = Live(console=self._console, get_renderable=self._draw, refresh_per_second=2)

    def put(self, messages: Sequence[Message]) -> None:
        for rider in self._riders.values():
            rider.heard = False
        for message in messages:
            self._take(self._riders[message.athlete], message)
        for rider in self._riders.values():
            if not rider.heard:
                rider.state = State()

    def _take(self, rider: _Rider, message: Message) -> None:
        rider.t_s = message.t_s
        if isinstance(message, State | Summary):
            rider.heard = True
        if isinstance(message, State):
            rider.state = message
            if message.t_s % TRACE_EVERY_S == 0:
                rider.hr_bpm.append(message.hr_bpm)
                rider.power_w.append(message.power_w)
            return
        if isinstance(message, Bout):
            rider.bout = message
        elif isinstance(message, Anomaly):
            rider.odd_beats += message.type not in ("missed", "extra")
        alone = len(self._riders) == 1
        private = isinstance(message, Anomaly | Summary) or (
            isinstance(message, Cue) and message.private
        )
        if (alone or not (private or isinstance(message, Sensor))) and (
            text := self._narrator.news(message)
        ):
            who = "" if alone else f"{message.athlete}  "
            self._events.append(f"{clock(message.t_s):>7}  {who}{text}")

    def _draw(self) -> RenderableType:
        if len(self._riders) == 1:
            ((athlete, rider),) = self._riders.items()
            title, numbers = f"{athlete}, {clock(rider.t_s)}", _one(rider)
        else:
            title, numbers = f"{len(self._riders)} athletes", self._many()
        lines = "\n".join(self._events.copy()) or "Waiting for a sensor…"
        events = Text(lines, no_wrap=True, overflow="ellipsis")
        return Panel(
            Group(numbers, "", events),
            title=title,
            subtitle="Ctrl-C ends",
            width=min(self._console.width, 100),
        )

    def _many(self) -> Table:
        headers = "heart rate", "expected", "in 60 s", "power", "latest effort"
        table = Table("athlete", *headers, box=None)
        for column in table.columns:
            column.no_wrap = True
        room = max(self._console.height - EVENTS - 10, 3)
        for athlete, rider in [*self._riders.items()][:room]:
            s = rider.state
            rates = (
                whole(bpm, "bpm") for bpm in (s.hr_bpm, s.hr_expected_bpm, s.hr_forecast_60s_bpm)
            )
            table.add_row(athlete, *rates, whole(s.power_w, "W"), rider.effort().split(",")[0])
        if len(self._riders) > room:
            table.add_row(f"and {len(self._riders) - room} more")
        return table


def _one(rider: _Rider) -> Table:
    state = rider.state
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)

    def row(label: str, value: str, note: str = "", style: str = "") -> None:
        table.add_row(label, Text.assemble((f"{value:8}", f"bold {style}"), "  ", (note, style)))

    band = f"{whole(state.hr_forecast_60s_low_bpm)} to {whole(state.hr_forecast_60s_high_bpm)}"
    row("Heart rate", whole(state.hr_bpm, "bpm"), _sparkline(rider.hr_bpm), "red")
    basis = "from the power alone" if state.hr_learned_share else "for a typical rider, so far"
    row("  expected", whole(state.hr_expected_bpm, "bpm"), basis)
    row("  in a minute", whole(state.hr_forecast_60s_bpm, "bpm"), f"most likely {band}")
    row("Power", whole(state.power_w, "W"), _sparkline(rider.power_w), "blue")
    row("Cadence", whole(state.cadence_rpm, "rpm"))
    table.add_row("Latest effort", rider.effort())
    rhythm = state.rhythm or (state.rhythm_reason or "–").replace("_", " ")
    table.add_row("Rhythm", f"{rhythm}; odd beats: {rider.odd_beats}")
    if plan := state.plan:
        target = (
            whole(plan.target_hr_bpm, "bpm")
            if plan.target_hr_bpm
            else whole(plan.target_power_w, "W")
        )
        left = "paused" if plan.paused else f"{clock(plan.step_left_s)} left"
        step = f"step {plan.step} of {plan.steps}, {target}, {left}"
        table.add_row("Plan", Text(f"{printable(plan.name)}: {step}"))
    return table


def _sparkline(trace: deque[float | None]) -> str:
    values = trace.copy()
    known = [value for value in values if value is not None] or [0.0]
    low, span = min(known), max(max(known) - min(known), 30)
    return "".join(" " if v is None else _BARS[math.floor(7 * (v - low) / span)] for v in values)
