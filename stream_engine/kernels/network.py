"""Inference for every fitted classifier and forecaster: a linear model plus one ReLU layer."""

import numpy as np
from numpy.typing import NDArray

from stream_drivers.jit import vector_kernel

Floats32 = NDArray[np.float32]


@vector_kernel
def predict(network: Floats32, x: Floats32, y: Floats32) -> None:
    """Write the network's outputs for the inputs `x` into `y`.

    A row of `network` is one unit: its input weights, its bias, then its weight in each output.
    The first `len(y)` units are linear, and the rest are rectified.
    """
    inputs, outputs = len(x), len(y)
    for output in range(outputs):
        y[output] = 0
    for unit in range(len(network)):
        total = network[unit, inputs]
        for i in range(inputs):
            total += network[unit, i] * x[i]
        if unit >= outputs:
            total = max(total, np.float32(0))
        for output in range(outputs):
            y[output] += total * network[unit, inputs + 1 + output]
