import numpy as np
import pytest

from stream_engine.kernels.linear import cholesky, invert, solve


@pytest.mark.parametrize("size", [1, 7, 20])
def test_it_agrees_with_numpy(size):
    rng = np.random.default_rng(size)
    tall = rng.normal(size=(2 * size, size))
    matrix, vector = tall.T @ tall, rng.normal(size=size)
    factor, solution, inverse = matrix.copy(), vector.copy(), np.empty_like(matrix)
    assert cholesky(factor)
    solve(factor, solution)
    invert(factor, inverse)
    np.testing.assert_allclose(np.tril(factor), np.linalg.cholesky(matrix))
    np.testing.assert_allclose(solution, np.linalg.solve(matrix, vector))
    np.testing.assert_allclose(inverse, np.linalg.inv(matrix))


@pytest.mark.parametrize("corner", [1.0, 0.5, np.nan])
def test_a_matrix_that_is_not_positive_definite_is_refused(corner):
    assert not cholesky(np.array([[1.0, 1.0], [1.0, corner]]))
