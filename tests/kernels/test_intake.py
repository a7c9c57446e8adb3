import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from stream_drivers.errors import UserError
from stream_drivers.readings import READING, Channel, Reading
from stream_engine.kernels.rows import BLOCK_READINGS
from stream_engine.models.intake import Intake


def taken(readings, seconds, hold_s=3.0):
    intake = Intake(hold_s, None)
    intake.put(np.array(readings, READING))
    intake.advance(seconds)
    return intake


def held(readings, t_s, hold_s, low, high):
    known = [reading for reading in readings if reading.t_s <= t_s]
    last = max(reversed(known), key=lambda reading: reading.t_s, default=None)
    good = last and t_s - last.t_s <= hold_s and low <= last.value <= high
    return last.value if good else math.nan


@given(st.lists(st.tuples(st.floats(0, 60), st.floats(-100, 4000) | st.just(math.nan))))
def test_a_value_is_the_latest_possible_one_that_is_fresh(pairs):
    readings = [Reading(t_s, Channel.POWER_W, value) for t_s, value in pairs]
    expected = [held(readings, t_s, 3, 0, 3000) for t_s in range(70)]
    assert_allclose(taken(readings, 70).seconds["power_w"], expected)


def test_the_ring_keeps_order_as_it_wraps():
    intake, seen = Intake(3.0, None), []
    rng = np.random.default_rng(0)
    for second in range(40):
        rows = np.zeros(1000, READING)
        rows["channel"], rows["t_s"] = Channel.ECG_MV, second + rng.uniform(0, 2, 1000)
        intake.put(rows)
        intake.advance(1)
        assert np.all(np.ceil(intake.readings["t_s"]) == second)
        seen += intake.readings["t_s"].tolist()
    assert len(seen) > 2 * BLOCK_READINGS
    assert seen == sorted(seen)


def test_too_many_waiting_readings_are_refused():
    with pytest.raises(UserError, match="waiting"):
        Intake(3.0, None).put(np.zeros(BLOCK_READINGS + 1, READING))


def test_a_late_reading_joins_the_next_second_and_keeps_its_age():
    intake = taken([Reading(9, Channel.HR_BPM, 100)], 11)
    late = [Reading(8, Channel.HR_BPM, 90), Reading(9.5, Channel.POWER_W, 200)]
    intake.put(np.array([*late, Reading(9.25, Channel.RR_MS, 600)], READING))
    intake.advance(3)
    assert_allclose(intake.seconds["hr_bpm"][:2], 100)
    assert_allclose(intake.seconds["power_w"], [200, 200, math.nan])
    assert intake.beats[["beat_s", "known_s"]].tolist() == [(9.25, 11)]


def test_a_repeated_interval_counts_once_and_an_impossible_one_counts():
    beats = [(1, 1000), (1, 1000), (1.05, 50), (2.05, 1000)]
    intake = taken([Reading(t_s, Channel.RR_MS, rr_ms) for t_s, rr_ms in beats], 4)
    assert intake.interval_count == 3
    assert_allclose(intake.seconds["hr_bpm"], [math.nan, 60, 60, 60])


def test_a_break_starts_a_new_chain():
    rr = [Reading(t_s, Channel.RR_MS, 1000) for t_s in (1, 2, 8, 9)]
    intake = taken([*rr, Reading(7, Channel.RR_BREAK, 0)], 10)
    assert intake.beats["follows"].tolist() == [False, True, False, True]
    assert intake.seconds["live"].tolist() == [0, 1, 1, 1, 1, 1, 0, 0, 1, 1]


def test_a_lost_strap_leaves_no_heart_rate_from_its_last_intervals():
    readings = [Reading(0, Channel.HR_BPM, 61), Reading(0, Channel.RR_MS, 1000)]
    intake = taken([*readings, Reading(1, Channel.HR_BPM, math.nan)], 2)
    assert_allclose(intake.seconds["hr_bpm"], [61, math.nan])
