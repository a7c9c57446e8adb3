"""What each view of the page is sent. What a shared screen may not show is left out here."""

from typing import Any

from msgspec import Struct, structs

from stream_engine.coaching.zones import power_zone_starts_w
from stream_engine.dashboard.board import Board
from stream_engine.dashboard.ride import CUE_TICKS, Ride
from stream_engine.messages import State
from stream_engine.messages.coaching import PlanState

Frame = dict[str, Any]
MAX_TILES = 60
SPARK_ROWS, SPARK_STEP = 300, 5
TILE_FIELDS = ("hr_bpm", "hr_zone", "hr_forecast_30s_bpm", "power_w", "power_zone", "cadence_rpm")


class Seen(Struct):
    """What a page has already, and asks for."""

    tick: int | None = None
    edition: str = ""
    trace: int = 0  # rows
    beats: int = 0
    own: bool = False  # the screen is the athlete's own, and nobody else's


def roster(board: Board) -> Frame:
    riding = board.riding()
    return {
        "athletes": [
            {"id": athlete, "name": settings.name or athlete, "riding": athlete in riding}
            for athlete, settings in board.engine.config.athletes.items()
        ]
    }


def sensors(board: Board) -> Frame:
    shared = {sensor.address for sensor in board.engine.config.shared_sensors}
    return {
        "sensors": [
            state._asdict() | {"athlete": athlete, "shared": state.sensor in shared}
            for athlete, state in board.engine.sensors()
        ]
    }


def rider(board: Board, athlete: str, seen: Seen) -> Frame:
    settings = board.engine.config.athletes[athlete]
    ride = board.rides.get(athlete) or Ride("")
    shows_rhythm = seen.own or settings.coaching.share_odd_beats
    state, whole = ride.state(board.tick), seen.edition != ride.edition
    frame = {
        "edition": ride.edition,
        "begun": athlete in board.rides,
        "shows_rhythm": shows_rhythm,
        "state": state if shows_rhythm or not state else _without_rhythm(state),
        "plan": _plan(ride, shows_rhythm),
        "trace": ride.trace.rows(0 if whole else seen.trace).tolist(),
        "beats": ride.beats.rows(0 if whole else seen.beats).tolist() if shows_rhythm else [],
        "odd_beats": [*ride.odd_beats] if shows_rhythm else [],
        "bout": ride.bout,
        "summary": ride.summary and structs.replace(ride.summary, odd_beats=None, training=None),
        "load": ride.totals and ride.totals.load,
        "hr_zones_s": ride.totals and ride.totals.hr_zones_s,
        "power_zones_s": ride.totals and ride.totals.power_zones_s,
        "sensors": [state._asdict() for owner, state in board.engine.sensors() if owner == athlete],
    } | _cues(ride, board.tick, seen, shows_rhythm)
    if whole:
        frame["profile"] = ride.profile
        frame["power_zone_starts_w"] = power_zone_starts_w(settings.thresholds)
    return frame


def wall(board: Board, seen: Seen) -> Frame:
    riding = board.riding()
    shown = [*riding.items()][:MAX_TILES]
    return {
        "riding": len(riding),
        "tiles": [_tile(board, athlete, ride, seen) for athlete, ride in shown],
    }


def _tile(board: Board, athlete: str, ride: Ride, seen: Seen) -> Frame:
    settings, state = board.engine.config.athletes[athlete], ride.state(board.tick)
    shows_rhythm = settings.coaching.share_odd_beats
    return {
        "id": athlete,
        "name": settings.name or athlete,
        "state": state and {field: getattr(state, field) for field in TILE_FIELDS},
        "plan": _plan(ride, shows_rhythm),
        "spark_bpm": ride.trace.rows(-SPARK_ROWS)[::-SPARK_STEP, 1].tolist(),  # newest first
    } | _cues(ride, board.tick, seen, shows_rhythm)


def _cues(ride: Ride, now: int, seen: Seen, shows_rhythm: bool) -> Frame:
    """The cue on show, and those to speak: none to a page that has only just come."""
    recent = [(tick, cue) for tick, cue in ride.cues if now - tick < CUE_TICKS]
    cues = [(tick, cue) for tick, cue in recent if shows_rhythm or not cue.private]
    return {
        "cue": cues[-1][1] if cues else None,
        "say": [cue for tick, cue in cues if seen.tick is not None and tick > seen.tick],
    }


def _plan(ride: Ride, shows_rhythm: bool) -> PlanState | None:
    if ride.plan and ride.plan.limit == "irregular_rhythm" and not shows_rhythm:
        return structs.replace(ride.plan, limit=None)
    return ride.plan


def _without_rhythm(state: State) -> State:
    beats = ("rhythm", "rhythm_reason", "artefacts_percent", "phase_diffusion_rad2_s", "plan")
    return structs.replace(state, beats_s=[], rr_ms=[], **dict.fromkeys(beats))
