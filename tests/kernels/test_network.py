import numpy as np
from numpy.testing import assert_allclose

from fitting import network
from stream_engine.kernels.network import predict


def test_the_kernel_agrees_with_matrix_products_on_a_trained_network():
    x = np.random.default_rng(0).normal(3, 2, (2000, 5))
    y = np.abs(x[:, :2] - 3)
    members = [network.train(x, y, network.absolute, steps=600, seed=seed) for seed in range(2)]
    weights = network.average(members, outputs=2)
    found = np.zeros(y.shape, np.float32)
    for row, out in zip(x.astype(np.float32), found, strict=True):
        predict(weights, row, out)
    assert_allclose(found, np.mean([network.predict(m, x) for m in members], axis=0), atol=1e-4)
    assert np.abs(found - y).mean() < 0.1
