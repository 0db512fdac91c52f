#!/usr/bin/env bash
# Lints and type-checks the benchmark's Python.
set -euo pipefail
cd "$(dirname "$0")/../.."

tools="$PWD/target/python-tools"
[ -x "$tools/bin/pip" ] || python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0 icepool==2.1.3

cd benches
"$tools/bin/ruff" check --no-cache .
"$tools/bin/ruff" format --no-cache --check .
"$tools/bin/mypy" --cache-dir "$tools/cache" suite.py sweep.py baselines
