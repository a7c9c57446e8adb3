"""river's own checks of an estimator, with our streams in place of its data sets."""

import copy
import functools
import inspect
import pickle

import numpy as np
from river import base, checks
from river.time_series.base import Forecaster

ON_A_STREAM = (
    checks.common.check_learn_one,
    checks.common.check_pickling,
    checks.common.check_shuffle_features_no_impact,
    checks.common.check_predict_one_pure,
    checks.common.check_predict_one_before_any_learn,
    checks.common.check_no_state_aliasing_with_input,
    checks.common.check_clone_is_independent,
    checks.common.check_bounded_memory_growth,
)


def check(estimator, stream):
    """Check a new estimator on `(x, y)` pairs; `y` is ignored if it is unsupervised."""
    stream = list(stream)
    for river_check in checks.yield_checks(estimator):
        needs_data = isinstance(river_check, functools.partial)
        if not needs_data and river_check.__name__ not in estimator._unit_test_skips():
            river_check(estimator.clone())
    is_forecaster = isinstance(estimator, Forecaster)
    for river_check in [checks.time_series.check_learn_one] if is_forecaster else ON_A_STREAM:
        river_check(estimator.clone(), copy.deepcopy(stream))
    _check_copies_agree(estimator.clone(), stream)


def _check_copies_agree(asked, stream):
    """Neither asking nor pickling changes an estimator, and learning does not make it grow."""
    unasked, half = asked.clone(), len(stream) // 2
    for x, y in stream[:half]:
        _ask(asked, x)
        _learn(asked, x, y)
        _learn(unasked, x, y)
    pickled = pickle.dumps(unasked)
    restored = pickle.loads(pickled)
    for x, y in stream[half:]:
        _ask(asked, x)
        np.testing.assert_equal(_ask(asked, x), _ask(restored, x))
        _learn(asked, x, y)
        _learn(restored, x, y)
    assert len(pickle.dumps(restored)) <= len(pickled) + 1024


def _ask(estimator, x):
    if isinstance(estimator, Forecaster):
        return estimator.forecast(3)
    if isinstance(estimator, base.AnomalyDetector):
        return estimator.score_one(x)
    if isinstance(estimator, base.Transformer):
        return estimator.transform_one(x)
    return estimator.predict_one(x)


def _learn(estimator, x, y):
    takes_y = "y" in inspect.signature(estimator.learn_one).parameters
    estimator.learn_one(x=x, **({"y": y} if takes_y else {}))
