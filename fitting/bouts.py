"""Fits the 60 s forecast of RR: `python -m fitting.bouts BOUTS_FOLDER RIDES_FOLDER`.

It prints the errors with each person left out, and then writes the weights fitted to everyone.
"""

import sys
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from fitting import bouts_data, bouts_simulate, heart_rate_rides, network
from fitting.bouts_data import Recording, from_heart_rate, from_intervals
from stream_engine.kernels.bout_forecast import AHEAD_S, UNIT
from stream_engine.models import weights
from stream_engine.models.bouts import BoutMemory, BoutTracker

EVERY_S = 5
FOLDS = 4
# How much each kind of recording counts, whatever its length.
SHARES = {"synthetic": 30, "step test": 24, "ride": 16, "posture": 6, "rest": 6, "workout": 3}
OTHER_SHARE = 2


class Samples(NamedTuple):
    recording: Recording
    t_s: np.ndarray
    features: np.ndarray
    level_ms: np.ndarray
    now_ms: np.ndarray
    later_ms: np.ndarray


def simulated():
    rng = np.random.default_rng(0)
    for number in range(600):
        rr_ms = bouts_simulate.step_test(rng, effort=number % 8 > 0)
        yield from_intervals(rr_ms, kind="step test", person=f"step test {number}")
    for number in range(60):
        work_s, rest_s = (int(30 * 2 ** rng.uniform(0, top)) for top in (4.5, 3.3))
        power_w, hr_bpm, _ = bouts_simulate.intervals(rng, 4, work_s, rest_s, rng.uniform(220, 360))
        power_w = power_w if number % 2 else np.nan
        yield from_heart_rate(hr_bpm, power_w, kind="intervals", person=f"intervals {number}")


def variants(recordings):
    """Each recording as a faster and a slower heart would give it, so that none is memorised."""
    rng = np.random.default_rng(0)
    for recording in recordings:
        t_s, rr_ms = recording.clean()
        for pace in (0.85, 1.0, 1.15):
            middle_ms = np.percentile(rr_ms, 75)
            swung_ms = middle_ms * (rr_ms / middle_ms) ** rng.uniform(0.8, 1.25)
            hr_bpm = 60000 / swung_ms / rng.uniform(0.9, 1.1)
            count = np.r_[0, np.cumsum(np.diff(t_s) * pace * hr_bpm[1:] / 60)]
            beats_s = np.interp(np.arange(count[-1]), count, t_s * pace)
            yield from_intervals(
                1000 * np.diff(beats_s),
                kind=recording.kind,
                person=recording.person,
                expect="variant",
            )


def rides(folder):
    for athlete, its_rides in heart_rate_rides.athletes(folder).items():
        for number, ride in enumerate(its_rides):
            power_w = ride["power_w"][:5400] if number % 3 < 2 else np.nan
            yield from_heart_rate(ride["hr_bpm"][:5400], power_w, kind="ride", person=athlete)


def sample(recording):
    """What the tracker knew every few seconds, and what came a minute later."""
    tracker, known = BoutTracker(BoutMemory()), []
    features, level_ms = tracker.state["forecast"]["features"], tracker.state["signal"]["level_ms"]
    for seconds, beats in bouts_data.blocks(recording, EVERY_S):
        tracker.update(seconds, beats)
        known.append((seconds["t_s"][-1], level_ms[0], *features[0].tolist()))
    t_s, level_ms, *features = np.array(known).T
    now_ms, later_ms = recording.medians_ms(t_s), recording.medians_ms(t_s + AHEAD_S + 5)
    kept = np.isfinite(now_ms + later_ms) & (level_ms > 0)
    columns = t_s, np.transpose(features), level_ms, now_ms, later_ms
    return Samples(recording, *(column[kept] for column in columns))


def train(samples):
    counts = Counter()
    for each in samples:
        counts[each.recording.kind] += len(each.t_s)
    share = {kind: SHARES.get(kind, OTHER_SHARE) / count for kind, count in counts.items()}
    weight = np.concatenate([each.level_ms * share[each.recording.kind] for each in samples])
    x = np.vstack([each.features for each in samples])
    y = np.concatenate([(each.later_ms / each.level_ms - 1) / UNIT for each in samples])[:, None]
    options = {"hidden": 18, "weight": weight, "decay": 3e-4, "steps": 16000}
    fitted = [network.train(x, y, network.absolute, seed=seed, **options) for seed in range(2)]
    return network.average(fitted, outputs=1)


def stretches(each):
    """Which samples count toward which figure."""
    recording, t_s = each.recording, each.t_s
    if recording.expect == "bout":
        onset_s, recovered_s = recording.span_s()
        yield "effort and recovery", (onset_s <= t_s) & (t_s < recovered_s)
        yield "rest", (t_s >= 59) & (t_s < onset_s - 65)
    elif recording.expect != "variant":
        yield "rest" if recording.expect == "none" else recording.kind, t_s >= 59


def left_out(samples):
    """Each stretch's mean error over that of persistence, by networks blind to the person."""
    people = sorted({each.recording.person for each in samples})
    folds = {person: number % FOLDS for number, person in enumerate(people)}
    errors = defaultdict(list)
    for fold in range(FOLDS):
        fitted = train([each for each in samples if folds[each.recording.person] != fold])
        for each in (each for each in samples if folds[each.recording.person] == fold):
            forecast_ms = each.level_ms * (1 + UNIT * network.predict(fitted, each.features)[:, 0])
            both_ms = abs(np.c_[forecast_ms, each.now_ms] - each.later_ms[:, None])
            for name, chosen in stretches(each):
                if chosen.any():
                    errors[name].append(both_ms[chosen].mean(axis=0))
    return {name: np.divide(*np.mean(each, axis=0)) for name, each in errors.items()}


def gather(bouts_folder, rides_folder):
    real = list(bouts_data.read(bouts_folder))
    recordings = *real, *variants(real), *rides(rides_folder), *simulated()
    return [sample(recording) for recording in recordings]


if __name__ == "__main__":
    everything = gather(*sys.argv[1:])
    for stretch, ratio in left_out(everything).items():
        print(f"{stretch}: {ratio:.3f} of persistence's error, left out")
    np.save(weights.FOLDER / "bout_forecast.npy", train(everything))
