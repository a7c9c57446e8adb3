import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tool():
    """Finds a program. Without it a test is skipped, but in CI it fails."""

    def find(program, package=None):
        if path := shutil.which(program) or shutil.which(program, path="/usr/sbin"):
            return path
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        return give_up(f"needs {program}: sudo apt install {package or program}")

    return find


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test sees the user's own config or data."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(folder / "data"))
