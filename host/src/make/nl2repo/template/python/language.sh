#!/usr/bin/env bash
# How test.sh, which reads this file, grades Python.
# shellcheck disable=SC2034
tools=(python3)
runner=(python3 "$GRADER/run.py")
scorer=(python3 "$GRADER/score.py")
runner_files=(conftest.py 'sitecustomize*' 'usercustomize*' __pycache__)
test_code=('*.py')
report=junit.xml enumeration=enumeration.txt coverage=coverage.json

# With these, a build command of `pip install -e .` works offline and installs into $PREFIX.
# pip reads its NO_BUILD_ISOLATION the other way round.
build_variables=("PYTHONUSERBASE=$PREFIX" PIP_USER=1 PIP_NO_INDEX=1 PIP_NO_DEPS=1 PIP_NO_BUILD_ISOLATION=0
    PIP_BREAK_SYSTEM_PACKAGES=1 PIP_DISABLE_PIP_VERSION_CHECK=1)
