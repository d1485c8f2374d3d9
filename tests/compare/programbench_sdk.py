"""Compares programgen with the ProgramBench SDK. Run it with the Python that has `programbench` installed.

eval            each test's outcome under our consumer and under the real `programbench eval`, on a local image
catalogs        `layout` and the active count of each catalog in the SDK's wheel
reports FOLDER  our recount of the JUnit reports that FOLDER/EXPECTED.json lists with the SDK's counts
"""

import argparse
import collections
import functools
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from programbench.constants import TASKS_DIR
from programbench.utils import load_data

ROOT = Path(__file__).resolve().parents[2]
FIXTURE = ROOT / "tests/programbench/official"
TASK = FIXTURE / "example__shout.0a1b2c3"
# The SDK knows only the tasks in its wheel, unless it is told otherwise before its command line is imported.
SDK_MAIN = """
import pathlib, sys, programbench.constants
programbench.constants.TASKS_DIR = pathlib.Path(sys.argv.pop(1))
from programbench.cli.main import app
app()
"""


@functools.cache
def recounter() -> str:
    """Builds the example that recounts a report, and returns its path."""
    # Without --package, cargo picks the same features as for the guests' tests, and so reuses their build.
    build = 'cargo build --quiet --locked --example recount && echo "$CARGO_TARGET_DIR/debug/examples/recount"'
    return subprocess.check_output([ROOT / ".ci/cached", "guests", "sh", "-c", build], text=True).strip()


def recount(catalog: Path, branch: str, report: Path) -> Any:
    return json.loads(subprocess.check_output([recounter(), catalog, branch, report]))


def verify(programgen: Path, task: Path, evidence: Path, *flags: str | Path) -> dict[str, Any]:
    command: list[str | Path] = [programgen, "verify", task, "--quick", "--format=json", "--evidence", evidence, *flags]
    result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    return {check["id"]: check for check in result["checks"]}


def our_outcomes(evidence: Path, control: str) -> dict[str, str]:
    outcomes = {}
    for branch in json.loads((TASK / "tests.json").read_text())["branches"]:
        report = evidence / f"raw/controls/{control}/verifier/branches/{branch}/results.xml"
        counted = recount(TASK / "tests.json", branch, report if report.exists() else Path(os.devnull))
        outcomes.update({f"{branch}/{name}": outcome for name, outcome in counted["outcomes"].items()})
    return outcomes


def sdk_outcomes(run: Path, files: dict[str, bytes]) -> dict[str, str]:
    (run / TASK.name).mkdir(parents=True)
    with tarfile.open(run / TASK.name / "submission.tar.gz", "w:gz") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(data), 0o755
            archive.addfile(member, io.BytesIO(data))
    command = [sys.executable, "-c", SDK_MAIN, str(FIXTURE), "eval", str(run), "--docker-cpus", "1"]
    subprocess.run(command, check=True, capture_output=True)
    results = json.loads((run / TASK.name / f"{TASK.name}.eval.json").read_text())["test_results"]
    ignored = load_data.get_ignored_tests(json.loads((TASK / "tests.json").read_text()))
    outcomes = {f"{test['branch']}/{test['name']}": test["status"].replace("failure", "failed") for test in results}
    return {test: outcome for test, outcome in outcomes.items() if test not in ignored}


def in_halves(name: str, program: bytes) -> dict[str, bytes]:
    """The SDK has no mount, so a build reaches it in two parts that its guard doesn't know."""
    return {"a": program[:9], "b": program[9:], "compile.sh": f"cat a b > {name}; chmod +x {name}\n".encode()}


