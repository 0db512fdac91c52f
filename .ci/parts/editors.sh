#!/usr/bin/env bash
# Lints, type-checks, tests and packages the VS Code extension.
set -euo pipefail
cd "$(dirname "$0")/../../editors/vscode"

npm ci --silent --no-audit --no-fund
npm run --silent check
npm test --silent
npm run --silent package
