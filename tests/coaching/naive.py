"""The training numbers as their definitions read."""

import numpy as np


def dfa_alpha1(rr_ms):
    identity = np.eye(len(rr_ms))
    second_difference = np.diff(identity, 2, axis=0)
    z = rr_ms - np.linalg.solve(identity + 500**2 * second_difference.T @ second_difference, rr_ms)
    y = np.cumsum(z - z.mean())
    sizes, fluctuations = np.arange(4, 17), []
    for size in sizes:
        boxes, x = y[: len(y) // size * size].reshape(-1, size).T, np.arange(size)
        slopes, levels = np.polyfit(x, boxes, 1)
        fluctuations.append(np.sqrt(np.mean((boxes - np.outer(x, slopes) - levels) ** 2)))
    return np.polyfit(np.log(sizes), np.log(fluctuations), 1)[0]


def means(values, length):
    return np.convolve(values, np.ones(length) / length, "valid")


def weighted_power_w(power_w):
    return np.mean(means(power_w, 30) ** 4) ** 0.25


def w_prime_balance_j(power_w, cp_w, w_prime_j):
    balances_j = [w_prime_j]
    for watts in power_w:
        spent_j = w_prime_j - balances_j[-1]
        if watts >= cp_w:
            spent_j += watts - cp_w
        else:
            spent_j *= np.exp(-(cp_w - watts) / w_prime_j)
        balances_j.append(w_prime_j - spent_j)
    return np.array(balances_j[1:])


def decoupling_percent(power_w, hr_bpm):
    half = len(power_w) // 2
    first = power_w[:half].mean() / hr_bpm[:half].mean()
    return 100 * (first - power_w[half:].mean() / hr_bpm[half:].mean()) / first
