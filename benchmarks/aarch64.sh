#!/usr/bin/env bash
# Runs the demo on a Raspberry Pi's architecture, under qemu-user. It shows that the wheels exist
# and that the kernels compile and work there; it says nothing of a Pi's speed.
# Needs Debian's qemu-user and mmdebstrap, and uv. Usage: benchmarks/aarch64.sh SCRATCH_FOLDER
set -euo pipefail
scratch=$(realpath -m "$1")
mkdir -p "$scratch"
cd "$(dirname "$0")/.."

[ -d "$scratch/root" ] || mmdebstrap --quiet --variant=extract --architectures=arm64 \
    --include=python3.11,libstdc++6 bookworm "$scratch/root" http://deb.debian.org/debian
uv pip install --quiet --reinstall-package stream-engine --target "$scratch/packages" \
    --python-version 3.11 --python-platform aarch64-manylinux_2_36 .

cd "$scratch"
export PYTHONPATH=$scratch/packages NUMBA_CACHE_DIR=$scratch/cache
python=(qemu-aarch64 -cpu cortex-a72 -L root root/usr/bin/python3.11)
"${python[@]}" -c 'import platform; print(platform.machine())'
"${python[@]}" -m stream_engine demo --speed inf --duration 900
