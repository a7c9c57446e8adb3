"""Heart rate from power beside its source's formulas, river and gradient boosting.

`python -m benchmarks.accuracy_heart_rate DATA`. Each athlete's first two thirds of rides are
learned, and the rest are scored. Our population is refitted without the athlete who is scored.
"""

import argparse
from collections import defaultdict

import numpy as np

from benchmarks.heart_rate_peers import peer_predictions
from benchmarks.speed_heart_rate import generated_ride
from fitting import heart_rate as fitting
from fitting import heart_rate_rides as rides
from stream_engine.kernels.heart_rate_forecast import AHEAD_S
from stream_engine.models.heart_rate import HeartRateMemory, HeartRateModel
from stream_engine.models.heart_rate_memory import Population


def split(own):
    learned = len(own) - len(own) // 3
    return own[:learned], own[learned:]


def truth(ride, ahead_s):
    """What a prediction is scored against; NaN at the seconds that are not scored."""
    hr_bpm = rides.measured_bpm(ride)
    scored = np.isfinite(hr_bpm) if ahead_s else ride["power_age_s"] < 1
    return np.where(scored, rides.later(hr_bpm, ahead_s), np.nan)


def error(scored, predictions, ahead_s=0):
    """The mean absolute error over the rides."""
    truths = np.concatenate([truth(ride, ahead_s) for ride in scored])
    return np.nanmean(np.abs(np.concatenate(predictions) - truths))


def replay(scored, memory, population, method="filter_bank"):
    return [rides.run(HeartRateModel(memory, method, population), ride) for ride in scored]


def score_rows(scored, rows):
    """The errors of the expected heart rate and of each forecast, and each band's coverage."""
    figures, every = {}, np.concatenate(rows)
    if np.isfinite(every["hr_expected_bpm"]).any():
        figures["expected"] = error(scored, [each["hr_expected_bpm"] for each in rows])
    for ahead_s in AHEAD_S:
        name = f"hr_forecast_{ahead_s}s"
        figures[f"{ahead_s} s"] = error(scored, [each[f"{name}_bpm"] for each in rows], ahead_s)
        hr_bpm = np.concatenate([truth(ride, ahead_s) for ride in scored])
        inside = (every[f"{name}_low_bpm"] <= hr_bpm) & (hr_bpm <= every[f"{name}_high_bpm"])
        figures[f"{ahead_s} s band, %"] = 100 * inside[np.isfinite(hr_bpm)].mean()
    return figures


def told_the_power(model, ride):
    """The heart rate in 30 s and 60 s by `what_if`; persistence where that has no answer."""
    power_w = np.r_[ride["power_w"], np.full(max(AHEAD_S), np.nan)]
    answers = np.full((len(ride), len(AHEAD_S)), np.nan)
    for t in range(len(ride)):
        model.update(ride[t : t + 1])
        path_bpm = model.what_if(power_w[t + 1 : t + 1 + max(AHEAD_S)])
        answers[t] = [path_bpm[ahead_s - 1] for ahead_s in AHEAD_S]
    return np.where(np.isnan(answers), ride["hr_bpm"][:, None], answers)


def score_forecasts(scored, forecasts):
    """`forecasts` has an array for each ride, with a column for each horizon."""
    return {
        f"{ahead_s} s": error(scored, [each[:, i] for each in forecasts], ahead_s)
        for i, ahead_s in enumerate(AHEAD_S)
    }


def ours(own, population):
    earlier, scored = split(own)
    memory, nothing = rides.remember(earlier, population), HeartRateMemory()
    yield "persistence", score_forecasts(scored, [np.c_[r["hr_bpm"], r["hr_bpm"]] for r in scored])
    for method in "formula_1", "formula_2":
        rows = replay(scored, memory, population, method)
        yield f"`{method}`", {"expected": score_rows(scored, rows)["expected"]}
    yield "**ours**", score_rows(scored, replay(scored, memory, population))
    for count in 0, 1, 2:
        rows = replay(
            scored, rides.remember(earlier[max(len(earlier) - count, 0) :], population), population
        )
        yield f"ours, latest rides learned: {count}", score_rows(scored, rows)
    no_meter = [fitting.unpowered(ride) for ride in scored]
    yield "ours, no power meter", score_rows(scored, replay(no_meter, nothing, population))
    for name, known in ("ours, told the power", memory), ("the same, nothing learned", nothing):
        answers = [told_the_power(HeartRateModel(known, population=population), r) for r in scored]
        yield name, score_forecasts(scored, answers)
    shipped = Population.load()
    rows = replay(scored, rides.remember(earlier), shipped)
    yield "ours as shipped, fitted on all", score_rows(scored, rows)


def table(athletes, population_of=fitting.fit, peers=True):
    """Each method's figures, as a list with one for each athlete."""
    figures = defaultdict(lambda: defaultdict(list))
    for name, own in athletes.items():
        others = [theirs for other, theirs in athletes.items() if other != name]
        found = list(ours(own, population_of(others)))
        earlier, scored = split(own)
        for peer, columns in peer_predictions(earlier, scored, others) if peers else ():
            expected = {"expected": error(scored, [each[:, 0] for each in columns])}
            found.append((peer, expected | score_forecasts(scored, [c[:, 1:] for c in columns])))
        for method, scores in found:
            for measure, value in scores.items():
                figures[method][measure].append(value)
    return figures


def show(figures, names):
    baselines = figures["persistence"] | figures["`formula_1`"]
    measures = ["expected", "30 s", "60 s", "30 s band, %", "60 s band, %"]

    def cell(values, measure):
        if not values:
            return ""
        if measure not in baselines:
            return f"{np.mean(values):.0f} ({min(values):.0f}–{max(values):.0f})"
        return f"{np.mean(values):.2f} ({np.mean(values) / np.mean(baselines[measure]):.3f})"

    print("| method |", " | ".join(measures), "|\n|" + " --- |" * (1 + len(measures)))
    for method, scores in figures.items():
        print(f"| {method} |", " | ".join(cell(scores[each], each) for each in measures), "|")
    print("\nWhere ours loses:")
    for measure in measures[:3]:
        for i, name in enumerate(names):
            own = figures["**ours**"][measure][i]
            for method, scores in figures.items():
                rival = "ours" not in method and "the same" not in method
                if rival and scores[measure] and scores[measure][i] < own:
                    print(f"- {name}, {measure}: {own:.2f}; {method} {scores[measure][i]:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="a folder of ATHLETE/*.csv.gz")
    parser.add_argument("--no-peers", action="store_true", help="skip river and boosting")
    parser.add_argument("--short", action="store_true", help="one generated athlete, as a check")
    arguments = parser.parse_args()
    if arguments.short:
        everyone = {"generated": [generated_ride(seconds) for seconds in (700, 800, 900)]}
        show(table(everyone, lambda _: Population.load()), list(everyone))
    elif arguments.data:
        everyone = rides.athletes(arguments.data)
        show(table(everyone, peers=not arguments.no_peers), list(everyone))
    else:
        parser.error("give DATA or --short")
