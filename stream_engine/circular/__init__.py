"""Circular statistics on numpy arrays, after PLOS ONE 2025, doi 10.1371/journal.pone.0324741.

Angles are radians, in any range. NaN is a missing value. Several rhythms are the columns of one
array. Whatever draws random numbers takes a `seed`.
"""

from stream_engine.circular.angles import BadData, circular_mean, difference, wrap
from stream_engine.circular.anomaly import (
    Detection,
    anomaly_study,
    autoregressive_flags,
    fourier_flags,
    phase_flags,
)
from stream_engine.circular.hierarchy import VonMisesHierarchy, von_mises_hierarchy
from stream_engine.circular.phase import (
    bridge_gaps,
    clip_outliers,
    fill_gaps,
    hilbert_phase,
    outlier_weights,
    smooth_phase,
)
from stream_engine.circular.sde import PhaseForecast, PhaseSDE, estimate_sde
from stream_engine.circular.synchrony import (
    Synchrony,
    dpsi,
    mutual_information,
    pairwise,
    plv,
    sliding_synchrony,
)
from stream_engine.circular.torus import (
    TorusVonMises,
    WrappedNormal,
    fit_torus_von_mises,
    fit_wrapped_normal,
)
from stream_engine.circular.von_mises import (
    VonMises,
    VonMisesPosterior,
    fit_von_mises,
    von_mises_posterior,
)
from stream_engine.circular.watson import (
    WatsonTest,
    watson_one_sample,
    watson_permutation,
    watson_two_sample,
    watson_uniform,
    watson_von_mises,
)

__all__ = [
    "BadData",
    "Detection",
    "PhaseForecast",
    "PhaseSDE",
    "Synchrony",
    "TorusVonMises",
    "VonMises",
    "VonMisesHierarchy",
    "VonMisesPosterior",
    "WatsonTest",
    "WrappedNormal",
    "anomaly_study",
    "autoregressive_flags",
    "bridge_gaps",
    "circular_mean",
    "clip_outliers",
    "difference",
    "dpsi",
    "estimate_sde",
    "fill_gaps",
    "fit_torus_von_mises",
    "fit_von_mises",
    "fit_wrapped_normal",
    "fourier_flags",
    "hilbert_phase",
    "mutual_information",
    "outlier_weights",
    "pairwise",
    "phase_flags",
    "plv",
    "sliding_synchrony",
    "smooth_phase",
    "von_mises_hierarchy",
    "von_mises_posterior",
    "watson_one_sample",
    "watson_permutation",
    "watson_two_sample",
    "watson_uniform",
    "watson_von_mises",
    "wrap",
]
