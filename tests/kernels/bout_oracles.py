"""The dual-logistic curve as it is printed."""

import numpy as np
from scipy.special import expit

EXAMPLE = (800.0, -300.0, 0.8, -3.0, -2.0, 6.0, 3.0)


def curve(t_min, params):
    alpha, beta, c, lam, phi, tau, delta = params
    drop, rise = expit(-lam * (t_min - tau)), expit(-phi * (t_min - tau - delta))
    return alpha + beta * drop - c * beta * rise


def params(free):
    alpha, beta, c, lam, phi, tau, delta = free
    return alpha, -np.exp(beta), c, -np.exp(lam), -np.exp(phi), tau, np.exp(delta)


def jacobian(t_min, free):
    """By central differences."""
    steps = 1e-6 * np.eye(7)
    slopes = [curve(t_min, params(free + s)) - curve(t_min, params(free - s)) for s in steps]
    return np.transpose(slopes) / 2e-6
