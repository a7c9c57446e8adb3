import contextlib
import math

import pandas
import polars
import pytest

import stream_engine
from stream_engine.messages import Anomaly, State
from stream_engine.outputs.queue import MAX_STATES, MessageQueue
from tests.support import write_beats, write_ride


async def test_the_demo_shows_a_finished_bout_and_an_odd_beat_within_15_minutes():
    messages = [m async for m in stream_engine.demo(speed=math.inf, duration_s=900)]
    assert any(m.kind == "bout" and m.final and m.status == "ok" for m in messages)
    assert any(m.kind == "anomaly" and m.type == "premature" for m in messages)
    assert [m.t_s for m in messages if m.kind == "state"][:600] == [*range(600)]
    assert messages[-1].kind == "summary"


async def test_a_reader_can_walk_away():
    async with contextlib.aclosing(stream_engine.demo(2, speed=math.inf)) as messages:
        async for message in messages:
            if message.t_s > 5:
                break
    assert message.t_s == 6


async def test_under_pressure_only_old_states_are_dropped():
    queue = MessageQueue()
    odd = Anomaly(beat_s=0, type="pause", rr_ms=None, score=1)
    queue.put([State(), odd, *(State(seq=seq) for seq in range(MAX_STATES))])
    messages = await queue.take()
    assert (queue.dropped, messages[0], messages[-1].seq) == (1, odd, MAX_STATES - 1)


async def test_tables_agree_with_the_messages_inside_a_running_loop(tmp_path):
    ride, beats = write_ride(tmp_path / "ride.csv"), write_beats(tmp_path / "beats.txt")
    tables = stream_engine.tables([ride, beats], {ride: "p1", beats: "p2"})
    seconds, beat_rows, bouts, anomalies = map(pandas.DataFrame, tables)
    states = list(stream_engine.replay(ride, kinds=["state"]))
    first = seconds[seconds.athlete == "p1"]
    assert first.hr_expected_bpm.tolist() == [m.hr_expected_bpm for m in states]
    assert beat_rows.rr_ms.tolist() == [*map(float, beats.read_text().split())]
    assert set(anomalies.source) == {str(beats)}
    ok = bouts[bouts.status == "ok"]
    assert len(ok) > 0
    assert (ok.tau_min_low < ok.tau_min).all()
    for table in tables:
        assert polars.DataFrame(table).schema["athlete"] == polars.String


def test_a_named_file_that_cannot_be_read_raises(tmp_path):
    with pytest.raises(stream_engine.UserError, match=r"none\.csv"):
        stream_engine.tables(tmp_path / "none.csv")
