"""The report of one session."""

from pathlib import Path

from msgspec import structs

from stream_drivers.files.wfdb import Record
from stream_drivers.readings import Activity
from stream_engine.analysis.course import Course
from stream_engine.report import bouts, locking, odd_beats, rhythm, story, workload
from stream_engine.report.page import render
from stream_engine.session import Start
from stream_engine.store.recording import Recording


def of_activity(activity: Activity, start: Start | None = None, leads: Record | None = None) -> str:
    """The page of a session. Without a `start`, it is a new athlete's."""
    course = Course.of(activity, start or Start().of(activity))
    summary = course.session.summary(activity.duration_s)
    sections = (
        workload.timeline(course),
        workload.training(course, summary.training),
        workload.step_response(course),
        bouts.efforts(course),
        bouts.sliders(course),
        rhythm.beat_to_beat(course),
        locking.with_pedals(course, activity),
        locking.between_leads(leads),
        odd_beats.gallery(course, activity),
    )
    return render(story.lead(course, summary, activity), sections)


def of_recording(path: Path) -> str:
    """The page of a `.rec`, from the model and settings that it holds, without its idle tail."""
    return of_recorded(Recording.read(path), str(path))


def of_recorded(recording: Recording, source: str, athlete: str | None = None) -> str:
    """Likewise, for one that has been read."""
    start = recording.head.start
    start = structs.replace(start, coached=False, athlete=athlete or start.athlete)
    return of_activity(recording.activity(source, idle_tail=False), start)
