import numpy as np
import pytest

from fitting.beats_run import intervals, run, samples
from fitting.beats_simulate import ecg, fibrillation, sinus, with_early
from stream_drivers.errors import UserError
from stream_drivers.readings import merge
from stream_engine.models.ecg import EcgReader
from tests.models.test_beats import said

RR_MS = with_early(sinus(120), [50, 80])
BEAT_S = RR_MS.cumsum() / 1000


def assert_finds(result, beat_s, after_s=3, tolerance_s=0.015):
    found_s = result.judged["beat_s"]
    np.testing.assert_allclose(
        found_s[found_s > after_s], beat_s[beat_s > after_s], atol=tolerance_s
    )


def types(result, beat_s):
    return {int(np.abs(beat_s - m.beat_s).argmin()): m.type for m in result.messages}


@pytest.mark.parametrize("rate_hz", [100, 128, 130, 250, 360, 1000])
@pytest.mark.parametrize(("gain", "offset_mv"), [(1, 0), (-0.3, 250)])
def test_any_rate_polarity_and_offset(rate_hz, gain, offset_mv):
    result = run(samples(gain * ecg(RR_MS, rate_hz, [80]) + offset_mv, rate_hz), rate_hz)
    assert_finds(result, BEAT_S, tolerance_s=0.025)
    assert types(result, BEAT_S) == {50: "premature", 80: "ventricular"}
    assert np.abs(result.judged["rr_ms"][-35:] - RR_MS[-35:]).max() < 3
    assert said(result.rows[45:-8]) == {"regular"}


@pytest.mark.parametrize("bpm", [35, 190, 210])
def test_slow_and_fast_hearts(bpm):
    rr_ms = sinus(200, bpm)
    result = run(samples(ecg(rr_ms), 130), 130)
    assert_finds(result, rr_ms.cumsum() / 1000, after_s=4.1)
    assert result.messages == []
    assert said(result.rows[-12:-8]) == {"regular"}


@pytest.mark.parametrize("mains_hz", [50, 60])
def test_mains_hum(mains_hz):
    mv = ecg(RR_MS, 500)
    assert_finds(
        run(samples(mv + 0.3 * np.sin(2 * np.pi * mains_hz * np.arange(len(mv)) / 500), 500), 500),
        BEAT_S,
    )


def test_times_are_those_of_the_samples_when_the_rate_is_off():
    assert_finds(run(samples(ecg(RR_MS, 131.3), 131.3), 130), BEAT_S)


def test_ventricular_beats_are_flagged_in_fibrillation_too():
    rr_ms = fibrillation(300, 80)
    result = run(samples(ecg(rr_ms, ventricular=[150, 200]), 130), 130)
    assert said(result.rows[60:-8]) == {"irregular"}
    late = {i: kind for i, kind in types(result, rr_ms.cumsum() / 1000).items() if i > 50}
    assert late == {150: "ventricular", 200: "ventricular"}


def test_bigeminy_from_the_start_does_not_become_the_normal_shape():
    early = list(range(1, 150, 2))
    rr_ms = with_early(sinus(152), early, 0.65)
    found = types(run(samples(ecg(rr_ms, ventricular=early), 130), 130), rr_ms.cumsum() / 1000)
    assert {i: kind for i, kind in found.items() if i > 20} == dict.fromkeys(
        early[10:], "ventricular"
    )


def test_a_beat_that_is_not_there_is_a_pause():
    rr_ms = sinus(100)
    rr_ms[60] *= 2
    assert types(run(samples(ecg(rr_ms), 130), 130), rr_ms.cumsum() / 1000) == {60: "pause"}


@pytest.mark.parametrize("gain", [0.15, 6])
def test_it_follows_a_change_of_gain(gain):
    mv = ecg(RR_MS)
    mv[30 * 130 :] *= gain
    assert_finds(run(samples(mv, 130), 130), BEAT_S, after_s=40)


@pytest.mark.parametrize("noise_mv", [0, 0.03, 0.3, 3])
def test_noise_is_called_noise_and_the_straps_intervals_take_over(noise_mv):
    rr_ms = sinus(300)
    mv = ecg(rr_ms)
    mv[60 * 130 : 150 * 130] = np.random.default_rng(0).normal(0, noise_mv, 90 * 130)
    alone = run(samples(mv, 130), 130)
    assert said(alone.rows[72:150]) == {"noise"}
    assert not [m for m in alone.messages if m.type == "ventricular"]
    assert_finds(alone, rr_ms.cumsum() / 1000, after_s=165)
    with_strap = run(merge([samples(mv, 130), intervals(rr_ms)]), 130)
    assert said(with_strap.rows[110:150]) == {"regular"}


def test_no_interval_spans_a_gap_and_bad_samples_are_passed_over():
    readings = samples(ecg(RR_MS), 130)
    readings["value"][[1000, 2000, 3000]] = np.nan, np.inf, 1e300
    readings = np.delete(readings, slice(30 * 130, 32 * 130))
    result = run(merge([readings, readings[5000:5073]]), 130)
    assert np.nanmax(result.judged["rr_ms"]) < 1200
    assert (~result.judged["follows"]).sum() == 2
    assert_finds(result, BEAT_S, after_s=33)


@pytest.mark.parametrize("rate_hz", [100, 130, 360])
def test_blocks_change_nothing_and_nothing_reads_the_future(rate_hz):
    readings = samples(ecg(RR_MS, rate_hz, [80]), rate_hz)
    whole, cut = run(readings, rate_hz), run(readings, rate_hz, block_s=1)
    assert (whole.rows.tobytes(), whole.messages) == (cut.rows.tobytes(), cut.messages)
    assert whole.judged["beat_s"].tolist() == cut.judged["beat_s"].tolist()
    short = run(readings[: 60 * rate_hz + 1], rate_hz)
    assert short.rows[:61].tobytes() == whole.rows[:61].tobytes()


@pytest.mark.parametrize("rate_hz", [1, 1e6, np.nan])
def test_an_unusable_rate_is_refused(rate_hz):
    with pytest.raises(UserError, match="samples a second"):
        EcgReader(rate_hz)
