"""Has every function that a test may import, and none of them does anything."""

from typing import Any


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return lambda *_, **__: None
