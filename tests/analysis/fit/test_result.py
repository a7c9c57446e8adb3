import numpy as np
import pytest
from pytest import approx
from scipy import stats

from benchmarks.fit_peers import scipy_loss
from benchmarks.posterior import coverage, noises
from stream_drivers.errors import UserError
from stream_engine.analysis import fit
from stream_engine.analysis.fit import Beats, NoBout, Options, fit_beats, simulate
from stream_engine.analysis.fit.point import starting_points
from stream_engine.kernels.dual_logistic import curve

CURVE = (860, -345, 0.84, -3, -2.6, 6.7, 3.2)


@pytest.fixture(scope="module")
def found():
    return fit_beats(simulate(CURVE, correlation=0.7))


def test_a_fit_converges_on_the_truth(found):
    posterior = found.posterior
    assert max(posterior.r_hat.values()) <= 1.01 and min(posterior.ess.values()) >= 1000
    assert list(found.params.values()) == approx(CURVE, rel=0.15)
    assert all(low < found.params[name] < high for name, (low, high) in found.ci95.items())
    assert found.sigma_ms == approx(30, rel=0.08)
    low, high = found.band(t_min := np.arange(20.0))
    assert (low < found.curve(t_min)).all() and (found.curve(t_min) < high).all()


def test_the_seed_alone_decides_the_draws_and_more_can_be_asked_for(found):
    beats = simulate(CURVE, correlation=0.7)
    assert fit_beats(beats).ci95 == found.ci95 != fit_beats(beats, Options(seed=1)).ci95
    longer = fit_beats(beats, Options(ess=6000, chains=3)).posterior
    assert min(longer.ess.values()) >= 6000 and len(longer.draws["c"]) == 3


def test_the_checks_match_their_definitions(found):
    errors, checks = found.residuals_ms, found.checks
    assert checks.rmse_ms == approx(np.sqrt(np.mean(errors**2)))
    assert checks.r2 == approx(1 - np.mean(errors**2) / found.beats.rr_ms.var())
    assert checks.mape_percent == approx(100 * np.mean(abs(errors) / found.beats.rr_ms))
    assert (checks.skewness, checks.excess_kurtosis) == approx(stats.describe(errors)[4:])
    assert checks.partial_autocorrelation[:3] == approx([0.7, 0, 0], abs=0.06)
    assert checks.ljung_box_p < 1e-6 < 0.01 < fit_beats(simulate(CURVE)).checks.ljung_box_p


def test_derived_quantities_are_read_off_the_curve():
    found = fit_beats(simulate(CURVE, 0))
    rr_ms = curve(np.arange(12_000) / 600, CURVE)
    low = rr_ms.argmin()
    regained = (rr_ms[low:] - rr_ms[low]) / (rr_ms[-1] - rr_ms[low])
    turn, half = (low + np.argmax(regained > share) for share in (0.05, 0.5))
    expected = {
        "rest_hr_bpm": 60_000 / 860,
        "peak_hr_bpm": 60_000 / rr_ms[low],
        "trough_s": turn / 10,
        "half_recovery_s": (half - turn) / 10,
        "recovery_60s_bpm": 60_000 / rr_ms[turn] - 60_000 / rr_ms[turn + 600],
    }
    assert {name: found.derived[name].value for name in expected} == approx(expected, rel=0.005)


def test_intervals_stay_honest_where_the_white_model_does_not():
    noise = dict(noises(None))["AR(1), 0.6"]
    assert 90 < coverage(noise, 40, "correlated")[0].mean() < 99.5
    assert coverage(noise, 40, "white")[0].mean() < 80


def test_a_sharp_onset_does_not_pull_the_curve_off_the_beats():
    beats = simulate((860, -1e-9, 1, -1, -1, 1, 1), 15, correlation=0.8)
    effort = -np.expm1(-np.clip(beats.t_min - 6, 0, 3) / 0.4)
    rr_ms = beats.rr_ms - 350 * effort * np.exp(-np.maximum(beats.t_min - 9, 0) / 1.5)
    found = fit_beats(Beats.of(rr_ms, beats.t_min))
    assert found.checks.rmse_ms < 1.03 * np.std(rr_ms - curve(beats.t_min, found.point.values))


@pytest.mark.parametrize("seed", range(4))
def test_the_point_fit_is_as_low_as_scipys_despite_outliers(seed):
    beats = simulate(CURVE, 40, correlation=0.9, seed=seed)
    beats.rr_ms[::25] *= 2
    assert fit.point_fit(beats).loss <= scipy_loss(beats, starting_points(beats)) * (1 + 1e-6)


def test_the_bootstrap_agrees_with_the_posterior_on_white_noise():
    beats = simulate(CURVE)
    intervals = fit_beats(beats, Options(noise="white")).ci95
    for name, ends in fit.bootstrap(beats, 300).items():
        assert np.ptp(ends) == approx(np.ptp(intervals[name]), rel=0.25)


def test_a_strong_prior_is_felt():
    found = fit_beats(simulate(CURVE, t_min=np.arange(201) / 10), Options(prior="tutorial"))
    assert found.params["c"] < 0.83


@pytest.mark.parametrize(
    ("beats", "reason"),
    [
        (Beats.of([800] * 1000), "stands out"),
        (simulate((860, -1, 1, -3, -3, 6, 3), 40, correlation=0.9), "stands out"),
        (simulate((860, 0, 1, -3, -3, 6, 3), duration_min=1), "1.5 minutes"),
        (simulate(CURVE, t_min=np.repeat([0, 4, 8, 12, 19.0], 30)), "few stretches"),
        (simulate((860, -300, 0, -3, -3, 6, 3)), "does not recover"),
        (simulate((860, -500, 0.4, -0.4, -3, 9, 9.5)), "ramp"),
    ],
)
def test_what_is_no_bout_is_said_to_be_none(beats, reason):
    with pytest.raises(NoBout, match=reason):
        fit_beats(beats)


@pytest.mark.parametrize(
    "wrong", [{"chains": 1}, {"prior": "flat"}, {"noise": "pink"}, {"preprocess": "raw"}]
)
def test_a_wrong_option_is_refused(wrong):
    with pytest.raises(UserError):
        fit_beats(simulate(CURVE), Options(**wrong))
