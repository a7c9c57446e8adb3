"""Reading a table or a list of numbers."""



from stream_drivers.errors import UserError
from stream_drivers.files.hints import Hints
from stream_drivers.files.text import cells, clock, intervals, layout
from stream_drivers.files.text.names import Heading, Role
from stream_drivers.files.timeline import Draft
from stream_drivers.readings import Activity, Channel

_CHANNELS: dict[Role, Channel] = {
    "hr": Channel.HR_BPM,
    "power": Channel.POWER_W,
    "cadence": Channel.CADENCE_RPM,
}


def parse(data: bytes, hints: Hints) -> Activity:
    found = layout.find(data)
    headings = found.headings
    if not headings:
        rr = Heading("rr", "", 0)
        headings = {0: rr} if len(found.names) == 1 else {0: Heading("time", "", 0), 1: rr}
    columns = cells.split(data[found.body :], found.separator, headings)
    by_role = {
        h.role: (columns[i], h.unit) for i, h in sorted(headings.items(), key=lambda x: -x[1].rank)
    }
    draft = Draft()
    if "rr" in by_role:
        values, rows, _ = intervals.spread(by_role["rr"][0])
        rr_ms = intervals.in_ms(values, by_role["rr"][1], hints)
    if "time" not in by_role:
        if "rr" not in by_role:
            raise UserError("has no column of time")
        draft.add_list(rr_ms)
        return draft.activity()
    time = clock.read(*by_role["time"], hints, (0.05, 60))
    draft.epoch_unix_s = time.epoch_unix_s
    keep = draft.sound(time.t_s)
    table = {c: by_role[r][0].numbers[keep] for r, c in _CHANNELS.items() if r in by_role}
    if table:
        draft.add_table(time.t_s[keep], table)
    if "rr" in by_role and len(rows):
        intervals.add(draft, rr_ms[keep[rows]], time.t_s[rows][keep[rows]], alone=not table)
    return draft.activity()
