import dataclasses
import json
import math

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_drivers.readings import series
from stream_engine import Channel, Reading, Session, Start, UserError
from stream_engine.settings.athlete import AthleteSettings
from stream_engine.settings.coaching import Thresholds
from tests.support import simulated

THRESHOLDS = Thresholds(250, 250, 20000, 50, 165, 190)
START = Start(session_id="s", settings=AthleteSettings(thresholds=THRESHOLDS))


def played(activity, start=START, **options):
    return list(Session(start, **options).play(activity))


@settings(max_examples=8)
@given(st.lists(st.integers(1, 400), min_size=1), st.integers(0, 2))
def test_how_the_input_is_cut_never_changes_the_output(steps_s, seed):
    activity, session, messages = simulated(seed, 1500), Session(START), []
    t_s = activity.readings["t_s"]
    session.feed(activity.readings[t_s <= -1])
    while session.t_s < (last_s := math.ceil(activity.duration_s)):
        steps_s.append(steps_s.pop(0))
        until_s = min(session.t_s + steps_s[0], last_s)
        session.feed(activity.readings[(t_s > session.t_s) & (t_s <= until_s)])
        messages += session.advance(until_s)
    assert messages + session.close(activity.duration_s) == played(activity)


@settings(max_examples=8)
@given(st.integers(1, 899))
def test_a_ride_cut_short_gives_the_same_messages_up_to_the_cut(cut_s):
    whole = simulated()
    readings = whole.readings[whole.readings["t_s"] <= cut_s]
    cut = dataclasses.replace(whole, readings=readings, duration_s=cut_s)
    before = [[m for m in played(a, START.of(a)) if m.t_s < cut_s] for a in (whole, cut)]
    assert before[0] == before[1]


wild = st.floats() | st.floats(0, 2500) | st.floats(300, 1200)
readings = st.builds(
    Reading,
    st.floats(-5, 200) | st.floats(),
    st.sampled_from(Channel),
    wild,
    st.floats(-1, 20) | st.floats(width=32),
)


@given(st.lists(readings, max_size=400), st.booleans())
def test_no_message_holds_nan_whatever_is_fed(readings, coached):
    session = Session(msgspec.structs.replace(START, coached=coached, ecg_hz=130))
    session.feed([reading for reading in readings if not 200 < reading.t_s < math.inf])
    messages = session.close(200)
    json.dumps(msgspec.to_builtins(messages), allow_nan=False)
    assert (messages[0].kind, messages[-1].kind) == ("session", "summary")


def test_each_kind_is_numbered_and_asking_for_fewer_changes_none():
    messages = played(simulated())
    for kind in ("state", "bout", "anomaly"):
        some = played(simulated(), kinds=[kind])
        assert some == [message for message in messages if message.kind == kind]
        assert [message.seq for message in some] == [*range(max(len(some), 1))]


def test_a_silent_sensor_goes_stale_and_then_the_states_stop():
    session = Session(kinds=["state"])
    session.feed([Reading(0, Channel.HR_BPM, 120), Reading(2, Channel.POWER_W, 0)])
    states = [(m.hr_bpm, m.power_w) for m in session.advance(60)]
    assert states == [(120, None), (120, None), (120, 0), (120, 0), (None, 0), (None, 0)]


def test_a_date_given_as_session_time_is_refused_at_once():
    with pytest.raises(UserError, match="seconds since the start"):
        Session().advance(1.8e9)


@pytest.mark.parametrize("reason", ["smoothed_intervals", None], ids=["smoothed", "irregular"])
def test_variability_is_not_read_from_a_sensors_smoothing_or_an_irregular_rhythm(reason):
    smoothed = 60_000 / np.round(100 + 10 * np.sin(np.arange(900) / 60))
    rr_ms = smoothed if reason else np.random.default_rng(0).lognormal(6.5, 0.22, 900)
    session = Session(kinds=["state", "summary"])
    session.feed(series(Channel.RR_MS, rr_ms.cumsum() / 1000, rr_ms))
    *_, state, summary = session.close()
    assert (state.rhythm, state.rhythm_reason) == (None if reason else "irregular", reason)
    assert state.rmssd_ms is state.dfa_alpha1 is summary.training.rmssd_ms is None
