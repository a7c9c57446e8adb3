import pytest

from stream_engine.analysis.fit import Options, fit_beats, simulate


@pytest.fixture(scope="session")
def fits():
    truth = 800, -300, 0.8, -3, -2, 6, 3
    return [fit_beats(simulate(truth, seed=seed), Options(ess=200)) for seed in range(2)]
