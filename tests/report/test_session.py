import dataclasses
import re

import numpy as np
import pytest

from stream_drivers.files.wfdb import Record
from stream_drivers.readings import Activity, Channel, merge, series
from stream_engine.kernels.dual_logistic import curve
from stream_engine.report import odd_beats, of_activity, of_recording
from stream_engine.session import Session, Start
from stream_engine.settings.athlete import AthleteSettings
from stream_engine.settings.coaching import Thresholds
from tests.report.support import Document, named, of_intervals, resting_intervals, write_recording
from tests.support import simulated


def only(activity, *channels):
    kept = np.isin(activity.readings["channel"], channels)
    return dataclasses.replace(activity, readings=activity.readings[kept])


def replayed(activity, kind):
    return list(Session(Start().of(activity), [kind]).play(activity))


@pytest.fixture(scope="module")
def ride():
    return Document(of_activity(simulated()))


def test_the_story_gives_the_summarys_numbers(ride):
    (summary,) = replayed(simulated(), "summary")
    assert f"Power averaged {summary.power_mean_w:.0f} W" in ride.story
    assert f"Heart rate averaged {summary.hr_mean_bpm:.0f} bpm" in ride.story
    assert f"Among {summary.beats:,} beats" in ride.story


def test_the_timeline_draws_what_replay_says(ride):
    states, (figure,) = replayed(simulated(), "state"), ride.data("Power and heart rate")
    for name, field in ("Expected from power", "hr_expected_bpm"), ("Power", "power_w"):
        drawn = dict(zip(*named(figure, name), strict=True))
        said = {s.t_s: getattr(s, field) for s in states if getattr(s, field) is not None}
        assert [drawn[t_s] for t_s in said] == pytest.approx([*said.values()], abs=0.51)


def test_each_effort_has_its_row_and_its_curve(ride):
    bouts = [bout for bout in replayed(simulated(), "bout") if bout.status == "ok"]
    table, figures = ride.table("Efforts and recoveries"), ride.data("Efforts and recoveries")
    assert bouts
    assert table["Effort"] == [str(bout.bout) for bout in bouts]
    assert table["Half recovery"] == [f"{bout.half_recovery_s:.0f}" for bout in bouts]
    for bout, figure in zip(bouts, figures, strict=True):
        t_s, rr_ms = named(figure, "Curve")
        assert rr_ms == pytest.approx(curve(t_s / 60, [*bout.params.values()]), abs=0.5)
        beats_s, beats_ms = named(figure, "Beats")
        assert np.median(np.abs(np.interp(beats_s, t_s, rr_ms) - beats_ms)) < 40


def test_a_step_up_raises_the_heart_rate_and_a_step_down_lowers_it(ride):
    figures = ride.data("Response to a step in power")
    up, down = (named(figure, "With this session")[1] for figure in figures)
    assert up[-1] - up[0] > 20
    assert down[0] - down[-1] > 20


@pytest.mark.parametrize(
    ("channels", "present", "absent"),
    [
        ([Channel.POWER_W], ["Power"], ["Response", "Efforts", "From beat", "Odd"]),
        ([Channel.HR_BPM], ["Heart rate", "Efforts"], ["Power", "How hard", "From beat", "Odd"]),
        ([Channel.RR_MS], ["What each", "From beat", "Odd"], ["Response", "Heart and", "The two"]),
        ([Channel.RR_MS, Channel.CRANK], ["Heart and pedals"], ["Power"]),
    ],
)
def test_a_section_with_no_data_is_left_out(channels, present, absent):
    headings = Document(of_activity(only(simulated(), *channels))).headings
    shown = [name for name in present + absent if any(h.startswith(name) for h in headings)]
    assert shown == present


@pytest.mark.parametrize(
    "activity",
    [
        Activity("nothing", merge([]), 0),
        Activity("one reading", series(Channel.HR_BPM, [0], 70), 0),
        Activity("no watts", series(Channel.POWER_W, np.arange(200), 0), 199),
        Activity("a long pause", series(Channel.HR_BPM, [0, 1, 90_000], 70), 90_000),
        Activity("flat", series(Channel.ECG_MV, np.arange(2000) / 130, 0), 15, ecg_hz=130),
        of_intervals(np.full(300, 800.0)),
        of_intervals(np.random.default_rng(0).uniform(20, 4000, 600)),
    ],
)
def test_thin_or_senseless_data_still_gives_a_page(activity):
    document = Document(of_activity(activity))
    assert "lasted" in document.story
    words = " ".join(document.main.xpath("//text()[not(parent::script or parent::style)]"))
    assert not re.search(r"\b(nan|inf|None)\b(?! of)", words)


