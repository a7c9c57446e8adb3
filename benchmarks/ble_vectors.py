"""Check the packet codecs against a file of captured and constructed packets.

python -m benchmarks.ble_vectors VECTORS.json
"""

import argparse
import json
import math
import sys
from pathlib import Path

from stream_drivers.gatt import ftms, measurements, uuids
from stream_drivers.gatt.layout import BadPacket
from stream_drivers.gatt.polar import EcgFrame
from stream_drivers.gatt.receiver import Receiver
from stream_drivers.gatt.sensor import PlainSensor
from stream_drivers.readings import Channel
from stream_drivers.rig import Packet

LAYOUTS = {
    uuids.CYCLING_POWER: measurements.CYCLING_POWER,
    uuids.SPEED_AND_CADENCE: measurements.SPEED_AND_CADENCE,
    uuids.RUNNING: measurements.RUNNING,
    uuids.INDOOR_BIKE: measurements.INDOOR_BIKE,
    uuids.TREADMILL: measurements.TREADMILL,
    uuids.BATTERY: measurements.BATTERY,
}
RECORDS = {
    uuids.HEART_RATE: measurements.HeartRate,
    uuids.POWER_FEATURE: measurements.PowerFeature,
    uuids.MACHINE_FEATURE: ftms.MachineFeature,
    uuids.POWER_RANGE: ftms.PowerRange,
    uuids.CONTROL_POINT: ftms.Answer,
    uuids.ECG_DATA: EcgFrame,
}
OUR_NAMES = {
    "balance_pct": "balance_percent",
    "battery_pct": "battery_percent",
    "incline_pct": "incline_percent",
    "speed_m_per_s": "speed_m_s",
    "cadence_per_min": "cadence_rpm",
    "distributed": "one_of_a_pair",
    "request_op": "opcode",
}
LATEST = Channel.HR_BPM, Channel.POWER_W, Channel.CADENCE_RPM, Channel.SPEED_M_S


def decoded(characteristic, packets):
    """The latest value of each field. Each packet must also survive being encoded again."""
    fields, before = {"lost_samples": 0}, None
    for data in packets:
        if layout := LAYOUTS.get(characteristic):
            values = layout.decode(data)
            assert repr(layout.decode(layout.encode(values))) == repr(values)
        elif kind := RECORDS.get(characteristic):
            record = kind.decode(data)
            assert kind.decode(record.encode()) == record
            values = record._asdict()
            if kind is EcgFrame and before:
                fields["lost_samples"] += record.lost_since(before)
            before = record
        else:
            values = {"control_lost": data == ftms.STATUS_CONTROL_LOST}
        fields |= values
    if "result" in fields:
        fields["result"] = ftms.Result(fields["result"]).name.lower()
    return fields


def received(characteristic, packets, arrivals_s):
    """What the engine is told. On a wheel of 60 m, the speed in m/s is the wheel's rpm."""
    receiver = Receiver([PlainSensor("A", wheel_m=60)])
    values = {channel: [] for channel in Channel}
    for arrival_s, data in zip(arrivals_s, packets, strict=True):
        for reading in receiver.receive(Packet(arrival_s, "A", characteristic, data)):
            values[reading.channel].append(reading.value)
    fields = {channel.name.lower(): [math.nan, *values[channel]][-1] for channel in LATEST}
    return fields | {
        "speed_km_per_h": 3.6 * fields["speed_m_s"],
        "wheel_rpm": fields["speed_m_s"],
        "rr_ms": values[Channel.RR_MS],
        "ecg_uv": [1000 * mv for mv in values[Channel.ECG_MV]],
        "refused": receiver.bad_packets == 1 and not any(values.values()),
    }


def agrees(ours, theirs):
    if theirs is None:
        return ours is None or ours != ours
    if isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(agrees, ours, theirs))
    if isinstance(theirs, bool | str) or ours is None:
        return ours == theirs
    return abs(ours - theirs) <= 0.001


def faults(vector):
    characteristic = uuids.short(vector["characteristic"])
    packets = [bytes.fromhex(packet) for packet in vector["packets"]]
    fields = received(characteristic, packets, vector.get("arrival_s", range(len(packets))))
    try:
        fields = decoded(characteristic, packets) | fields
    except BadPacket as error:
        return [] if vector["expect"] == "error" and fields["refused"] else [str(error)]
    if vector["expect"] == "error":
        return ["it was not refused"]
    return [
        f"{name} is {ours}, not {theirs}"
        for name, theirs in vector["expect"].items()
        if not agrees(ours := fields.get(OUR_NAMES.get(name, name)), theirs)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path)
    vectors = json.loads(parser.parse_args().vectors.read_text())
    failed = {vector["name"]: found for vector in vectors if (found := faults(vector))}
    for name, found in failed.items():
        print(f"{name}: {'; '.join(found)}")
    print(f"{len(vectors) - len(failed)} of {len(vectors)} vectors agree")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
