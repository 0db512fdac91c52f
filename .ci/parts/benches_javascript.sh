#!/usr/bin/env bash
# Lints and type-checks the benchmark's JavaScript.
set -euo pipefail
cd "$(dirname "$0")/../../benches"

npm ci --silent --no-audit --no-fund
npx eslint --max-warnings 0 .
npx tsc
