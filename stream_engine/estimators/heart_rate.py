"""Heart rate from power, as river estimators. A sample is one second: `{"power_w": watts}`."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numba
import numpy as np
from river import base
from river.time_series.base import Forecaster

from stream_engine.kernels.heart_rate import STATE, learn_one, predict_one
from stream_engine.kernels.heart_rate_forecast import AHEAD_S, HIGHEST_BPM, LOWEST_BPM
from stream_engine.kernels.rows import SECOND
from stream_engine.models.heart_rate import HeartRateMemory, HeartRateModel

Features = Mapping[str, float | None]


def _direct(function: Any, numbers: int) -> Callable[..., float]:
    """A kernel's machine code, for a `STATE` and some numbers.

    numba would otherwise work out the arguments' types at each call, which takes as long as the
    kernel does.
    """
    types = numba.typeof(np.zeros(1, STATE)), *[numba.float64] * numbers
    direct: Callable[..., float] = function if numba.config.DISABLE_JIT else function.compile(types)
    return direct


_learn, _predict = _direct(learn_one, 2), _direct(predict_one, 1)


class _Session:
    """What both estimators are: one session's model, begun from a memory."""

    def __init__(self, memory: HeartRateMemory | None = None) -> None:
        self._begin(memory)

    def _begin(self, memory: HeartRateMemory | None) -> None:
        self.memory = memory
        self._model = HeartRateModel(memory or HeartRateMemory())
        self._state = self._model.state

    def end_session(self) -> None:
        """Add this session to `memory`, and start the next from rest."""
        memory, lesson = self.memory or HeartRateMemory(), self._model.lesson()
        self._begin(memory.learn(lesson) if lesson else memory)


class HeartRateRegressor(_Session, base.Regressor):  # type: ignore[misc]
    """Heart rate from power, by a regression that is refitted as the seconds come.

    Its level is that of the last 100 s or so. It starts from `memory`, or from the population.
    """

    def learn_one(self, x: Features, y: float | None) -> None:
        _learn(self._state, _hr_bpm(y), _power_w(x))

    def predict_one(self, x: Features) -> float:
        return _predict(self._state, _power_w(x))


class HeartRateForecaster(_Session, Forecaster):  # type: ignore[misc]
    """The heart rate at each coming second, with or without the power to come.

    It starts from `memory`, or from the population.
    """

    def learn_one(self, y: float | None, x: Features | None = None) -> None:
        second = np.zeros(1, SECOND)
        second["hr_bpm"], second["power_w"] = _hr_bpm(y), _power_w(x or {})
        self._model.update(second)

    def forecast(self, horizon: int, xs: Sequence[Features | None] | None = None) -> list[float]:
        """Given the power to come, its path. Else a line through the 30 s and 60 s forecasts.

        NaN if the last second had no heart rate.
        """
        if xs is not None and len(xs) != horizon:
            raise ValueError(f"xs has {len(xs)} samples, but the horizon is {horizon}")
        power_w = np.array([_power_w(x or {}) for x in xs or ()], float)
        path_bpm = self._model.what_if(power_w)
        if np.isnan(power_w).all() or np.isnan(path_bpm).any():
            row, now_bpm = self._model.rows[0], self._state[0]["last_bpm"]
            known_bpm = [now_bpm, *(row[f"hr_forecast_{ahead_s}s_bpm"] for ahead_s in AHEAD_S)]
            if math.isnan(now_bpm):
                return [math.nan] * horizon
            path_bpm = np.interp(np.arange(1, horizon + 1), [0, *AHEAD_S], known_bpm)
        return list(path_bpm.tolist())


def _power_w(x: Features) -> float:
    power_w = x.get("power_w")
    return math.nan if power_w is None else power_w


def _hr_bpm(y: float | None) -> float:
    """Devices write a missing heart rate as 0, -1 or 255."""
    return y if y is not None and LOWEST_BPM <= y <= HIGHEST_BPM else math.nan
