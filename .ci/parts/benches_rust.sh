#!/usr/bin/env bash
# The benchmark's hand-written Rust is outside the crate, so `cargo fmt` and `cargo clippy` never see it.
set -euo pipefail
cd "$(dirname "$0")/../.."

rustfmt --edition 2021 --check benches/baselines/fight.rs
clippy-driver --edition 2021 -D warnings --emit metadata --out-dir target/baseline benches/baselines/fight.rs
