"""Phase locking between heart and pedals: how alike the heart's phase is at every crank event."""

import math

from stream_drivers.jit import kernel
from stream_engine.kernels.beat_queue import latest_s, turn_at
from stream_engine.kernels.cycle import Record, record
from stream_engine.kernels.phase import TURN_RAD, chance_length, resultant_length

WAITING = 32  # crank events that can wait for the beat after them
KEEP = 1 - 1 / 60  # of the sums, at each crank event
LEAST_EVENTS = 20
STALE_S = 6.0
PEDALS = record(
    ("crank_s", "f8", WAITING),
    ("taken", "i8"),
    ("used", "i8"),
    ("latest_s", "f8"),
    ("latest", "c16"),  # exp(i × the heart's phase) at the latest event
    ("phases", "c16"),  # their fading sum
    ("steps", "c16"),  # that of the turns from each to the next
    ("weight", "f8"),
    ("squared_weight", "f8"),
)


@kernel
def take_crank(pedals: Record, crank_s: float) -> None:
    pedals.crank_s[pedals.taken % WAITING] = crank_s
    pedals.taken += 1
    pedals.used = max(pedals.used, pedals.taken - WAITING)


@kernel
def _add_phase(pedals: Record, crank_s: float, phase_rad: float) -> None:
    """Count the heart's phase at a crank event. After a stop, the sums begin afresh."""
    keep = KEEP if crank_s - pedals.latest_s <= STALE_S else 0.0
    phase = complex(math.cos(phase_rad), math.sin(phase_rad))
    pedals.phases = keep * pedals.phases + phase
    pedals.steps = keep * pedals.steps + phase * pedals.latest.conjugate()
    pedals.weight = keep * pedals.weight + 1
    pedals.squared_weight = keep**2 * pedals.squared_weight + 1
    pedals.latest, pedals.latest_s = phase, crank_s


@kernel
def place_cranks(pedals: Record, queue: Record) -> None:
    """Find the heart's phase at each crank event that a known beat now follows."""
    while pedals.used < pedals.taken and pedals.crank_s[pedals.used % WAITING] <= latest_s(queue):
        crank_s = pedals.crank_s[pedals.used % WAITING]
        turn = turn_at(queue, crank_s)
        if not math.isnan(turn):
            _add_phase(pedals, crank_s, TURN_RAD * turn)
        pedals.used += 1


@kernel
def locking(pedals: Record, t_s: float) -> tuple[float, float]:
    """The phase-locking value, and what chance exceeds one time in 20.

    Unlocked rhythms of nearly the same rate keep their phase for many turns, so the events are not
    independent. Chance is therefore a random walk with the steps seen, which has fewer in effect.
    """
    count = pedals.weight**2 / pedals.squared_weight
    if not count >= LEAST_EVENTS or t_s - pedals.latest_s > STALE_S:
        return math.nan, math.nan
    step = pedals.steps * (KEEP / pedals.weight)
    squared = step.real**2 + step.imag**2
    count *= min((1 - 2 * step.real + squared) / (1 - squared), 1)
    value = resultant_length(pedals.phases.real, pedals.phases.imag, pedals.weight)
    return value, chance_length(count, 0.05)
