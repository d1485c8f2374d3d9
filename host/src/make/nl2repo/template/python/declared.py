"""Reads the packages that a repository declares for its tests and its development."""

from __future__ import annotations

import configparser
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement


def parsed(lines: Iterable[Any]) -> list[Requirement]:
    """Leaves out options, paths and addresses: only what an index has can be pinned."""
    found = []
    for line in lines:
        try:
            requirement = Requirement(re.split(r"\s+#|\s+--|\s+\\$", str(line).strip())[0])
        except InvalidRequirement:
            continue
        if not requirement.url:
            found.append(requirement)
    return found


def of_file(file: Path, depth: int = 0) -> list[Requirement]:
    if not file.is_file() or depth > 8:
        return []
    lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    included = [file.parent / line[2:].strip() for line in lines if line.startswith("-r")]
    return parsed(lines) + [requirement for other in included for requirement in of_file(other, depth + 1)]


def of_pyproject(manifest: dict[str, Any]) -> Iterator[tuple[str, list[Requirement]]]:
    tool = manifest.get("tool", {})
    poetry = tool.get("poetry", {})
    lists = [
        *manifest.get("dependency-groups", {}).items(),
        *tool.get("pdm", {}).get("dev-dependencies", {}).items(),
        *((name, env.get("dependencies", [])) for name, env in tool.get("hatch", {}).get("envs", {}).items()),
        *((name, group.get("dependencies", {})) for name, group in poetry.get("group", {}).items()),
        ("dev", poetry.get("dev-dependencies", {})),
        ("dev", tool.get("uv", {}).get("dev-dependencies", [])),
    ]
    return ((name, parsed(lines)) for name, lines in lists)


def of_tox() -> list[Requirement]:
    tox = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        tox.read("tox.ini", encoding="utf-8-sig")
    except (configparser.Error, UnicodeError):
        return []
    return parsed(tox.get("testenv", "deps", fallback="").splitlines())


def groups(manifest: dict[str, Any]) -> Iterator[tuple[str, list[Requirement]]]:
    """Each list of packages in the current folder, with its name."""
    yield from of_pyproject(manifest)
    yield "tox", of_tox()
    for pattern in ("*requirements*.txt", "requirements/*.txt", "test*/requirements*.txt"):
        for file in sorted(Path().glob(pattern)):
            yield str(file), of_file(file)


def of_instruction(text: str) -> dict[str, str]:
    """The versions in lines such as those of `pip list` and `pip freeze`."""
    return dict(re.findall(r"(?m)^([A-Za-z][\w.-]*)(?: +|==)(\d+(?:\.\d+)+(?:\.?[a-z]+\d*)?)[ \r]*$", text))
