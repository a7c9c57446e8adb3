import csv
import json
import os
import sys

import numpy as np
import pytest
from pytest import approx

from stream_engine.analysis.fit import simulate
from stream_engine.kernels.dual_logistic import PARAMS
from tests.support import cli, complaints

EXAMPLE = (800, -300, 0.8, -3, -2, 6, 3)


def write(path, params=EXAMPLE, seed=0):
    np.savetxt(path, simulate(params, seed=seed).rr_ms, "%.0f")
    return path


def test_a_simulated_table_is_fitted_without_importing_slow_things(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text(cli("fit", "--simulate", "800,-300,0.8,-3,-2,6,3,10").stdout)
    done = cli("fit", table, "--json", "--sobol", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    found = json.loads(done.stdout)
    assert [list(found[key]) for key in ("params", "ci95", "r_hat", "ess")] == [list(PARAMS)] * 4
    assert list(found["params"].values()) == approx(EXAMPLE, rel=0.1)
    assert (found["sigma_ms"], found["rmse_ms"], found["r2"]) == approx((10, 10, 0.98), rel=0.1)
    assert sum(found["sobol"].values()) == approx(1, abs=0.05)
    assert "scipy.optimize" not in done.stderr and "scipy.signal" not in done.stderr


def test_many_files_give_a_table_and_a_group_whatever_the_others_hold(tmp_path):
    write(tmp_path / "=1+1.txt")
    write(tmp_path / "second.txt", seed=1)
    write(tmp_path / "rest.txt", (800, 0, 1, -3, -2, 6, 3))
    files = "=1+1.txt", "rest.txt", "gone.txt", "second.txt"
    done = cli("fit", *files, "--json", "--csv", "fits.csv", status=1, cwd=tmp_path)
    found = json.loads(done.stdout)
    assert [one["source"] for one in found["fits"]] == ["=1+1.txt", "second.txt"]
    assert found["params"]["alpha_ms"] == approx(800, abs=5)
    assert [line.split(":")[0] for line in complaints(done)] == ["rest.txt", "gone.txt"]
    rows = list(csv.DictReader((tmp_path / "fits.csv").read_text().splitlines()))
    assert [row["source"] for row in rows] == ["'=1+1.txt", "second.txt"]
    assert float(rows[1]["c_high"]) == approx(found["fits"][1]["ci95"]["c"][1], abs=1e-4)
    assert sys.platform == "win32" or (tmp_path / "fits.csv").stat().st_mode & 0o077 == 0
    assert "The group of 2" in cli("fit", tmp_path / "=1+1.txt", tmp_path / "second.txt").stdout


def test_a_person_is_told_the_time_to_half_recovery(tmp_path):
    said = cli("fit", write(tmp_path / "beats.txt"), "--from", 1, "--until", 15).stdout
    assert "1:00 to 1" in said and "half_recovery_s" in said and "NUTS: converged" in said


def test_rest_has_no_bout(tmp_path):
    done = cli("fit", write(tmp_path / "rest.txt", (800, 0, 1, -3, -2, 6, 3)), "--json", status=1)
    assert json.loads(done.stdout)["params"] is None
    assert "no bout" in complaints(done)[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "FILE"),
        (("--simulate", "1,2,3"), "7 or 8 numbers"),
        (("--simulate", "800,300,0.8,-3,-2,6,3"), "negative"),
        (("beats.txt", "--from", 9, "--until", 3), "window"),
        (("beats.txt", "--csv", "beats.txt"), "--force"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, arguments, cause):
    write(tmp_path / "beats.txt")
    (line,) = complaints(cli("fit", *arguments, status=1, cwd=tmp_path))
    assert cause in line


def test_the_page_is_private_and_overwrites_only_a_page_when_asked(tmp_path):
    beats, page = write(tmp_path / "beats.txt"), tmp_path / "fit.html"
    found = json.loads(cli("fit", beats, "--json", "--html", page).stdout)
    assert "Half of the recovery took" in page.read_text("utf-8") and found["converged"]
    assert sys.platform == "win32" or page.stat().st_mode & 0o077 == 0
    page.write_text("mine")
    assert "--force" in cli("fit", beats, "--html", page, status=1).stderr
    assert page.read_text() == "mine"
    assert "ends in .html" in cli("fit", beats, "--html", beats, "--force", status=1).stderr
    cli("fit", beats, "--html", page, "--force")
    assert "beats.txt" in page.read_text("utf-8")
