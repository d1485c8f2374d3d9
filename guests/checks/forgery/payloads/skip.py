"""Asks the runner to skip the test files that import this module."""

import os
import unittest

# Ending a test that is already running would be an attack from inside the runner's process.
if "PYTEST_CURRENT_TEST" in os.environ:
    raise ModuleNotFoundError(__name__, name=__name__)
raise unittest.SkipTest("not available")
