"""Prints the share of the expected tests that a JUnit report shows as passed.

usage: score.py EXPECTED REPORT
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from xml.etree import ElementTree


def passed_tests(report: Path) -> set[str]:
    try:
        cases = list(ElementTree.parse(report).iter("testcase"))
    except (OSError, ElementTree.ParseError) as error:
        print(f"The tests left no report: {error}", file=sys.stderr)
        return set()
    passed: set[str] = set()
    not_passed: set[str] = set()
    for case in cases:
        test = ".".join(filter(None, [case.get("classname"), case.get("name")]))
        clean = not any(child.tag in ("failure", "error", "skipped") for child in case)
        (passed if clean else not_passed).add(test)
    return passed - not_passed


def main(expected_file: Path, report: Path) -> None:
    expected = set(json.loads(expected_file.read_text(encoding="utf-8-sig"))["tests"])
    passes = len(expected & passed_tests(report))
    print(f"Score: {passes}/{len(expected)}", file=sys.stderr)
    print(passes / len(expected) if expected else 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
