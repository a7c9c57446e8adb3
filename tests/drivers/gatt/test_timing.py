import math

import numpy as np
import pytest

from stream_drivers.gatt.polar import EcgFrame
from stream_drivers.gatt.timing import BeatChain, EcgClock, Revolutions


def chained(arrivals_s, rr_ms=(500, 500)):
    """The arrivals at which a new chain began, and all the beats."""
    chain, starts_s, beats_s = BeatChain(), [], [-math.inf]
    for arrival_s in arrivals_s:
        new, placed_s = chain.place(arrival_s, rr_ms, beats_s[-1])
        starts_s += [arrival_s] * new
        beats_s += placed_s
    return starts_s, beats_s[1:]


def test_jitter_and_a_backlog_move_no_beat():
    starts_s, beats_s = chained([1, 2.4, 3.1, 7, 7, 7, 7, 8.2, 9])
    assert starts_s == [1]
    assert beats_s == pytest.approx(np.arange(1, 19) / 2)


def test_a_chain_that_began_late_moves_back_and_its_times_still_rise():
    _, beats_s = chained([3, 3, 3, 4, 5])
    assert np.all(np.diff(beats_s) > 0)
    assert beats_s[-4:] == pytest.approx([3.5, 4, 4.5, 5])


def test_lost_packets_start_a_new_chain_once_no_backlog_can_come():
    starts_s, beats_s = chained([1, 2, *range(6, 14)])
    assert (starts_s, beats_s[-1]) == ([1, 11], 13)
    assert chained([1, 2, 12, 13])[0] == [1, 12]


def rates(*packets):
    crank = Revolutions(2**16, 64, max_rpm=250)
    return [(crank.update(*packet), crank.rpm)[1] for packet in packets]


@pytest.mark.parametrize(
    ("packets", "rpm"),
    [
        ([(0, 7, 1.0)], math.nan),
        ([(0, 65535, 63.5), (1.5, 1, 1.0)], 80),  # both counters wrap
        ([(0, 7, 1.0), (1, 8, 2.5), (3.9, 8, 2.5)], 40),
        ([(0, 7, 1.0), (1, 8, 2.5), (4, 8, 2.5)], 0),
        ([(0, 7, 1.0), (1, 8, 2.0), (5, 8, 6.0)], 0),  # only the clock moves
        ([(0, 7, 1.0), (4, 7, 1.0), (65, 8, 1.5)], 0),  # 64.5 s, not 0.5 s
        ([(0, 900, 9.0), (1, 901, 10.0), (2, 0, 0.0)], math.nan),  # a reset
        ([(0, 900, 9.0), (1, 0, 0.0), (2, 1, 0.75)], 80),
        ([(0, 7, 1.0), (1, 9, 1.0)], math.nan),
    ],
)
def test_cadence(packets, rpm):
    assert rates(*packets)[-1] == pytest.approx(rpm, nan_ok=True)


def test_crank_events_are_placed_by_the_least_lag():
    crank, errors_s = Revolutions(2**16, 64, max_rpm=250), []
    for second in range(1, 200):
        turns = int(second / 0.7)
        crank.update(second + 0.05, turns, (turns * 0.7 + 20) % 64)
        errors_s.append(crank.event_s - turns * 0.7)
    assert errors_s[10:] == pytest.approx([0.05] * 189, abs=0.01)


def test_ecg_samples_follow_the_stamps_and_a_lost_frame_leaves_a_gap():
    clock, times_s, step_s = EcgClock(), [], 1 / 131  # a strap that runs fast
    lags_s = np.random.default_rng(1).uniform(0.02, 0.3, 100)
    lags_s[0] = 0.02
    for number in (*range(50), *range(51, 100)):
        end_s = (number + 1) * 73 * step_s
        times_s += clock.place(end_s + lags_s[number], EcgFrame(round(end_s * 1e9), (0,) * 73))
    steps = np.diff(times_s) / step_s
    assert steps[50 * 73 - 1] == pytest.approx(74, abs=1)
    assert np.delete(steps, 50 * 73 - 1) == pytest.approx(1, abs=0.02)
    assert times_s[-1] == pytest.approx(end_s + 0.02, abs=0.015)


def test_a_strap_whose_clock_is_set_is_tied_anew():
    clock = EcgClock()
    stamps_s = 500, 500.5, 3, 3.5, 9e8, 9e8 + 0.5
    ends_s = [
        clock.place(n / 2, EcgFrame(round(s * 1e9), (0,) * 65))[-1] for n, s in enumerate(stamps_s)
    ]
    assert ends_s == pytest.approx([0, 0.5, 1, 1.5, 2, 2.5])
