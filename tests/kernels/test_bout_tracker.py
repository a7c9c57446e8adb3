"""The tracker's parts, read from its state, against plain numpy."""

import numpy as np
import pytest

from fitting import bouts_simulate
from fitting.bouts_data import from_heart_rate, from_intervals, run
from stream_engine.kernels import bout_intervals
from stream_engine.kernels.bout_fit import SPREADS
from stream_engine.kernels.bout_signal import BIN_S, HISTORY
from stream_engine.kernels.bout_window import CAPACITY
from stream_engine.kernels.dual_logistic import ALPHA, TAU, C
from stream_engine.models.bouts import BoutMemory, BoutTracker
from tests.kernels import bout_oracles as oracle


def final_state(recording):
    tracker = BoutTracker(BoutMemory())
    messages, _ = run(recording, tracker=tracker)
    state = tracker.state[0]
    size = state["window"]["size"]
    return messages, state, [state["window"][name][:size] for name in ("t_min", "rr_ms", "beats")]


def test_bins_are_the_means_of_the_beats_near_their_median():
    rng = np.random.default_rng(0)
    recording = from_intervals(bouts_simulate.beats(rng, np.full(400, 70.0), faults=0.08))
    signal = final_state(recording)[1]["signal"]
    assert 70 < signal["binned"] <= HISTORY
    t_s, rr_ms = recording.clean()
    assert len(rr_ms) < 0.96 * len(recording.beats)
    for each in signal["bins"][2 : signal["binned"]]:
        inside = rr_ms[t_s // BIN_S == 60 * each["t_min"] // BIN_S]
        expected = inside.mean(), len(inside), inside.var() * len(inside)
        assert each.item()[1:] == pytest.approx(expected, abs=1e-5)


def test_merging_bins_keeps_every_beat_and_the_edges_of_a_long_effort():
    t_s = np.arange(3 * 3600)
    truth = (800.0, -350.0, 0.9, -4.0, -2.0, 6.0, 170.0)
    rr_ms = oracle.curve(t_s / 60, truth)
    messages, _, (t_min, _, beats) = final_state(from_heart_rate(60000 / rr_ms))
    bout = messages[-1]
    assert len(t_min) == CAPACITY
    assert beats.sum() == pytest.approx(
        (1000 / rr_ms[int(bout.start_s) : int(bout.end_s)]).sum(), abs=8
    )
    assert list(bout.params.values()) == pytest.approx(truth, rel=0.05)


def test_intervals_are_the_sandwich_for_correlated_errors():
    messages, state, (t_min, _, beats) = final_state(
        from_intervals(bouts_simulate.step_test(np.random.default_rng(3)))
    )
    free = state["curve"]["fit"]["free"]
    level_ms, slopes = oracle.curve(t_min, oracle.params(free)), oracle.jacobian(t_min, free)
    sd_ms = level_ms * np.sqrt(state["curve"]["error_ms2"] / np.average(level_ms**2, weights=beats))
    errors = np.outer(sd_ms, sd_ms) * np.exp(
        -abs(t_min[:, None] - t_min) / bout_intervals.MEMORY_MIN
    )
    gain = np.linalg.solve(slopes.T * beats @ slopes, slopes.T * beats)
    information = np.linalg.inv(bout_intervals.INFLATION * gain @ errors @ gain.T)
    prior = bout_intervals.PRIOR_TRUST / (np.r_[free[ALPHA], np.ones(6)] * SPREADS) ** 2
    sd = np.sqrt(np.diag(np.linalg.inv(information + np.diag(prior))))
    widths = np.diff(list(messages[-1].ci95.values()))[:, 0]
    assert widths[[ALPHA, C, TAU]] == pytest.approx(2 * 1.96 * sd[[ALPHA, C, TAU]], rel=0.01)
