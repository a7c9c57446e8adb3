import os
import signal
import subprocess
import sys

import pytest

from stream_engine.cli.interrupt import interruptible
from tests.support import COMMAND, write_beats

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="no such signal")


@pytest.mark.parametrize("arguments", [["fit"], ["report"], ["export", "--to", "out.csv"]])
def test_ctrl_c_in_the_first_compilation_ends_it_without_a_word(tmp_path, arguments):
    command = [*COMMAND, *arguments, write_beats(tmp_path / "beats.txt")]
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "empty")}
    with subprocess.Popen(command, cwd=tmp_path, env=env, stderr=subprocess.PIPE) as process:
        assert process.stderr.readline().startswith(b"Compiling")
        process.send_signal(signal.SIGINT)
        assert process.stderr.read() == b""
    assert process.returncode in (-signal.SIGINT, 130)  # a shell shows both as 130


def test_ctrl_c_elsewhere_raises_so_that_a_draft_is_removed():
    before = signal.getsignal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt), interruptible():
        signal.raise_signal(signal.SIGINT)
    assert signal.getsignal(signal.SIGINT) == before


def test_ctrl_c_is_not_lost_in_a_finaliser_of_the_compiler():
    script = """
import signal
from stream_engine.cli.interrupt import interruptible
__name__ = "llvmlite.binding"
class Handle:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)
with interruptible():
    Handle()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.returncode, done.stderr) == (-signal.SIGINT, b"")
