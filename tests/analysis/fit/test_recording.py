import numpy as np
import pytest
from pytest import approx

from stream_drivers.readings import Activity, Channel, series
from stream_engine.analysis.fit import NoBout, beats_of, fit_activity, simulate

CURVE = (860, -345, 0.95, -4, -3, 5, 2.5)


def efforts(count):
    parts = [simulate(CURVE, 15, duration_min=14, seed=seed).rr_ms for seed in range(count)]
    t_s = np.cumsum(rr_ms := np.concatenate(parts)) / 1000
    return Activity("efforts", series(Channel.RR_MS, t_s, rr_ms), t_s[-1])


def taus(fits):
    return [fit.params["tau_min"] for fit in fits]


def test_one_effort_is_fitted_whole_unless_asked():
    (whole,), (bout,) = fit_activity(efforts(1)), fit_activity(efforts(1), each_bout=True)
    assert (whole.bout, bout.bout, whole.source) == (None, 1, "efforts")
    assert whole.beats.span_min == approx((0, 14), abs=0.1)
    assert taus([whole, bout]) == approx([5, 5], abs=0.1)


@pytest.mark.parametrize("count", [2, 4])
def test_several_efforts_are_fitted_apart(count):
    assert taus(fit_activity(efforts(count))) == approx(5 + 14 * np.arange(count), abs=0.15)


def test_a_second_effort_with_no_recovery_is_left_out_of_the_fit():
    first = simulate(CURVE, 15, duration_min=14).rr_ms
    second = simulate((*CURVE[:5], 1, 30), 15, duration_min=5).rr_ms
    t_s = np.cumsum(rr_ms := np.append(first, second)) / 1000
    (fit,) = fit_activity(Activity("cut short", series(Channel.RR_MS, t_s, rr_ms), t_s[-1]))
    assert fit.bout == 1 and list(fit.params.values()) == approx(CURVE, rel=0.15)


@pytest.mark.parametrize("each_bout", [False, True])
def test_a_window_keeps_session_time(each_bout):
    fits = fit_activity(efforts(3), window_min=(14, 28), each_bout=each_bout)
    assert taus(fits) == approx([19], abs=0.1)


def test_heart_rate_stands_in_for_intervals():
    beats = simulate(CURVE, 10, t_min=np.arange(900) / 60, correlation=0.9)
    rates = series(Channel.HR_BPM, 60 * beats.t_min, np.round(60_000 / beats.rr_ms))
    (fit,) = fit_activity(Activity("watch", rates, 900))
    assert fit.beats.from_heart_rate and list(fit.params.values()) == approx(CURVE, rel=0.15)


def test_the_beats_of_an_ecg_are_found():
    t_s = np.arange(130 * 40) / 130
    lead_mv = np.exp(-(((t_s % 0.8 - 0.4) / 0.015) ** 2))
    beats = beats_of(Activity("ecg", series(Channel.ECG_MV, t_s, lead_mv), 40, ecg_hz=130))
    assert len(beats) > 40 and beats.rr_ms == approx(800, abs=10)


def test_power_alone_holds_no_bout():
    with pytest.raises(NoBout, match="no heart rate"):
        fit_activity(Activity("meter", series(Channel.POWER_W, np.arange(600), 200), 600))
