#!/usr/bin/env bash
# How test.sh, which reads this file, grades JavaScript and TypeScript.
# shellcheck disable=SC2034
tools=(node)
runner=(node "$GRADER/run.cjs")
scorer=(node "$GRADER/score.cjs")
runner_files=(node_modules __mocks__ '.mocharc*' 'jest.config.*' 'vitest.config.*' 'vitest.workspace.*'
    'vite.config.*' 'babel.config.*' '.babelrc*')
test_code=('*.[jt]s' '*.[cm][jt]s' '*.[jt]sx')
report=ctrf.json enumeration=enumeration.json coverage=coverage.lcov
build_variables=("PATH=$PATH:/node_modules/.bin" npm_config_offline=true)
