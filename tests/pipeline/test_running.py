import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="no such signals")

PROGRAM = """
import signal, time, numba, numba.extending
from stream_engine.pipeline import running

def signalled():
    signal.raise_signal(signal.SIGTERM)

@numba.extending.overload(signalled)
def while_compiling():
    signalled()
    return lambda: None

async def main(stop):
    {}

running.MOST_STOPPING_S = 0.1
running.run_until_stopped(main)
"""


@pytest.mark.parametrize(
    ("work", "status"),
    [
        ("numba.njit(lambda: signalled())()", -signal.SIGTERM),
        ("signalled(); time.sleep(60)", 1),
    ],
    ids=["compiling", "stalled"],
)
def test_one_signal_ends_a_loop_that_cannot_answer(work, status):
    done = subprocess.run([sys.executable, "-c", PROGRAM.format(work)], capture_output=True)
    assert (done.returncode, done.stderr) == (status, b"")
