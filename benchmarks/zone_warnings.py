"""Warnings of leaving a heart-rate zone: the coach's, and a rule that extends the recent slope.

    python -m benchmarks.zone_warnings [--short] [DATA]

DATA has a folder for each athlete, of .csv.gz rides (t_s, power_w, hr_bpm) in order of name.
Without it the rides are simulated. A warning is right if the heart rate climbs out within a minute.
With DATA, the population's model is fitted afresh without the athlete who is scored.
"""

import argparse
import itertools
import re
from pathlib import Path
from unittest import mock

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.hold_heart_rate import Athlete
from fitting import heart_rate as fitting
from fitting import heart_rate_rides
from stream_drivers.readings import Activity, Channel, merge, series
from stream_engine.coaching.cues import RULES
from stream_engine.coaching.foresight import HORIZON_S, ZoneWatch
from stream_engine.coaching.zones import hr_zone_starts_bpm
from stream_engine.models.heart_rate_memory import Population
from stream_engine.models.memory import Memory
from stream_engine.session import Session, Start
from stream_engine.settings.athlete import AthleteSettings
from stream_engine.settings.coaching import Thresholds

SLOPE_WINDOWS_S = (10, 15, 20, 30, 45, 60)
SLOPE_LEADS_S = ((3, 6), (5, 10), (8, 12), (10, 15), (10, 20), (15, 20), (15, 30), (20, 40))


def read(path):
    table = np.genfromtxt(path, delimiter=",", names=True)
    return np.array([table["t_s"], table["power_w"], table["hr_bpm"]])


def simulate(seed, day):
    athlete = Athlete(seed, day)
    return np.transpose([(t_s, *athlete.pedal(None)) for t_s in range(3600)]).astype(float)


class Ride:
    """One ride through the engine, with what each second's zone and future turned out to be."""

    def __init__(self, table, start):
        channels = zip((Channel.POWER_W, Channel.HR_BPM), table[1:], strict=True)
        readings = merge(series(c, table[0, v >= 0], v[v >= 0]) for c, v in channels)
        activity = Activity("ride", readings, table[0, -1])
        session = Session(start.of(activity), kinds=("state", "cue"))
        self.hr_bpm, power_w = np.full((2, int(table[0, -1]) + 1), np.nan)
        self.warned = []
        for message in session.play(activity):
            second = int(message.t_s)
            if message.kind == "state":
                self.hr_bpm[second], power_w[second] = message.hr_bpm, message.power_w
            elif message.cue == "leaving_zone":
                self.warned.append((second, int(re.findall(r"\d+", message.text)[-1])))
        self.lesson = session.lesson()

        starts_bpm = hr_zone_starts_bpm(start.settings.thresholds)
        tops_bpm = np.array([*starts_bpm[1:], np.inf, np.nan])
        self.top_bpm = tops_bpm[np.searchsorted(tops_bpm, np.nan_to_num(self.hr_bpm), "right")]
        self.top_bpm[np.isnan(self.hr_bpm)] = np.nan
        watch, self.may_warn = ZoneWatch(starts_bpm, session.heart_rate), power_w > 0
        for second, (bpm, watts) in enumerate(np.nan_to_num([self.hr_bpm, power_w]).T.tolist()):
            watch.follow(bpm or None, watts)
            self.may_warn[second] &= watch.matters
        coming_bpm = sliding_window_view(np.r_[self.hr_bpm[1:], [np.nan] * HORIZON_S], HORIZON_S)
        out = coming_bpm >= self.top_bpm[:, None]
        self.leaves_in_s = np.where(out.any(axis=1), out.argmax(axis=1) + 1, 0)

    @staticmethod
    def _past(values, window_s):
        return sliding_window_view(np.r_[[np.nan] * (window_s - 1), values], window_s)

    def slope_warnings(self, window_s, leads_s):
        """Under the coach's own conditions: settled in the zone, riding steadily, and as seldom."""
        centred_s = np.arange(window_s) - (window_s - 1) / 2
        slopes = self._past(self.hr_bpm, window_s) @ centred_s / (centred_s @ centred_s)
        lead_s = (self.top_bpm - self.hr_bpm) / np.maximum(slopes, 1e-9)
        warned = []
        for second in np.flatnonzero(
            self.may_warn & (leads_s[0] <= lead_s) & (lead_s <= leads_s[1])
        ):
            if not warned or second - warned[-1][0] >= RULES["leaving_zone"].again_after_s:
                warned.append((second, lead_s[second]))
        return warned


def ride_all(tables):
    """One athlete's rides in turn, each on what the earlier ones taught."""
    hr_max_bpm = max(np.nanmax(sliding_window_view(t[2], 30).mean(axis=1)) for t in tables)
    settings, memory = AthleteSettings(thresholds=Thresholds(hr_max_bpm=hr_max_bpm)), Memory()
    for table in tables:
        ride = Ride(table, Start(settings=settings, memory=memory, coached=True))
        memory = memory.learn(ride.lesson)
        yield ride


def ride_as_strangers(folder):
    """Everyone's rides, on a population that has never met them."""
    everyone = heart_rate_rides.athletes(folder)
    for name in everyone:
        population = fitting.fit([own for other, own in everyone.items() if other != name])
        with mock.patch.object(Population, "load", return_value=population):
            yield from ride_all([read(path) for path in sorted(folder.glob(f"{name}/*.csv.gz"))])


def score(rides, warnings):
    """How many warnings, the share that were right, their mean lead, and its median error."""
    real_s, told_s = np.reshape(
        [(ride.leaves_in_s[second], told) for ride in rides for second, told in warnings(ride)],
        (-1, 2),
    ).T
    if not (right := real_s > 0).any():
        return len(right), 0.0, 0.0, 0.0
    return len(right), right.mean(), real_s[right].mean(), np.median(abs(real_s - told_s)[right])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true")
    parser.add_argument("data", nargs="?", type=Path)
    arguments = parser.parse_args()
    if arguments.data:
        rides = list(ride_as_strangers(arguments.data))
    else:
        seeds = range(2 if arguments.short else 20)
        athletes = [[simulate(seed, day) for day in range(3)] for seed in seeds]
        rides = [ride for tables in athletes for ride in ride_all(tables)]

    ours = score(rides, lambda ride: ride.warned)
    rules = {
        f"slope of {window_s} s, {leads_s[0]} to {leads_s[1]} s ahead": score(
            rides, lambda ride, rule=(window_s, leads_s): ride.slope_warnings(*rule)
        )
        for window_s, leads_s in itertools.product(SLOPE_WINDOWS_S, SLOPE_LEADS_S)
    }
    as_early = [name for name in rules if rules[name][2] >= ours[2] - 1] or rules
    print("| | warnings | right | mean lead, s | median error of the lead told, s |")
    print("| --- | --- | --- | --- | --- |")
    rows = {"the coach": ours}
    for label, names in (("best at the same lead", as_early), ("best at any lead", rules)):
        name = max(names, key=lambda name: rules[name][1])
        rows[f"{name} ({label})"] = rules[name]
    for name, (count, right, lead_s, error_s) in rows.items():
        print(f"| {name} | {count} | {right:.0%} | {lead_s:.1f} | {error_s:.0f} |")


if __name__ == "__main__":
    main()
