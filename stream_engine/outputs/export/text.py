"""CSV and RR text."""

import logging

import numpy as np

from stream_drivers.errors import UserError
from stream_drivers.readings import Floats
from stream_engine.outputs.export.contents import Contents

log = logging.getLogger(__name__)


def table(contents: Contents) -> bytes:
    """A row a second. A second's intervals share its `rr_ms` cell, as in `412|409|415`."""
    columns = {"t_s": list(map(str, contents.t_s.tolist()))}
    if (start_s := contents.activity.start_unix_s) is not None:
        dates = (round(start_s * 1000) + 1000 * contents.t_s).astype("datetime64[ms]")
        text = np.datetime_as_string(dates, unit="ms" if start_s % 1 else "s", timezone="UTC")
        columns["timestamp"] = text.tolist()
    for name, values in contents.columns.items():
        if not np.isnan(values).all():
            columns[name] = _spelled(values)
    if len(contents.beats):
        cells = columns["rr_ms"] = [""] * len(contents.t_s)
        spelled = _spelled(contents.beats["rr_ms"])
        for row, interval in zip(contents.beat_rows().tolist(), spelled, strict=True):
            cells[row] = f"{cells[row]}|{interval}" if cells[row] else interval
    lines = [",".join(columns), *map(",".join, zip(*columns.values(), strict=True)), ""]
    return "\n".join(lines).encode()


def intervals(contents: Contents) -> bytes:
    """An interval a line, in ms."""
    beats, source = contents.beats, contents.activity.source
    if not len(beats):
        raise UserError(f"{source}: has no RR intervals; export it to .fit or .csv")
    if dropouts := int((~beats["follows"][1:]).sum()):
        log.warning("%s: RR text has no clock, so its %d dropout(s) close up", source, dropouts)
    return "\n".join([*_spelled(beats["rr_ms"]), ""]).encode()


def _spelled(values: Floats) -> list[str]:
    distinct, which = np.unique(values.round(3), return_inverse=True)
    texts = [f"{value:.10g}".replace("nan", "") for value in distinct.tolist()]
    return [texts[i] for i in which.tolist()]
