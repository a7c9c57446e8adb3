"""Heart rate from power: what is expected, what comes next, and what would come at other powers.

Differs from the article that gives `formula_1` and `formula_2`: by default exponential filters
take the place of its windows, each session has a level of its own, and a population is the prior.
"""

import math
from typing import get_args

import numpy as np

from stream_drivers.readings import Floats, Rows
from stream_engine.kernels import heart_rate as kernels
from stream_engine.kernels.power_terms import POWER_10S, UNIT_W
from stream_engine.kernels.rows import BLOCK_S, floats
from stream_engine.models.heart_rate_memory import (
    HeartRateLesson,
    HeartRateMemory,
    Population,
    means,
    pack,
)
from stream_engine.settings.athlete import HeartRateMethod

__all__ = ["ROW", "HeartRateLesson", "HeartRateMemory", "HeartRateModel"]

ROW = floats(
    *("hr_expected_bpm", "hr_excess_bpm", "hr_learned_share"),
    *("hr_forecast_30s_bpm", "hr_forecast_30s_low_bpm", "hr_forecast_30s_high_bpm"),
    *("hr_forecast_60s_bpm", "hr_forecast_60s_low_bpm", "hr_forecast_60s_high_bpm"),
)
SHORTEST_LESSON_S = 60
LEAST_MEAN_W = 15.0  # below this, the meter is broken or nobody rode
WARM_UP_S = 1200


class HeartRateModel:
    """One session of one athlete. `method` chooses only what gives `hr_expected_bpm`."""

    def __init__(
        self,
        memory: HeartRateMemory,
        method: HeartRateMethod = "filter_bank",
        population: Population | None = None,
    ) -> None:
        population = population or Population.load()
        self.rows = np.empty(BLOCK_S, ROW)
        self.networks = population.networks
        self.state = np.zeros(1, kernels.STATE)
        expected = memory.expected(method, population)
        s = self.state[0]
        s["method"] = get_args(HeartRateMethod).index(method)
        s["learned_share"] = memory.learned_share(population)
        s["expected_level_bpm"] = expected.level_bpm
        s["expected_weights"][: len(expected.weights)] = expected.weights
        s["level_bpm"], s["weights"] = memory.filter_bank(population)
        s["known"] = memory.equations(population)
        s["last_bpm"], s["gain"], s["stretch"] = math.nan, 1.0, 1.0

    def update(self, seconds: Rows) -> None:
        """Take a block of `SECOND` rows, and write as many of `rows`."""
        kernels.update(self.state, self.networks, seconds, self.rows)

    def what_if(self, power_w: Floats) -> Floats:
        """The heart rate at each of the coming seconds, given their power.

        NaN while the strap or the meter is lost. Before the first second, it starts from rest.
        """
        path_bpm = np.empty(len(power_w))
        kernels.what_if(self.state, np.ascontiguousarray(power_w, float), path_bpm)
        return path_bpm

    def step_response(self, from_w: float, to_w: float, duration_s: int = 300) -> Floats:
        """The heart rate from 0 to `duration_s` after a step in power that follows a warm-up."""
        power_w = np.repeat([from_w, to_w], [WARM_UP_S, duration_s])
        return self.what_if(power_w)[WARM_UP_S - 1 :]

    def power_for(self, hr_bpm: float) -> float:
        """The steady power that should give this heart rate in five minutes: 0 to 1000 W."""
        return kernels.power_for(self.state, float(hr_bpm))

    def lesson(self) -> HeartRateLesson | None:
        """What the session so far teaches, if anything."""
        s = self.state[0]
        sums = s["bank_sums"]
        if sums[0, 0] < SHORTEST_LESSON_S or means(sums)[POWER_10S] * UNIT_W < LEAST_MEAN_W:
            return None
        return HeartRateLesson(pack(sums), pack(s["formula_1_sums"]), pack(s["formula_2_sums"]))
