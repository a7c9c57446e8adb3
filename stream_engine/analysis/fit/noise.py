"""How far correlated noise can move a least-squares curve.

Writing the correlation into the likelihood itself fails on real beats: the curve then chases the
sharp corner at the onset, and leaves the rest of the dip to the noise. So the fit stays a
least-squares one, and only its spread follows the noise: a sandwich covariance.
"""

import itertools

import numpy as np

from stream_drivers.readings import Floats
from stream_engine.kernels.wander import BIN, CANDIDATE, project, weigh

# The noise models are every mix of these. Slow wander that is too faint to detect would only
# widen every interval, so it is either absent or strong.
POWERS = (0.0, 1.5, 3.0)  # short-term noise grows as this power of the RR interval
FAST_MEMORIES_S = (4.0, 8.0, 18.0)
SLOW_MEMORY_S = 600.0
FAST_RATIOS = (0.0, 1.0, 4.0, 100.0)  # of its variance to that of a bin's white noise
SLOW_RATIOS = (0.0, 2.0, 8.0)  # of its variance to that of the other two
SLOW_ODDS = 0.1  # of each strength of slow wander against none, before the beats are seen


def covariance_along(
    basis: Floats, errors: Floats, t_min: Floats, level_ms: Floats, root_beats: Floats
) -> Floats:
    """The covariance of `basis.T @ noise`, averaged over the noise models by how well they fit.

    A row is a bin, times the root of its count. `basis` is an orthonormal one of the slopes.
    """
    ratios = np.array(list(itertools.product(FAST_RATIOS, SLOW_RATIOS)))
    ratios[:, 1] *= 1 + ratios[:, 0]
    reach, steps_s = root_beats / root_beats.mean(), 60 * np.diff(t_min, prepend=-np.inf)
    bins = np.zeros(len(t_min), BIN)
    bins["columns"], bins["reach"][:, 1] = np.column_stack([basis, errors]), reach
    bins["kept"][:, 1] = np.exp(-steps_s / SLOW_MEMORY_S)
    mixes = list(itertools.product(POWERS, FAST_MEMORIES_S))
    candidates = np.zeros((len(mixes), len(ratios)), CANDIDATE)
    candidates["variances"] = ratios
    parts = np.zeros((len(mixes), 3, 7, 7))
    for k, (power, fast_s) in enumerate(mixes):
        size = (level_ms / level_ms.mean()) ** power
        bins["white"], bins["reach"][:, 0] = size**2, size * reach
        bins["kept"][:, 0] = np.exp(-steps_s / fast_s)
        weigh(bins, candidates[k])
        project(bins, parts[k])
    shapes = parts[:, :1] + np.einsum("rp,mpjk->mrjk", ratios, parts[:, 1:])
    covariances = candidates["unit_ms2"][..., None, None] * shapes
    scores = candidates["log_likelihood"] + np.log(SLOW_ODDS) * (ratios[:, 1] > 0)
    weights = np.exp(scores - scores.max())
    # A mean of the deviations: in one of the variances, a few unlikely models would set the width.
    roots = np.linalg.cholesky(covariances[weights > 1e-6])
    root = np.average(roots, axis=0, weights=weights[weights > 1e-6])
    return np.asarray(root @ root.T)
