"""The pages in a real Chromium."""

import dataclasses

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from stream_drivers.files.wfdb import Record
from stream_engine.kernels.dual_logistic import curve
from stream_engine.report import of_activity, of_fits
from stream_engine.session import Start
from stream_engine.settings.athlete import AthleteSettings
from tests.report.support import launch, of_intervals, resting_intervals, visit
from tests.support import simulated

MARKUP = "<!--<script></script><img src=x onerror=alert(1)> {{ 7 * 7 }} &amp; Zoë"
UNDRAWN = "[...document.querySelectorAll('.plot')].filter(p => !p.querySelector('svg')).length"


@pytest.fixture(scope="module")
def browser(tool):
    with sync_playwright() as playwright:
        yield launch(playwright, tool("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page, and fails the test if it has had an error or made a request."""
    opened = []

    def show(text, **options):
        path = tmp_path / "page.html"
        path.write_text(text, "utf-8")
        opened.append(visit(browser, path, **options))
        return opened[-1][0]

    yield show
    for page, problems in opened:
        page.close()
        assert problems == []


def test_a_full_report_prints_every_plot_and_keeps_names_as_text(show):
    activity = dataclasses.replace(simulated(), source="secret/<i>ride.fit", warnings=(MARKUP,))
    start = Start(settings=AthleteSettings(name=MARKUP)).of(activity)
    waves = np.random.default_rng(0).normal(size=(2, 3000))
    text = of_activity(activity, start, Record(100, (MARKUP, "V5"), tuple(waves)))
    page = show(text, timezone_id="Asia/Kolkata")
    assert page.inner_text(".byline") == f"{MARKUP} · <i>ride.fit"
    assert page.locator("img, main i").count() == 0
    assert "secret" not in text[: text.index("</main>")]
    assert page.evaluate(UNDRAWN) > 0
    assert page.pdf().startswith(b"%PDF")
    assert page.evaluate(UNDRAWN) == 0
    assert page.locator(".xtick text").first.text_content() == "0:00"  # in any time zone


def test_the_fits_page_draws_and_each_slider_moves_the_curve(show, fits):
    page = show(of_fits(fits[:1]))
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.evaluate(UNDRAWN) == 0

    def assert_drawn(params):
        trace = "document.querySelector('.sliders .plot').data.find(t => t.name == 'The sliders')"
        rr_ms = page.evaluate(f"{trace}.y")
        t_min = np.linspace(*fits[0].beats.span_min, len(rr_ms))
        assert rr_ms == pytest.approx(curve(t_min, [*params.values()]), abs=0.01)

    params = dict(fits[0].params)
    for name, value in zip(params, (900, -400, 0.5, -5, -1, 8, 4), strict=True):
        page.fill(f"input[name={name}]", str(value))
        params[name] = value
        assert_drawn(params)
    page.click("text=Back to the fit")
    assert_drawn(fits[0].params)


def test_on_a_phone_odd_beats_can_be_paged_through_and_chosen_by_kind(show):
    rr_ms = resting_intervals(1000, early_every=50)
    rr_ms[525] *= 2
    page = show(of_activity(of_intervals(rr_ms)), viewport={"width": 375, "height": 700})
    assert page.inner_text(".pager output").startswith("1 to 12 of 19")
    page.click("text=Later")
    assert page.locator(".card").count() == 7
    page.select_option(".pager select", "missed")
    assert f"{rr_ms[525]:.0f} ms" in page.inner_text(".cards")
    assert page.locator(".card").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") == 375
