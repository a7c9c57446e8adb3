from dataclasses import replace

import numpy as np
import pytest

from stream_engine.report import of_fits
from tests.report.support import Document, named


@pytest.fixture(scope="module")
def one(fits):
    return Document(of_fits(fits[:1]))


def test_the_table_gives_the_fit(fits, one):
    values = [float(text.replace("−", "-")) for text in one.table("Estimates")["Value"]]
    assert values == pytest.approx([*fits[0].params.values(), fits[0].sigma_ms], rel=0.01)
    assert f"took {fits[0].derived['half_recovery_s'].value:.0f} s" in one.story


def test_nine_tenths_of_each_density_are_shaded(fits, one):
    figures = one.data("Posterior densities")
    for draws, figure in zip(fits[0].posterior.draws.values(), figures, strict=True):
        shaded, whole = figure["traces"]
        inside = (draws >= shaded["x"][0]) & (draws <= shaded["x"][-1])
        assert inside.mean() == pytest.approx(0.9, abs=0.01)
        areas = [np.trapezoid(trace["y"], trace["x"]) for trace in (shaded, whole)]
        assert areas[0] / areas[1] == pytest.approx(0.9, abs=0.04)


def test_the_terms_add_up_and_a_hundred_curves_are_drawn(fits, one):
    _, sampled, terms = one.data("The curve")
    assert sampled["traces"][1]["y"].count(None) == 100
    t_s, _ = named(terms, "α")
    total_ms = sum(named(terms, name)[1] for name in ("α", "Drop", "Recovery"))
    assert total_ms == pytest.approx(fits[0].curve(t_s / 60), abs=0.5)


def test_chains_that_did_not_converge_are_told_of_first(fits):
    rough = replace(fits[0], posterior=replace(fits[0].posterior, converged=False))
    (warning,) = Document(of_fits([rough])).main.xpath("//header/p[@class='warning']/text()")
    assert "did not converge" in warning


def test_a_small_group_is_shown_in_full_and_a_large_one_in_brief(fits):
    assert "Fit 2: Traces" in Document(of_fits(fits)).headings
    large = Document(of_fits(fits * 4))
    assert large.headings == ["The group", "Side by side"]
    assert len(large.data("Side by side")) == len(large.table("Side by side")["Fit"]) == 8
