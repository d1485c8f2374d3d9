#!/usr/bin/env bash
# How test.sh, which reads this file, grades Go.
# shellcheck disable=SC2034
tools=(go awk)
runner=(bash "$GRADER/run.sh")
scorer=(awk -f "$GRADER/score.awk")
runner_files=('*_test.go')
test_code=('*.go')
report=ctrf.json enumeration=enumeration.txt coverage=coverage.out
build_variables=("GOCACHE=$PREFIX/cache" GOPROXY=off GOTOOLCHAIN=local)

# The tests run as another user, who reads root's modules and compiled packages.
if command -v go >/dev/null; then
    GOMODCACHE=$(go env GOMODCACHE) GOCACHE=$(go env GOCACHE)
    export GOMODCACHE GOCACHE
    chmod o+x ~ ~/.cache 2>/dev/null || true
fi
