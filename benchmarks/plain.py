"""The peer of the engine as a whole: its three jobs written the obvious way on river and scipy.

It does less than the engine (no bands, no training numbers, no coach), and is used well: the
regression's features are recursive filters, and the curve is refitted only during a bout, every
5 s, on bins, from the last fit.
"""

import math
import statistics
from collections import deque

import numpy as np
from river import linear_model, optim, stats
from scipy.optimize import least_squares
from scipy.special import expit

FILTERS_S = (10, 20, 40, 80, 160, 400, 1200, 3600)
BIN_S = 5
SCALE = (100, 100, 0.1, 1, 1, 1, 1)


def curve(t_min, p):
    alpha, beta, c, lam, phi, tau, delta = p
    return alpha + beta * (expit(-lam * (t_min - tau)) - c * expit(-phi * (t_min - tau - delta)))


class Plain:
    def __init__(self):
        self.filters = {f"p{tau}": stats.EWMean(1 - math.exp(-1 / tau)) for tau in FILTERS_S}
        self.models = {
            ahead_s: linear_model.LinearRegression(optim.SGD(0.001)) for ahead_s in (0, 30, 60)
        }
        self.past = deque(maxlen=61)
        self.predicted, self.spread = stats.EWMean(0.17), stats.EWMean(0.03)
        self.bin, self.bins = [], deque(maxlen=180)
        self.params = None

    def second(self, t_s, hr_bpm, power_w, rr_ms):
        """One second's `state`, and its events."""
        events = [event for rr in rr_ms if (event := self.judge(t_s, rr))]
        if t_s % BIN_S == 0 and self.bin:
            self.bins.append((t_s / 60, statistics.median(self.bin)))
            self.bin = []
            self.track(t_s, events)
        state = {"kind": "state", "t_s": t_s, "hr_bpm": hr_bpm, "power_w": power_w, "rr_ms": rr_ms}
        if self.params is not None:
            state["rr_forecast_60s_ms"] = float(curve(t_s / 60 + 1, self.params))
        return state | self.regress(hr_bpm, power_w), events

    def regress(self, hr_bpm, power_w):
        for mean in self.filters.values():
            mean.update((power_w or 0) / 200)
        x = {name: mean.get() for name, mean in self.filters.items()}
        said = {"hr_expected_bpm": self.models[0].predict_one(x)}
        if hr_bpm:
            self.models[0].learn_one(x, hr_bpm)
            self.past.append((now := x | {"hr": hr_bpm / 100}, hr_bpm))
            for ahead_s in (30, 60):
                said[f"hr_forecast_{ahead_s}s_bpm"] = hr_bpm + self.models[ahead_s].predict_one(now)
                if len(self.past) > ahead_s:
                    then, then_bpm = self.past[-1 - ahead_s]
                    self.models[ahead_s].learn_one(then, hr_bpm - then_bpm)
        return said

    def judge(self, t_s, rr_ms):
        innovation = math.log(rr_ms / (self.predicted.get() or rr_ms))
        self.predicted.update(rr_ms)
        if abs(innovation) > 0.1 + 4 * (self.spread.get() or 0):
            return {"kind": "anomaly", "t_s": t_s, "score": abs(innovation)}
        self.spread.update(abs(innovation))
        self.bin.append(rr_ms)
        return None

    def track(self, t_s, events):
        t_min, rr_ms = np.array(self.bins).T
        if self.params is None:
            rest_ms = np.median(rr_ms[-36:])
            if rr_ms[-1] > 0.88 * rest_ms:
                return
            self.params = [rest_ms, -0.4 * rest_ms, 0.85, -3, -2.6, t_s / 60, 2.6]
            self.prior = np.array(self.params)
        inside = t_min > self.prior[5] - 4
        t_min, rr_ms = t_min[inside], rr_ms[inside]

        def residuals(p):
            return np.concatenate([(curve(t_min, p) - rr_ms) / 20, (p - self.prior) / SCALE])

        self.params = least_squares(residuals, self.params, x_scale=SCALE, method="lm").x
        final = t_s / 60 > min(self.params[5] + self.params[6] + 2.7, self.prior[5] + 11)
        events.append({"kind": "bout", "final": bool(final), "params": self.params.tolist()})
        if final:
            self.params = None
