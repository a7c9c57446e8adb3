"""The published figures that can be reproduced, beside ours.

    python -m benchmarks.papers [--short] [DATA]

DATA holds record 100 of the MIT-BIH Arrhythmia Database (`100.hea` and `100.dat`), at any depth.
Exits 1 if a figure does not come out.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from stream_drivers.files import find
from stream_engine import circular
from stream_engine.analysis import fit
from stream_engine.analysis.fit.derived import evaluate
from stream_engine.analysis.fit.simulation import paper_grid
from stream_engine.kernels.dual_logistic import DELTA, PARAMS, TAU

EXAMPLE = (800, -300, 0.8, -3, -2, 6, 3)
TUTORIAL_MEANS = (800.75, -291.16, 0.80, -2.88, -2.02, 5.87, 3.17, 29.27)
TUTORIAL_SDS = (3.45, 11.52, 0.01, 0.32, 0.26, 0.05, 0.12, 1.48)
SOBOL_PAPER = (0.613, 0.067, 0.189, 0.001, 0.002, 0.050, 0.079)
SOBOL_AS_WRITTEN = (0.669, 0.075, 0.123, 0.002, 0.001, 0.069, 0.064)


def worked_example(runs):
    """The tutorial drew its noise once, in R. Its means must lie among those of our draws."""
    options = fit.Options(preprocess="none", prior="tutorial", noise="white")
    tables = (fit.simulate(EXAMPLE, 30, t_min=paper_grid(), seed=seed) for seed in range(runs))
    posteriors = [fit.fit_beats(table, options).posterior for table in tables]
    for name, mean, sd in zip((*PARAMS, "sigma_ms"), TUTORIAL_MEANS, TUTORIAL_SDS, strict=True):
        means = np.array([posterior.draws[name].mean() for posterior in posteriors])
        our_sd = np.mean([posterior.draws[name].std() for posterior in posteriors])
        yield f"worked example: mean of {name}", mean, means.mean(), 3 * means.std()
        yield f"worked example: SD of {name}", sd, our_sd, 0.15 * sd


def sobol_indices():
    def authors_script(t_min, curves):  # it leaves τ out of the recovery's term
        shifted = curves.copy()
        shifted[:, DELTA] -= curves[:, TAU]
        return evaluate(t_min, shifted)

    for label, model, published in (
        ("as the authors' script has it", authors_script, SOBOL_PAPER),
        ("of the model as written", evaluate, SOBOL_AS_WRITTEN),
    ):
        indices = fit.sobol(model=model, sets=40_000).indices
        for name, theirs in zip(PARAMS, published, strict=True):
            yield f"Sobol {label}: {name}", theirs, indices[name], 0.004


def record_100(header):
    a, b = (circular.hilbert_phase(lead[:1000]) for lead in find(header)[0].leads().leads_mv)
    yield "record 100: PLV", 0.7497, circular.plv(a, b), 0.00005
    yield "record 100: DPSI", -0.1384, circular.dpsi(a, b), 0.00005
    yield "record 100: mutual information", 1.1711, circular.mutual_information(a, b), 0.00005
    posterior = circular.von_mises_posterior(a, prior_rate=0.5)
    # The paper's are the means of one Metropolis chain: allow half a posterior deviation.
    yield "record 100: μ of lead MLII", 3.308, posterior.mean().mu, posterior.mu.std() / 2
    yield "record 100: κ of lead MLII", 0.487, posterior.mean().kappa, posterior.kappa.std() / 2


def watson_example():
    first, second = circular.VonMises(0, 2).sample(250, 1), circular.VonMises(0.8, 2).sample(250, 2)
    test = circular.watson_permutation(first, second, permutations=9999)
    yield "Watson's U²: p for two von Mises laws", 0, test.p, 0.01
    yield "Watson's U²: 5% point", 0.187, np.quantile(test.null, 0.95), 0.007


def show_anomaly_study(runs):
    print("\n| rule | precision | recall | F1 | accuracy |\n| --- | --- | --- | --- | --- |")
    for rule, score in circular.anomaly_study(runs=runs).items():
        print(f"| {rule} |", " | ".join(f"{value:.3f}" for value in vars(score).values()), "|")


def show_sde_study(runs):
    """The paper's three rhythms, in steps of 0.01 s, over sample sizes and noise levels."""
    drifts = 2 * np.pi * np.array([1.0, 1.5, 2.0])
    print("\n| steps | σ | RMSE of ω | σ / √T | RMSE of σ |\n| --- | --- | --- | --- | --- |")
    for steps in (100, 1000, 10_000):
        for sigma in (0.1, 0.5, 1.0):
            sde = circular.PhaseSDE(drifts, sigma**2)
            paths = (sde.simulate(steps, 0.01, seed=seed) for seed in range(runs))
            found = [circular.estimate_sde(path, 0.01) for path in paths]
            errors = [(each.drift_rad_s - drifts, each.sigma - sigma) for each in found]
            of_drift, of_sigma = np.sqrt(np.square(errors).mean(axis=(0, 2)))
            ideal = sigma / np.sqrt(0.01 * steps)
            print(f"| {steps} | {sigma} | {of_drift:.4f} | {ideal:.4f} | {of_sigma:.4f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true")
    parser.add_argument("data", nargs="?", type=Path)
    arguments = parser.parse_args()
    runs = 30 if arguments.short else 200
    figures = [*worked_example(runs), *sobol_indices(), *watson_example()]
    if arguments.data:
        headers = sorted(arguments.data.rglob("100.hea"))
        if not (header := next((h for h in headers if "V5" in h.read_text("ascii")), None)):
            sys.exit(f"{arguments.data} holds no record 100 with both of its leads")
        figures += record_100(header)
    print("| figure | published | ours | allowed | comes out |\n| --- | --- | --- | --- | --- |")
    agree = [abs(ours - theirs) <= allowed for _, theirs, ours, allowed in figures]
    for (name, theirs, ours, allowed), same in zip(figures, agree, strict=True):
        print(f"| {name} | {theirs:g} | {ours:.4f} | ±{allowed:.2g} | {'yes' if same else 'NO'} |")
    show_anomaly_study(runs)
    show_sde_study(runs)
    return 0 if all(agree) else 1


if __name__ == "__main__":
    sys.exit(main())
