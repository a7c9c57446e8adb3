"""What a released version stored must keep opening. Add a folder for each new one; change none."""

import shutil
from pathlib import Path

import pytest

import stream_engine
from stream_engine.store.athlete import AthleteStore


@pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("version-*")), ids=str)
def test_a_stored_demo_opens_whole(folder, tmp_path, caplog):
    with AthleteStore(shutil.copytree(folder, tmp_path / "data"), "demo-1").writing() as store:
        (past,) = store.sessions()
        assert store.memory("cycling").sessions == 1
    *steps, summary = stream_engine.replay(
        *store.recordings.glob("*.rec"), kinds=["step", "summary"]
    )
    assert steps
    assert (summary.duration_s, summary.beats) == (499, past.summary.beats)
    assert not [record for record in caplog.records if record.levelname != "INFO"]
