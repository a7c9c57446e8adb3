"""What the dashboard reads from recordings. All of it waits on the disk: call it off the loop."""

from pathlib import Path
from typing import Any

from stream_engine.dashboard.ride import CUE_TICKS, Ride
from stream_engine.session import Session
from stream_engine.store.athlete import AthleteStore
from stream_engine.store.recording import OPEN, Player, Recording


def finished(store: AthleteStore) -> list[Path]:
    """Newest first."""
    paths = sorted(store.recordings.glob("*.rec"), reverse=True)
    return [path for path in paths if not path.with_suffix(OPEN).exists()]


def listing(store: AthleteStore) -> list[dict[str, Any]]:
    """Each finished recording, with its summary if it has been learned."""
    summaries = {Path(past.source).name: past.summary for past in store.sessions()}
    rows = []
    for path in finished(store):
        row: dict[str, Any] = {"name": path.stem}
        if summary := summaries.get(path.name):
            row |= {
                "duration_s": summary.duration_s,
                "hr_mean_bpm": summary.hr_mean_bpm,
                "power_mean_w": summary.power_mean_w,
                "load": summary.training.load,
            }
        rows.append(row)
    return rows


def ride_so_far(store: AthleteStore, session_id: str) -> tuple[Ride, float]:
    """As much of a session as is on disk, and the last second of that."""
    ride, last_s = Ride(session_id), -1
    for path in store.recordings.glob(f"*-{session_id}.rec"):
        recording = Recording.read(path)
        player, last_s = Player(Session(recording.head.start)), recording.last_s
        for tick in recording.ticks:
            for message in player.play(tick):
                ride.take(message, -CUE_TICKS)  # so long ago that nothing counts as new
    return ride, last_s
