#!/usr/bin/env bash
# How test.sh, which reads this file, grades Rust.
# shellcheck disable=SC2034
tools=(cargo rustc awk)
runner=(bash "$GRADER/run.sh")
scorer=(awk -f "$GRADER/score.awk")
runner_files=(.cargo rust-toolchain rust-toolchain.toml)
test_code=('*.rs')
report=ctrf.json enumeration=enumeration.txt coverage=coverage.lcov
build_variables=(CARGO_NET_OFFLINE=true)

# The tests run as another user, who reads root's toolchain and crates.
export CARGO_HOME=${CARGO_HOME:-~/.cargo} RUSTUP_HOME=${RUSTUP_HOME:-~/.rustup}
chmod o+x ~ 2>/dev/null || true