def test_the_rose_and_the_poincare_plot_match_their_definitions():
    rr_ms = resting_intervals(1000, early_every=50)
    document = Document(of_activity(of_intervals(rr_ms)))
    rose, quantiles, poincare = document.data("From beat to beat")
    normal, odd = (np.array(trace["customdata"]) for trace in rose["traces"])
    assert normal[[-2, -1, 0, 1, 2]].sum() == normal.sum() > 950
    assert odd.sum() == 18
    assert 10 * odd.argmax() == pytest.approx(360 * 550 / 800, abs=15)
    assert quantiles["traces"][1]["y"] == pytest.approx(quantiles["traces"][1]["x"], abs=15)
    plain = np.abs(rr_ms - 800) < 100
    pairs = plain[:-1] & plain[1:]
    assert poincare["traces"][0]["x"] == rr_ms[:-1][pairs].tolist()
    assert poincare["traces"][0]["y"] == rr_ms[1:][pairs].tolist()
    sd1 = np.diff(rr_ms)[pairs].std() / np.sqrt(2)
    assert f"{sd1:.0f} ms across" in document.section("From beat to beat").text_content()


def test_each_odd_beat_is_shown_among_its_neighbours():
    rr_ms = resting_intervals(1000, early_every=50)
    document = Document(of_activity(of_intervals(rr_ms)))
    cards = document.data("Odd beats")[1]["cards"]
    expected = [rr_ms[at - 8 : at + 9].tolist() for at in range(100, 999, 50)]
    assert [card["rr_ms"] for card in cards] == expected
    assert "18 early beats" in document.story


def test_irregular_beats_are_not_passed_off_as_unremarkable():
    story = Document(of_activity(of_intervals(np.random.default_rng(0).gamma(25, 28, 900)))).story
    assert "irregularly spaced" in story
    assert "None of" not in story


def test_a_meter_that_reads_nothing_gives_no_verdict_on_the_heart_rate():
    t_s = np.arange(600)
    readings = merge([series(Channel.POWER_W, t_s, 0), series(Channel.HR_BPM, t_s, 150)])
    assert "For the power" not in Document(of_activity(Activity("", readings, 599))).story


def test_past_the_limit_on_cards_the_page_says_so(monkeypatch):
    monkeypatch.setattr(odd_beats, "MOST_CARDS", 5)
    document = Document(of_activity(of_intervals(resting_intervals(1000, early_every=50))))
    assert len(document.data("Odd beats")[1]["cards"]) == 5
    assert "Of 18 marks, these are the 5" in document.section("Odd beats").text_content()


def test_an_ecg_strip_keeps_a_narrow_peak_and_shows_a_gap():
    t_s = np.arange(9000, 20_000) / 1000
    heights = odd_beats._strip(t_s, (t_s == 10.007).astype(float), 10)
    assert heights.index(99) // 2 == odd_beats.STRIP_STEPS // 2
    assert set(heights[: len(heights) // 4]) == {None}


def test_two_leads_a_quarter_turn_apart_are_locked():
    turn_rad = 2 * np.pi * np.arange(3000) / 100
    record = Record(100, ("I", "<b>V5"), (np.sin(turn_rad), -np.cos(turn_rad)))
    document = Document(of_activity(record.activity(), leads=record))
    words = document.section("The two leads").text_content()
    assert "phase-locking value of 1.00" in words
    assert "I is 90° ahead" in words
    assert "Phase of <b>V5" in words


def test_cranks_that_keep_step_with_the_heart_fill_one_petal():
    beats = of_intervals(resting_intervals(400)).readings
    cranks = series(Channel.CRANK, beats["t_s"] - 0.75 * beats["value"] / 1000, 1)
    document = Document(of_activity(Activity("", merge([beats, cranks]), beats["t_s"][-1])))
    (rose,) = document.data("Heart and pedals")[1]["traces"]
    assert dict(zip(rose["theta"], rose["customdata"], strict=True))[90] == 400


def test_a_recording_brings_its_own_settings_and_leaves_its_idle_tail(tmp_path):
    settings = AthleteSettings(name="Kim", thresholds=Thresholds(ftp_w=200))
    start = Start(settings=settings, coached=True)
    path = write_recording(tmp_path / "a.rec", simulated().readings, start, idle_s=300)
    document = Document(of_recording(path))
    assert "lasted 15 minutes." in document.story
    assert "of FTP" in document.story
    assert document.main.xpath("//p[@class='byline']/text()") == ["Kim · a.rec"]


def test_ten_times_the_beats_make_the_page_little_larger():
    small, large = (
        of_activity(of_intervals(resting_intervals(count))).index("</main>")
        for count in (5000, 50_000)
    )
    assert large < 1.5 * small
