"""Polar `.hrm`: samples at a fixed interval, or RR intervals."""

import contextlib
import re
from datetime import datetime

import numpy as np

from stream_drivers.errors import UserError
from stream_drivers.files.hints import Hints
from stream_drivers.files.text import cells
from stream_drivers.files.timeline import Draft
from stream_drivers.readings import Activity, Channel

_BEAT_TO_BEAT, _LAPS_ONLY = 238, 204  # values of `Interval` that are no number of seconds
_M_S_PER_TENTH = {False: 0.1 / 3.6, True: 0.044704}  # of a km/h, or of a mph


def parse(data: bytes, hints: Hints) -> Activity:
    body = re.search(rb"(?i)\[HRData\]([^\[]*)", data)
    if not body:
        raise UserError("has no [HRData] section")
    head = data[: min(body.start(), 4096)].decode(errors="replace").lower()
    params = dict(reversed(re.findall(r"(\w+) *= *(\S*)", head)))
    interval = params.get("interval", "")
    if not re.fullmatch(r"0*[1-9][0-9]{0,2}", interval) or int(interval) == _LAPS_ONLY:
        raise UserError(f"its Interval is {interval[:20]!r}, which gives its rows no times")
    channels, imperial = _columns(params)
    columns = cells.split(body[1], " ", range(len(channels)))
    first = columns[0].numbers
    rows = ~np.isnan(first)
    draft = Draft(epoch_unix_s=_start_unix_s(params))
    if int(interval) == _BEAT_TO_BEAT:
        draft.add_list(first[first >= 0])
        return draft.activity()
    table = {c: columns[i].numbers[rows] for i, c in enumerate(channels) if c is not None}
    if Channel.SPEED_M_S in table:
        table[Channel.SPEED_M_S] *= _M_S_PER_TENTH[imperial]
    # A sample stands for its whole interval, which may be longer than a value is held.
    repeats = max(1, int(interval) // 5)
    t_s = np.arange(max(0, (rows.sum() - 1) * repeats + 1)) * (int(interval) / repeats)
    draft.add_table(t_s, {c: np.repeat(v, repeats)[: len(t_s)] for c, v in table.items()})
    return draft.activity()


def _columns(params: dict[str, str]) -> tuple[list[Channel | None], bool]:
    """What each column holds (None is altitude), and whether speed is in mph."""
    if "smode" in params:
        flags = [digit == "1" for digit in params["smode"].ljust(8)]
        speed, cadence, altitude, power, imperial = *flags[:4], flags[7]
    else:  # versions up to 1.05
        mode = params.get("mode", "").ljust(3)
        speed, imperial, power = mode[1] == "1", mode[2] == "1", False
        cadence, altitude = speed and mode[0] == "0", speed and mode[0] == "1"
    order = (Channel.HR_BPM, Channel.SPEED_M_S, Channel.CADENCE_RPM, None, Channel.POWER_W)
    present = (True, speed, cadence, altitude, power)
    return [channel for channel, there in zip(order, present, strict=True) if there], imperial


def _start_unix_s(params: dict[str, str]) -> float | None:
    with contextlib.suppress(KeyError, ValueError, OverflowError, OSError):
        text = f"{params['date']} {params['starttime'].partition('.')[0]}"
        return datetime.strptime(text, "%Y%m%d %H:%M:%S").timestamp()
    return None
