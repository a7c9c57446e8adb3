"""Made-up rides, written as devices write them. Shares no code with the readers."""

import struct
from datetime import UTC, datetime

import numpy as np

from stream_drivers.files import Hints, read

START_S = 1_711_360_800  # 2024-03-25 10:00:00 UTC
FIT_START_S = START_S - 631_065_600
_TYPES = {"e": 0, "b": 1, "B": 2, "h": 0x83, "H": 0x84, "i": 0x85, "I": 0x86, "s": 7, "f": 0x88}


def ride(seconds, seed=0):
    """Rows of (second, bpm, watts, rpm)."""
    rng = np.random.default_rng(seed)
    t_s = np.arange(seconds)
    hr = 130 + 25 * np.sin(t_s / 200) + rng.normal(0, 1, seconds)
    power = (190 + 80 * np.sin(t_s / 190) + rng.normal(0, 30, seconds)).clip(0)
    return np.column_stack([t_s, hr, power, rng.normal(88, 3, seconds)]).astype(int).tolist()


def intervals_ms(count, mean_ms=800, seed=0):
    return np.random.default_rng(seed).normal(mean_ms, mean_ms / 25, count).round()


def iso(t_s):
    return datetime.fromtimestamp(START_S + t_s, UTC).isoformat().replace("+00:00", "Z")


