"""Small symmetric positive definite systems, solved in place and without allocating."""

import math

from stream_drivers.jit import kernel
from stream_drivers.readings import Floats


@kernel
def cholesky(matrix: Floats) -> bool:
    """Replace the lower triangle by L, where L Lᵀ = `matrix`. False if there is no such L."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            total = matrix[i, j]
            for k in range(j):
                total -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = total / matrix[j, j]
            elif total > 0:
                matrix[i, i] = math.sqrt(total)
            else:
                return False
    return True


@kernel
def solve(factor: Floats, vector: Floats) -> None:
    """Replace `vector` by the x of L Lᵀ x = `vector`, where `cholesky` left L in `factor`."""
    size = len(vector)
    for i in range(size):
        total = vector[i]
        for k in range(i):
            total -= factor[i, k] * vector[k]
        vector[i] = total / factor[i, i]
    for i in range(size - 1, -1, -1):
        total = vector[i]
        for k in range(i + 1, size):
            total -= factor[k, i] * vector[k]
        vector[i] = total / factor[i, i]


@kernel
def invert(factor: Floats, inverse: Floats) -> None:
    """Write the inverse of L Lᵀ, where `cholesky` left L in `factor`."""
    for i in range(len(factor)):
        for j in range(len(factor)):
            inverse[i, j] = i == j
        solve(factor, inverse[i])
