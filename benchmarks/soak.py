"""Days of a class's rides, while sensors, broker, disk and clock fail and the process is killed.

It exits 1 if anything is lost, grows or diverges. Linux and macOS only.
"""

import argparse
import contextlib
import json
import multiprocessing
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import msgspec
import numpy as np

import stream_engine
from benchmarks.soak_gateway import Life, live_once
from stream_engine.store.athlete import AthleteStore
from stream_engine.store.recording import Recording
from tests.mosquitto import Mosquitto

EVENTS = ("bout", "anomaly", "summary")
OUTAGES = ("broker down", "broker up"), ("disk full", "disk freed"), ("clock steps",) * 2
MOST_LOST_S = 5


def lives(chance, duration_s, rides, kills):
    """Every kill and outage begins in a ride. The disk has room again before a kill."""
    riding_s = [
        t_s
        for t_s in range(60, duration_s - 400)
        if any((t_s - start_s) % 86400 < length_s for start_s, length_s in rides)
    ]
    first_s, boot = 0, 0
    ends_s = [chance.choice(part) for part in np.array_split(riding_s, 2 * kills + 1)[1::2]]
    for last_s in [*map(int, ends_s), duration_s]:
        faults, starts_s = {}, [t_s for t_s in riding_s if first_s < t_s < last_s - 60]
        for begins, ends in OUTAGES if starts_s else ():
            start_s = chance.choice(starts_s)
            end_s = start_s + chance.randint(10, 900)
            end_s = end_s if begins == "broker down" else min(end_s, last_s - 30)
            for t_s, fault in ((start_s, begins), (end_s, ends)):
                while t_s in faults:
                    t_s += 1
                faults[t_s] = fault
        yield Life(first_s, last_s, f"boot-{boot}", last_s < duration_s, faults)
        first_s, boot = last_s + chance.randint(40, 120), boot + (chance.random() < 0.4)


def watch(life, arguments, broker):
    """Run one life. Return its samples, and how far each session had come when it died."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=live_once, args=(life, *arguments, theirs))
    process.start()
    theirs.close()
    samples, reached_s, down = [], {}, False
    with contextlib.suppress(EOFError):
        while True:
            match ours.recv():
                case "sample", sample:
                    samples.append(sample)
                case "reached", reached_s:
                    pass
                case "broker down", _:
                    broker.process.terminate()  # it keeps what it has confirmed, as it must
                    down = broker.process.wait() is not None
                case "broker up", _:
                    broker.start()
                    down = False
    process.join()
    if down:
        broker.start()
    assert process.exitcode == (-9 if life.killed else 0), process.exitcode
    return samples, reached_s


def losses(path, heard, deaths):
    """What one recording lacks, and what the broker lacks of it."""
    recording = Recording.read(path)
    session_id, ticks_s = recording.head.start.session_id, [tick.t_s for tick in recording.ticks]
    given = [max(reached_s[session_id], 0) for reached_s in deaths if session_id in reached_s]
    for t_s in given:
        if t_s - max(tick_s for tick_s in ticks_s if tick_s <= t_s) > MOST_LOST_S:
            yield f"{path.name}: a kill at {t_s} s lost over {MOST_LOST_S} s"
    if np.count_nonzero(np.diff(ticks_s) > 1) > len(given) or not recording.end:
        yield f"{path.name}: a gap, or no end"
    for message in stream_engine.replay(path, kinds=EVENTS):
        if identity(msgspec.json.encode(message)) not in heard:
            yield f"{path.name}: {message.kind} {message.seq} never reached the broker"


def identity(payload):
    return json.dumps(json.loads(payload))


def divergence(store):
    """The model should have come near to the athlete, whose heart rate it never sees."""
    last = max(
        store.sessions(), key=lambda past: (past.summary.duration_s > 600, past.learned_unix_s)
    )
    excess_bpm = last.summary.training.hr_excess_bpm
    if store.memory("cycling").sessions != len(store.sessions()):
        yield f"{store.athlete}: the model lacks a session"
    if len(store.sessions()) > 3 and not abs(excess_bpm or 0) < 15:
        yield f"{store.athlete}: the heart rate ran {excess_bpm} bpm from the model"


def soak(athletes, duration_s, rides, kills, sample_s, seed, folder):
    chance, faults, deaths, problems = random.Random(seed), Counter(), [], []
    with Mosquitto(folder) as broker, contextlib.ExitStack() as stack:
        listeners = [stack.enter_context(broker.subscriber(f"+/+/{kind}")) for kind in EVENTS]
        for life in lives(chance, duration_s, rides, kills):
            faults.update(life.faults.values())
            arguments = athletes, seed, rides, sample_s, broker.url, folder / "data"
            samples, reached_s = watch(life, arguments, broker)
            deaths.append(reached_s)
            problems += growth(life, samples, athletes)
        time.sleep(2)
        heard = {identity(m.payload) for listener in listeners for m in listener.messages}
    recordings = sorted(folder.glob("data/*/recordings/*.rec"))
    problems += [problem for path in recordings for problem in losses(path, heard, deaths)]
    for athlete in (folder / "data").iterdir():
        problems += divergence(AthleteStore(athlete.parent, athlete.name))
    print(f"{len(recordings)} sessions, {len(heard)} events, {kills} kills, {dict(faults)}")
    return problems


def growth(life, samples, athletes):
    """The second half of a life may need no more than its first, but for one session each."""
    if len(samples) < 4:
        return
    early, late = (np.max(half, axis=0)[1:] for half in np.array_split(samples, 2))
    shown = ", ".join(
        f"{a:.0f} to {b:.0f} {name}"
        for a, b, name in zip(early, late, ("MB", "descriptors", "tasks"), strict=True)
    )
    print(f"hours {life.first_s / 3600:.1f} to {life.last_s / 3600:.1f}: {shown}", flush=True)
    if np.any(late - early > (25 + athletes, 4 + athletes, 8)):
        yield f"growth: {shown}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="3 athletes for an hour")
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    if asked.short:
        terms = 3, 3600, ((0, 1200), (2000, 1200)), 2, 120
    else:
        terms = (
            30,
            72 * 3600,
            ((0, 3600), (6 * 3600, 5400), (12 * 3600, 3600), (18 * 3600, 2700)),
            5,
            900,
        )
    with tempfile.TemporaryDirectory() as scratch:
        found = soak(*terms, asked.seed, Path(scratch))
    print(*found or ["nothing lost, grown or diverged"], sep="\n")
    sys.exit(bool(found))