def parsed(folder, content, name="file", **hints):
    (path := folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read(path, Hints(**hints))


def channel(activity, which):
    """The times and values of one channel, as lists."""
    rows = activity.readings[activity.readings["channel"] == which]
    return rows["t_s"].tolist(), rows["value"].tolist()


def crc(data):
    table = []
    for value in range(256):
        for _ in range(8):
            value = value >> 1 ^ (0xA001 if value & 1 else 0)
        table.append(value)
    value = 0
    for byte in data:
        value = value >> 8 ^ table[(value ^ byte) & 255]
    return struct.pack("<H", value)


class Fit:
    """A field is its number and a `struct` code, such as (0, "5H"); "e" is an enum."""

    def __init__(self, kind=4, order="<"):
        self.body, self.order, self.formats = bytearray(), order, {}
        self.define(15, 0, [(0, "e"), (1, "H"), (4, "I")]).add(15, kind, 1, FIT_START_S)

    def define(self, local, number, fields, developers=()):
        head = 0x40 | local | (0x20 if developers else 0)
        self.body += struct.pack(
            f"{self.order}BBBHB", head, 0, self.order == ">", number, len(fields)
        )
        codes = [code.replace("e", "B") for _, code, *_ in (*fields, *developers)]
        sizes = iter(map(struct.calcsize, codes))
        for field, code, *kind in fields:
            self.body += bytes([field, next(sizes), *(kind or [_TYPES[code[-1]]])])
        if developers:
            self.body += bytes([len(developers)])
            for field, _ in developers:
                self.body += bytes([field, next(sizes), 0])
        self.formats[local] = struct.Struct(self.order + "B" + "".join(codes))
        return self

    def add(self, local, *values, header=None):
        self.body += self.formats[local].pack(local if header is None else header, *values)
        return self

    def bytes(self, size=None):
        head = struct.pack(
            "<BBHI4s", 14, 0x20, 2132, len(self.body) if size is None else size, b".FIT"
        )
        whole = head + crc(head) + self.body
        return whole + crc(whole) if size is None else whole


def fit(rows, order="<", rr_ms=(), lost_s=(0, 0)):
    """A bike computer's file. Beats within `lost_s` never arrived."""
    made = Fit(order=order).define(2, 12, [(0, "e")]).add(2, 2).define(1, 78, [(0, "5H")])
    place = [(0, "i"), (1, "i"), (5, "I"), (29, "I"), (2, "H"), (6, "H"), (13, "b"), (30, "B")]
    made.define(0, 20, [(253, "I"), *place, (3, "B"), (7, "H"), (4, "B"), (53, "B")])
    ends_s, sent = np.cumsum(rr_ms) / 1000, 0
    for t_s, hr, power, cadence in rows:
        due = int(np.searchsorted(ends_s, t_s, "right"))
        new = [int(rr_ms[i]) for i in range(sent, due) if not lost_s[0] <= ends_s[i] < lost_s[1]]
        for first in range(0, len(new), 5):
            made.add(1, *(new[first : first + 5] + [0xFFFF] * 4)[:5])
        sent = due
        where = (6 * 10**8 + t_s, 10**7 + t_s, 800 * t_s, t_s, 3000, 8000, 18, 128 + 48)
        made.add(0, FIT_START_S + t_s, *where, hr, power, cadence, 0)
    return made


def tcx(rows, sport="Biking"):
    points = "".join(
        f"<Trackpoint>\n <Time>{iso(t_s)}</Time>\n <Position><LatitudeDegrees>47.{t_s:06}"
        "</LatitudeDegrees><LongitudeDegrees>8.5</LongitudeDegrees></Position>\n"
        f" <AltitudeMeters>410.2</AltitudeMeters><DistanceMeters>{8 * t_s}</DistanceMeters>\n"
        f" <HeartRateBpm>\n  <Value>{hr}</Value>\n </HeartRateBpm><Cadence>{cadence}</Cadence>\n"
        f" <Extensions><x:TPX><x:Speed>8.0</x:Speed><x:Watts>{power}</x:Watts></x:TPX></Extensions>"
        "\n</Trackpoint>\n"
        for t_s, hr, power, cadence in rows
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<TrainingCenterDatabase xmlns="http://www.garmin.'
        'com/xmlschemas/TrainingCenterDatabase/v2" xmlns:x="http://www.garmin.com/xmlschemas/Activi'
        f'tyExtension/v2"><Activities><Activity Sport="{sport}"><Id>{iso(0)}</Id><Lap StartTime='
        f'"{iso(0)}"><AverageHeartRateBpm><Value>1</Value></AverageHeartRateBpm><Track>{points}'
        "</Track></Lap></Activity></Activities></TrainingCenterDatabase>\n"
    )


def gpx(rows, kind="cycling"):
    points = "".join(
        f'<trkpt lat="47.{t_s:06}" lon="8.5">\n <ele>410.2</ele>\n <time>{iso(t_s)}</time>\n'
        f" <extensions><power>{power}</power><x:TrackPointExtension><x:hr>{hr}</x:hr>"
        f"<x:cad>{cadence}</x:cad></x:TrackPointExtension></extensions>\n</trkpt>\n"
        for t_s, hr, power, cadence in rows
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<gpx version="1.1" creator="made" xmlns="http://'
        'www.topografix.com/GPX/1/1" xmlns:x="http://www.garmin.com/xmlschemas/TrackPointExtension/'
        f'v1"><trk><type>{kind}</type><trkseg>{points}</trkseg></trk></gpx>\n'
    )


def table(rows, header="t_s,hr_bpm,power_w,cadence_rpm", row="{0},{1},{2},{3}"):
    """`row` may also use `date` (a naive datetime), `minutes` and `unix`."""
    lines = (
        row.format(*r, unix=START_S + r[0], minutes=r[0] / 60, date=local_date(r[0])) for r in rows
    )
    return "\n".join([header, *lines, ""])


def local_date(t_s):
    return datetime.fromtimestamp(START_S + t_s)


def hrm(lines, interval=238, mode="SMode=000000000"):
    return (
        f"[Params]\r\nVersion=106\r\n{mode}\r\nDate={local_date(0):%Y%m%d}\r\n"
        f"StartTime={local_date(0):%H:%M:%S}.0\r\nInterval={interval}\r\n\r\n[Note]\r\n\r\n"
        "[Summary-123]\r\n2561\t0\t2561\r\n\r\n[HRData]\r\n" + "".join(f"{x}\r\n" for x in lines)
    )


def ecg_uv(count, rate_hz=130):
    """A spike each 0.8 s on a wandering baseline."""
    t_s = np.arange(count) / rate_hz
    return (1200 * np.exp(-(((t_s % 0.8 - 0.4) / 0.012) ** 2)) + 80 * np.sin(t_s)).astype(int)


def sensor_logger_ecg(count):
    return "Phone timestamp;sensor timestamp [ns];timestamp [ms];ecg [uV]\n" + "".join(
        f"{local_date(i / 130).isoformat(timespec='milliseconds')};"
        f"{599616050941733632 + round(i * 1e9 / 130)};{i * 1000 / 130:.6f};{value}\n"
        for i, value in enumerate(ecg_uv(count).tolist())
    )


def wfdb(folder, leads, layout=16, rate_hz=360):
    """A record of 200 units a mV from rows of whole numbers. Returns its header's path."""
    flat = np.asarray(leads).T.ravel()
    if layout == 212:
        a, b = (np.append(flat, [0] * (len(flat) % 2)).astype(int) & 0xFFF).reshape(-1, 2).T
        data = np.column_stack([a & 255, a >> 8 | b >> 8 << 4, b & 255]).astype("u1").tobytes()
    elif layout == 24:
        data = flat.astype("<i4").view("u1").reshape(-1, 4)[:, :3].tobytes()
    else:
        dtype, zero = {16: ("<i2", 0), 32: ("<i4", 0), 61: (">i2", 0), 80: ("u1", 128)}[layout]
        data = (flat + zero).astype(dtype).tobytes()
    (folder / "made.dat").write_bytes(data)
    signals = "".join(
        f"made.dat {layout} 200(10)/mV 12 0 {lead[0]} {int(np.sum(lead)) % 65536} 0 V{i + 1}\n"
        for i, lead in enumerate(leads)
    )
    (path := folder / "made.hea").write_text(
        f"made {len(leads)} {rate_hz} {len(leads[0])}\n{signals}"
    )
    return path
