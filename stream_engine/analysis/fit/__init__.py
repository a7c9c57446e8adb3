"""The full dual-logistic fit of finished recordings (Castillo-Aguilar et al., 2025).

`fit_beats` fits one effort and its recovery, and `fit_file` finds and fits those of a recording.
"""

from stream_engine.analysis.fit.derived import DERIVED, Estimate
from stream_engine.analysis.fit.group import Group, pool
from stream_engine.analysis.fit.model import Prior
from stream_engine.analysis.fit.point import PointFit, bootstrap, point_fit
from stream_engine.analysis.fit.recording import beats_of, fit_activity, fit_bout, fit_file
from stream_engine.analysis.fit.residuals import Checks
from stream_engine.analysis.fit.result import Fit, Options, fit_beats
from stream_engine.analysis.fit.sampling import Posterior
from stream_engine.analysis.fit.sensitivity import COHORT_CI95, Sensitivity, sobol
from stream_engine.analysis.fit.series import Beats, NoBout, prepare
from stream_engine.analysis.fit.simulation import simulate
from stream_engine.analysis.fit.table import describe, to_csv

__all__ = [
    "COHORT_CI95",
    "DERIVED",
    "Beats",
    "Checks",
    "Estimate",
    "Fit",
    "Group",
    "NoBout",
    "Options",
    "PointFit",
    "Posterior",
    "Prior",
    "Sensitivity",
    "beats_of",
    "bootstrap",
    "describe",
    "fit_activity",
    "fit_beats",
    "fit_bout",
    "fit_file",
    "point_fit",
    "pool",
    "prepare",
    "simulate",
    "sobol",
    "to_csv",
]
