import numpy as np
from pytest import approx

from stream_engine.kernels.wander import BIN, CANDIDATE, project, weigh


def uneven_bins():
    """The bins, and the dense covariances of their white, fast and slow noise."""
    rng = np.random.default_rng(0)
    t_s, memories_s = np.cumsum(rng.uniform(2, 30, 60)), np.array([10, 120])
    bins = np.zeros(60, BIN)
    for name in ("columns", "white", "reach"):
        bins[name] = rng.uniform(0.5, 2, bins[name].shape)
    bins["kept"][1:] = np.exp(-np.diff(t_s)[:, None] / memories_s)
    processes = [
        np.outer(reach, reach) * np.exp(-abs(t_s - t_s[:, None]) / memory_s)
        for reach, memory_s in zip(bins["reach"].T, memories_s, strict=True)
    ]
    return bins, np.array([np.diag(bins["white"]), *processes])


def test_the_recurrence_gives_the_dense_products():
    (bins, dense), parts = uneven_bins(), np.zeros((3, 7, 7))
    project(bins, parts)
    slopes = bins["columns"][:, :7]
    assert parts == approx(slopes.T @ dense @ slopes)


def test_the_filter_gives_the_restricted_likelihood_of_a_dense_covariance():
    bins, dense = uneven_bins()
    candidates = np.zeros(3, CANDIDATE)
    candidates["variances"] = (0, 0), (3, 0), (0.5, 2)
    weigh(bins, candidates)

    slopes, errors = bins["columns"][:, :7], bins["columns"][:, 7]
    for candidate in candidates:
        covariance = np.tensordot([1, *candidate["variances"]], dense, 1)
        precision = np.linalg.inv(covariance)
        normal = slopes.T @ precision @ slopes
        left = errors - slopes @ np.linalg.solve(normal, slopes.T @ precision @ errors)
        squares = left @ precision @ left
        log_dets = np.linalg.slogdet(covariance)[1] + np.linalg.slogdet(normal)[1]
        assert candidate["log_likelihood"] == approx(-(log_dets + 53 * np.log(squares)) / 2)
        assert candidate["unit_ms2"] == approx(squares / 51)
