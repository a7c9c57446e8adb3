"""What a FIT file's messages mean. Message and field numbers are from Garmin's FIT profile."""

import numpy as np

from stream_drivers.files import beats, limits
from stream_drivers.files.fit import wire
from stream_drivers.files.hints import Hints
from stream_drivers.files.timeline import Draft
from stream_drivers.readings import Activity, Channel, Floats, Rows, Sport

# The codes under which the scan lists fields. The first five are their channels, plus one.
HR, POWER, CADENCE, SPEED, BALANCE, ROW, FILE_TYPE, CREATED, SPORT, SUB_SPORT = range(1, 11)
FRACTION, DEVELOPER, NUMBER, BASE_TYPE, SCALE = range(11, 16)
RR, STORED_BPM, TICKS = (wire.ARRAY | i for i in range(3))
SHORT_TICKS, NAME = wire.TWELVE_BITS, wire.OFFSET

_FIELDS = {
    0: {0: FILE_TYPE, 4: CREATED},  # file_id
    12: {0: SPORT, 1: SUB_SPORT},  # sport
    18: {5: SPORT, 6: SUB_SPORT},  # session
    20: {wire.WHOLE_MESSAGE: ROW, 3: HR, 4: CADENCE, 6: SPEED, 73: SPEED, 7: POWER, 30: BALANCE},
    78: {0: RR},  # hrv
    132: {0: FRACTION, 6: STORED_BPM, 9: TICKS, 10: SHORT_TICKS},  # hr
    206: {0: DEVELOPER, 1: NUMBER, 2: BASE_TYPE, 3: NAME, 6: SCALE},
}
_WANTED = np.zeros((3, 256, 256), np.uint8)
for _message, _codes in _FIELDS.items():
    _WANTED[0, _message, list(_codes)] = list(_codes.values())

_ACTIVITY = 4
_SPORTS: dict[float, Sport] = {1: "running", 2: "cycling", 21: "cycling"}
_SUB_SPORTS: dict[float, Sport] = {1: "running", 5: "cycling", 6: "cycling"}  # treadmill, indoors
_DEVELOPERS_NAMES = {POWER: (b"power", b"rp_power"), HR: (b"heart_rate", b"heart rate")}
_HOLD_S = 10.0
_FAULTS = {
    wire.CUT_OFF: limits.CUT_OFF,
    wire.BAD_CHECKSUM: "bad checksum; some values may be wrong",
    wire.DAMAGED: "damaged; read up to the damage",
}


class _Scan:
    """The values in a file, by code."""

    def __init__(self, data: bytes, wanted: wire.Bytes = _WANTED) -> None:
        self.data = data
        room = min(2 * len(data), limits.MAX_ROWS)  # only the part that is written takes memory
        codes, self._values = np.empty(room, np.uint8), np.empty(room, wire.VALUE)
        text, layouts = np.frombuffer(data, np.uint8), np.zeros(16, wire.LAYOUT)
        count, self.faults = wire.scan(text, wanted, layouts, codes, self._values)
        limits.check_rows(limits.MAX_ROWS + bool(self.faults & wire.TOO_MANY))
        self.codes = codes[:count]

    def __getitem__(self, code: int) -> Rows:
        return self._values.take(np.flatnonzero(self.codes == code))

    def by_message(self, code: int) -> dict[int, float]:
        rows = self[code]
        return dict(zip((rows["place"] >> 8).tolist(), rows["value"].tolist(), strict=True))

    def records(self) -> Floats:
        """A row for each code below `ROW`, a column for each record, and NaN for no value."""
        is_row = self.codes == ROW
        table = np.full((ROW, np.count_nonzero(is_row)), np.nan)
        wire.tabulate(self.codes, self._values, table)
        return table


def parse(data: bytes, hints: Hints) -> Activity:
    if data.endswith((b"\0" * 64, b"\xff" * 64)):  # flash that a dying device never wrote
        data = data[: len(data.rstrip(data[-1:])) + 2]
    scan = _Scan(data)
    if len(kinds := scan[FILE_TYPE]) and _ACTIVITY not in kinds["value"]:
        raise limits.NoWorkout("is a FIT file, but not of an activity")
    draft = Draft(_sport(scan), wire.EPOCH_UNIX_S)
    draft.warnings += [text for fault, text in _FAULTS.items() if scan.faults & fault]
    rows = scan[ROW]
    sound = draft.sound(rows["clock_s"])
    rows, kept = (rows, slice(None)) if sound.all() else (rows[sound], sound)
    columns = {channel: values[kept] for channel, values in _columns(scan).items()}
    draft.add_table(rows["clock_s"].copy(), columns)
    _add_stored_heart_rate(draft, scan, rows["clock_s"], columns[Channel.HR_BPM])
    _add_intervals(draft, scan, rows)
    if draft.first_s < wire.FIRST_DATE_S:
        draft.epoch_unix_s = None
    if not len(rows) and draft.first_s in (0, np.inf) and len(created := scan[CREATED]):
        draft.epoch_unix_s = wire.EPOCH_UNIX_S + float(created["value"][0])
    return draft.activity()


