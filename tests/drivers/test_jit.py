import os
import subprocess
import sys

CALLER = """
from stream_drivers.jit import kernel
from stream_trial.callee import number

@kernel
def twice():
    return 2 * number()
"""
CALLEE = "from stream_drivers.jit import kernel\n@kernel\ndef number():\n    return {}\n"
MAIN = """
import logging
logging.basicConfig(level="INFO")
from stream_trial.caller import twice
print(twice())
"""


def test_the_cache_follows_callees_heals_and_stays_out_of_the_install(tmp_path):
    package, cache = tmp_path / "stream_trial", tmp_path / "cache"
    package.mkdir()
    (package / "caller.py").write_text(CALLER)

    def start():
        env = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-c", MAIN]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, check=True)
        return int(done.stdout), b"Compiling" in done.stderr

    (package / "callee.py").write_text(CALLEE.format(1))
    assert start() == (2, True)
    (package / "callee.py").write_text(CALLEE.format(5))
    assert start() == (10, True)
    for file in cache.rglob("*.nb?"):
        file.write_bytes(b"")
    assert start() == (10, True)
    assert start() == (10, False)
    assert sorted(path.name for path in package.iterdir()) == ["callee.py", "caller.py"]
