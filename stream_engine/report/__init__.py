"""Self-contained HTML pages: the report of a session, and the page of a full fit."""

from stream_engine.report.fits import of_fits
from stream_engine.report.session import of_activity, of_recorded, of_recording

__all__ = ["of_activity", "of_fits", "of_recorded", "of_recording"]
