"""What is kept of a ride, and what each screen is sent."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec import json

from stream_engine.dashboard import frames
from stream_engine.dashboard.board import Board
from stream_engine.dashboard.frames import Seen
from stream_engine.dashboard.series import Series
from stream_engine.messages import Anomaly, Cue, State
from stream_engine.messages.coaching import PlanState
from stream_engine.settings.athlete import AthleteSettings
from stream_engine.settings.coaching import CoachingSettings
from stream_engine.settings.config import Config


def board_of(share_odd_beats=False):
    settings = AthleteSettings(coaching=CoachingSettings(share_odd_beats=share_odd_beats))
    return Board(SimpleNamespace(config=Config({"me": settings}), data_dir=None, sensors=list))


def state(t_s, **fields):
    return State("me", t_s=t_s, hr_bpm=120, power_w=0, beats_s=[t_s], rr_ms=[500], **fields)


def test_thinning_keeps_the_whole_span_and_its_shape():
    series, day_s = Series(3, 1000), 86400
    for t_s in range(day_s):
        series.values.fromlist([t_s, math.sin(t_s / 5000), math.nan if t_s < 9000 else 1])
        if len(series.values) >= series.limit:
            series.thin()
    t_s, wave, gappy = series.rows().T
    assert len(t_s) <= 2300
    assert t_s[-1000:].tolist() == list(range(day_s - 1000, day_s))
    assert t_s[0] < 256 and 0 < np.diff(t_s).min() <= np.diff(t_s).max() < 512
    assert wave == pytest.approx(np.sin(t_s / 5000), abs=0.01)
    assert np.isnan(gappy[t_s < 8700]).all() and (gappy[t_s > 9000] == 1).all()


def test_a_page_that_adds_up_its_frames_has_what_a_new_page_gets():
    board, seen, trace, editions = board_of(), Seen(own=True), [], set()
    for t_s in range(5000):
        board.put([state(t_s)])
        if t_s % 7 == 1:
            frame = frames.rider(board, "me", seen)
            trace = (trace if frame["edition"] == seen.edition else []) + frame["trace"]
            seen.edition, seen.trace = frame["edition"], len(trace)
            editions.add(seen.edition)
    assert json.encode(trace) == json.encode(frames.rider(board, "me", Seen())["trace"])
    assert 1 < len(editions) < 20
    assert json.encode(trace[-1]) == b"[4999.0,120.0,null,0.0,null]"


@pytest.mark.parametrize("shared", [False, True])
def test_odd_beats_stay_off_a_shared_screen_unless_the_athlete_says_so(shared):
    board = board_of(shared)
    times = {"step_elapsed_s": 0, "step_left_s": 1, "left_s": 1}
    plan = PlanState(name="", step=1, steps=1, limit="irregular_rhythm", **times)
    board.put(
        [
            state(0, rhythm="irregular", plan=plan),
            Anomaly("me", beat_s=0, type="premature", rr_ms=300, score=9),
            Cue("me", cue="odd_beats", text="", private=True),
        ]
    )
    wall, rider, own = (
        json.encode(frame)
        for frame in (
            frames.wall(board, Seen(tick=0)),
            frames.rider(board, "me", Seen(tick=0)),
            frames.rider(board, "me", Seen(tick=0, own=True)),
        )
    )
    for sign in (b'"cue":"odd_beats"', b"irregular"):
        assert (sign in wall) == shared
    for sign in (b'"cue":"odd_beats"', b"irregular", b"premature", b"500"):
        assert (sign in rider.replace(board.rides["me"].edition.encode(), b"")) == shared
        assert sign in own


def test_a_cue_is_spoken_once_and_only_while_it_is_news():
    board = board_of()
    board.put([state(0), Cue("me", cue="step", text="Go")])

    def spoken(tick):
        return [cue.text for cue in frames.rider(board, "me", Seen(tick))["say"]]

    assert (spoken(0), spoken(1), spoken(None)) == (["Go"], [], [])
    for _ in range(20):
        board.put([])
    assert spoken(0) == []
    assert frames.wall(board, Seen())["tiles"][0]["state"] is None