def _columns(scan: _Scan) -> dict[Channel, Floats]:
    table = scan.records()
    for code in _DEVELOPERS_NAMES:
        if not (table[code] > 0).any() and (found := _developers(scan, code)) is not None:
            table[code] = found
    table[SPEED] /= 1000
    # The top bit says that the share is the right leg's. Without it, the leg is unknown.
    table[BALANCE] = np.where(table[BALANCE] >= 128, 100 - (table[BALANCE] - 128), np.nan)
    return {Channel(code - 1): table[code] for code in range(HR, ROW)}


def _sport(scan: _Scan) -> Sport:
    """A file of several sports, such as a triathlon, is of none of them."""
    sub_sports = scan.by_message(SUB_SPORT)
    sports = {
        _SPORTS.get(sport) or _SUB_SPORTS.get(sub_sports.get(message, 0), "other")
        for message, sport in scan.by_message(SPORT).items()
        if sport  # 0 is "generic"
    }
    return "other" if len(sports) > 1 else next(iter(sports), "cycling")


def _developers(scan: _Scan, code: int) -> Floats | None:
    """The developer field that stands in for a native one, as a foot pod's power does."""
    for message, offset in scan.by_message(NAME).items():
        name = scan.data[int(offset) : int(offset) + 16].partition(b"\0")[0].lower()
        if name in _DEVELOPERS_NAMES[code]:
            developer, number, kind, scale = (
                int(np.nan_to_num(scan.by_message(part).get(message, 0)).clip(0, 255))
                for part in (DEVELOPER, NUMBER, BASE_TYPE, SCALE)
            )
            wanted = _WANTED.copy()
            wanted[1:, developer, number] = code, kind
            return np.asarray(_Scan(scan.data, wanted).records()[code] / (scale or 1))
    return None


def _add_stored_heart_rate(draft: Draft, scan: _Scan, rows_s: Floats, recorded: Floats) -> None:
    """`hr` messages: what a strap stored under water, for the times at which records have none."""
    if not len(anchors := scan[TICKS]):
        return
    # Full counts of 1/1024 s tie the strap's clock to a timestamp; the 12-bit ones follow on.
    ticks = np.concatenate([anchors, scan[SHORT_TICKS]])
    order = np.argsort(ticks["place"], kind="stable")
    ticks, is_full = ticks[order], order < len(anchors)
    counts = np.nan_to_num(ticks["value"])
    steps = np.diff(counts, prepend=0)
    elapsed_s = np.cumsum(np.where(is_full, steps, steps % 4096)) / 1024
    fractions = scan.by_message(FRACTION)
    fraction_s = np.array([fractions.get(m, 0) for m in (anchors["place"] >> 8).tolist()]) / 32768
    is_anchor = is_full & (ticks["place"] & 255 == 0)
    offset_s = (ticks["clock_s"] - elapsed_s)[is_anchor] + fraction_s[anchors["place"] & 255 == 0]
    t_s = elapsed_s + np.append(np.nan, offset_s)[np.cumsum(is_anchor)]

    bpm = scan[STORED_BPM]
    _, of_ticks, of_bpm = np.intersect1d(ticks["place"], bpm["place"], return_indices=True)
    t_s, values = t_s[of_ticks], bpm["value"][of_bpm]
    if draft.first_s > draft.last_s:
        draft.cover(t_s[draft.sound(t_s)])
    recorded_s = np.sort(np.append(-np.inf, rows_s[recorded > 0]))
    unheard = t_s - recorded_s[np.searchsorted(recorded_s, t_s, "right") - 1] > _HOLD_S
    keep = unheard & (values > 0) & (t_s >= draft.first_s) & (t_s <= draft.last_s)
    recorded[recorded == 0] = np.nan  # a zero would withdraw the stored value
    draft.add_table(t_s[keep], {Channel.HR_BPM: values[keep]})


def _add_intervals(draft: Draft, scan: _Scan, rows: Rows) -> None:
    """`hrv` messages have no time, but each lies between two records."""
    found = scan[RR]
    found = found.take(np.flatnonzero((found["value"] > 0) & (found["value"] < 0xFFFF)))
    if not len(found):
        return
    rr_ms: Floats = found["value"].copy()
    following = np.searchsorted(rows["place"], found["place"])
    if following[0] == following[-1] and following[0] in (0, len(rows)):  # all in one place
        t_s = np.cumsum(rr_ms) / 1000 + (draft.first_s if draft.first_s < np.inf else 0)
        draft.cover(np.array([] if len(rows) > 1 else [t_s[0] - rr_ms[0] / 1000, t_s[-1]]))
        draft.add_beats(t_s, rr_ms)
        return
    clock_s = np.concatenate([rows["clock_s"][:1], rows["clock_s"], [np.inf]])
    t_s, breaks = beats.place(rr_ms, clock_s[following], clock_s[following + 1], draft.first_s)
    draft.add_beats(t_s, rr_ms, breaks)