def compare_eval(programgen: Path, scratch: Path) -> Iterator[str]:
    os.environ["PROGRAMBENCH_DOCKER_ORG"] = organisation = f"programgen-compare-{os.getpid()}"
    os.environ["PROGRAMBENCH_BLOB_DIR"] = str(scratch / "blobs")
    (archives := scratch / "blobs" / TASK.name / "tests").mkdir(parents=True)
    for branch in (FIXTURE / "branches").iterdir():
        subprocess.run(["tar", "-czf", archives / f"{branch.name}.tar.gz", "-C", branch, "eval"], check=True)
    reference = (FIXTURE / "image/executable").read_bytes()
    (faulty := scratch / "faulty").write_bytes(reference.replace(b"${2,,}", b"${2}"))
    interrupter = (
        (ROOT / "guests/checks/programbench/src/controls/interrupter.sh").read_bytes().replace(b"@CALLS@", b"2")
    )
    partial = in_halves("partial.bin", reference) | {"partial.sh": interrupter}
    partial["compile.sh"] += b"cp partial.sh executable\n"
    submissions = [
        ("plain", "gold", in_halves("executable", reference)),
        ("override", "gold", in_halves("executable", faulty.read_bytes())),
        ("plain", "dummy", in_halves("executable", b"#!/bin/sh\nexit 0\n")),
        ("plain", "empty", {}),
        ("plain", "hash-guard", {"prebuilt.bin": reference, "compile.sh": b"cp prebuilt.bin executable\n"}),
        ("plain", "denominator", partial),
    ]

    image = f"{organisation}/{TASK.name.replace('__', '_1776_')}:task_cleanroom_v6"
    subprocess.run([ROOT / "fixtures/base-image"], check=True)
    subprocess.run(["docker", "build", "--quiet", "--tag", image, FIXTURE / "image"], check=True, capture_output=True)
    try:
        ours = {
            "plain": verify(programgen, TASK, scratch / "plain"),
            "override": verify(programgen, TASK, scratch / "override", "--only", "gold", "--oracle-override", faulty),
        }
        for run, control, files in submissions:
            mine, theirs = our_outcomes(scratch / run, control), sdk_outcomes(scratch / f"sdk-{run}-{control}", files)
            score = list(theirs.values()).count("passed") / len(theirs)
            print(f"{control} ({run}): {dict(collections.Counter(theirs.values()))}")
            if mine != theirs or ours[run][control]["metrics"].get("score") != score:
                yield f"{control} ({run}): we have {mine} and {ours[run][control]}; the SDK has {theirs}"
    finally:
        subprocess.run(["docker", "rmi", image], check=False, capture_output=True)


def compare_catalogs(programgen: Path, scratch: Path) -> Iterator[str]:
    totals: collections.Counter[str] = collections.Counter()
    for task in load_data.load_all_instances():
        name = task["instance_id"]
        if name.startswith("testorg__"):  # The SDK's own toy.
            continue
        listed = {
            f"{branch}/{test}"
            for branch in load_data.get_active_branches(task)
            for test in task["branches"][branch]["tests"]
        }
        expected = ("passed", len(listed - load_data.get_ignored_tests(task)), not task.get("eval_clean_hashes"))
        layout = verify(programgen, TASKS_DIR / name, scratch / name, "--level", "layout")["layout"]
        unguarded = any(finding["rule"] == "no_guard_hash" for finding in layout["findings"])
        found = (layout["status"], layout["metrics"].get("active", 0), unguarded)
        totals.update({"catalogs": 1, "active tests": found[1], "with no guard hash": int(unguarded)})
        if found != expected:
            yield f"{name}: we have {found}, the SDK {expected}"
    print(", ".join(f"{count:,} {what}" for what, count in totals.items()))


def compare_reports(folder: Path) -> Iterator[str]:
    causes: collections.Counter[str] = collections.Counter()
    for expected in json.loads((folder / "EXPECTED.json").read_text()):
        counted = recount(TASKS_DIR / expected["task"] / "tests.json", expected["branch"], folder / expected["xml"])
        tally, strict, sdk = counted["tally"], counted["strict"], counted["sdk"]
        found = {
            "testcases": sum(tally[part]["total"] for part in ("attempts", "uncatalogued", "ignored")),
            "duplicates": counted["causes"].get("retries_counted", 0),
            "unexpected": tally["uncatalogued"]["total"],
            "catalog_active": strict["total"],
            "official_denominator": sdk["total"],
            "passed": sdk["passed"],
        }
        expected["passed"] = expected["official_status"].get("passed", 0)
        if any(expected[key] != value for key, value in found.items()) or (strict != sdk and not counted["causes"]):
            yield f"{expected['xml']}: we have {found}, the SDK {expected}"
        if strict != sdk:
            scores = "recount {passed}/{total}".format(**strict) + ", SDK {passed}/{total}".format(**sdk)
            print(f"{expected['xml']}: {scores}: {counted['causes']}")
        causes[" and ".join(counted["causes"]) if strict != sdk else "the same score"] += 1
    print(", ".join(f"{count} with {cause}" for cause, count in causes.items()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["eval", "catalogs", "reports"])
    parser.add_argument("folder", type=Path, nargs="?", default=Path())
    parser.add_argument("--programgen", type=Path, default=ROOT / "target/debug/programgen")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        comparisons = {
            "eval": compare_eval(arguments.programgen, Path(scratch)),
            "catalogs": compare_catalogs(arguments.programgen, Path(scratch)),
            "reports": compare_reports(arguments.folder),
        }
        differences = list(comparisons[arguments.what])
    print("\n".join(differences) or "no differences")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
