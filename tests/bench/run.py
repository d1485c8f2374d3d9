#!/usr/bin/env python3
"""Measures programgen beside its baselines, and prints a Markdown table.

Exits 0 if every target is met, 1 if one is missed, and 3 if a benchmark could not run.
BENCH_TASKS names a folder of real Harbor tasks. BENCH_SIZE (default 3500) is the number of tasks in the smaller dataset
of `duplicates` and `select_and_diff`; the larger has ten times as many.
"""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import REPOSITORY, Unavailable

BENCHMARKS = (
    "layout",
    "quality",
    "hashing",
    "scale",
    "duplicates",
    "select_and_diff",
    "catalog",
    "lint",
    "full",
    "downloads",
    "image_index",
)


def cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "NO"
    if isinstance(value, float):
        return f"{value:.3g}" if value < 1000 else f"{value:.0f}"
    return "" if value is None else str(value)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"some of {', '.join(BENCHMARKS)}; default all")
    parser.add_argument("--programgen", type=Path, help="the binary to measure; default a fresh release build")
    parser.add_argument("--quick", action="store_true", help="tiny inputs, to try the benchmarks themselves")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {', '.join(unknown)}")
    if arguments.programgen is None:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=REPOSITORY, check=True)
    programgen = (arguments.programgen or REPOSITORY / "target/release/programgen").resolve()

    columns = ("name", "ours", "baseline", "ratio", "target", "met")
    print("| Benchmark | Ours | Baseline | Ratio | Target | Met |\n|" + " --- |" * len(columns))
    missed = unavailable = False
    for name in arguments.names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["XDG_CONFIG_HOME"] = f"{scratch}/no-policy"
            try:
                rows = importlib.import_module(name).run(programgen, Path(scratch), arguments.quick)
            except Unavailable as cause:
                print(f"NOT RUN: {name}: {cause}", file=sys.stderr)
                rows, unavailable = [], True
        for row in rows:
            print("| " + " | ".join(cell(row[column]) for column in columns) + " |", flush=True)
            missed |= not row["met"]
    return 1 if missed else 3 if unavailable else 0


if __name__ == "__main__":
    sys.exit(main())
