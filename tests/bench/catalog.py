"""Whether time and memory are linear in a catalog's size: ten times the largest official one, against that one."""

import json
from pathlib import Path

from measure import Row, Usage, at_most, run_checks

# The largest official catalog has 2.9 MB and 14,637 active tests. These numbers make a slightly larger catalog.
ACTIVE, IGNORED, BRANCHES = 15_000, 5_000, 10
SCALE = 10
# Linear growth is a ratio of at most 1; the rest is room for noise.
TARGET = 1.25
CHECKS = ("layout", "branch-execution", "test-count", "categories")


def write_task(task: Path, active: int, ignored: int) -> None:
    """An official folder with recorded runs. The branches grow, not their number, so that a quadratic step shows."""
    cases = [
        (f"eval.tests.test_area_{number % 40}.TestBehaviour", f"test_output_is_exact[fixtures/input-{number}.txt]")
        for number in range((active + ignored) // BRANCHES)
    ]
    ids = [f"{owner}.{name}" for owner, name in cases]
    left_out = [{"name": name, "reasons": [{"id": "dummy_pass"}]} for name in ids[: ignored // BRANCHES]]
    branches = {f"{number:012x}": {"tests": ids, "ignored_tests": left_out} for number in range(BRANCHES)}
    (task / "generation").mkdir(parents=True)
    (task / "tests.json").write_text(json.dumps({"branches": branches}, indent=2))
    (task / "task.yaml").write_text(f"eval_clean_hashes: [{'ab' * 32}]\n")

    runs = {}
    for control, child in (("gold", ""), ("rerun", ""), ("dummy", '<failure message="no output"/>')):
        body = "".join(f'<testcase classname="{owner}" name="{name}">{child}</testcase>' for owner, name in cases)
        (task / f"generation/{control}.xml").write_text(f"<testsuite>{body}</testsuite>")
        runs[control] = {"reports": dict.fromkeys(branches, f"generation/{control}.xml")}
    record = {"schema": "programgen.generation/1", "kind": "programbench", "programbench": {"runs": runs}}
    (task / "generation.json").write_text(json.dumps(record))


def measure(programgen: Path, task: Path, active: int, ignored: int, rounds: int) -> Usage:
    """Returns the lowest cost of several runs. Each run must validate every active test."""
    write_task(task, active, ignored)
    runs = []
    for _ in range(rounds):
        used, results = run_checks(programgen, task, CHECKS, "--level", "quality")
        faults = [result for result in results.values() if result["status"] != "passed"]
        if faults or results["test-count"]["metrics"]["validated"] != active:
            raise RuntimeError(f"{task} did not pass with {active} validated tests: {faults}")
        runs.append(used)
    return Usage(min(used.seconds for used in runs), min(used.peak_mb for used in runs))


def run(programgen: Path, scratch: Path, quick: bool) -> list[Row]:
    active, ignored = (ACTIVE // 50, IGNORED // 50) if quick else (ACTIVE, IGNORED)
    # The first run may compile the component.
    small = measure(programgen, scratch / "catalog-1", active, ignored, 2 if quick else 4)
    large = measure(programgen, scratch / "catalog-10", active * SCALE, ignored * SCALE, 1 if quick else 3)
    name = f"catalog of {active * SCALE:,} active tests, seconds, against {SCALE} times that of {active:,}"
    return [
        at_most(name, large.seconds, SCALE * small.seconds, times=TARGET),
        at_most("the same, peak MB", large.peak_mb, SCALE * small.peak_mb, times=TARGET),
    ]
