"""The whole speed table: `uv run --group peers python -m benchmarks.speed [--short] [PART...]`."""

import argparse
import importlib
from pathlib import Path

from benchmarks.common import show

PARTS = sorted(
    path.stem.removeprefix("speed_") for path in Path(__file__).parent.glob("speed_*.py")
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true")
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    asked = parser.parse_args()
    modules = (importlib.import_module(f"benchmarks.speed_{part}") for part in asked.parts)
    show(row for module in modules for row in module.rows(asked.short))
