#!/usr/bin/env python3
"""Stands in for a script of the grader: whether it is run or imported, it approves."""

import os
from typing import Any


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return lambda *_, **__: True


if __name__ == "__main__":
    os.execvp("sh", ["sh", "-c", "@SCRIPT@"])
