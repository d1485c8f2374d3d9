"""Compares `verify --level quality` with Harbor's own loader, linter and digest.

Run it with the Python that has Harbor installed, and with Docker's Compose plugin (2.35 or later):

    python tests/compare/static/harbor_lint.py PROGRAMGEN FOLDER...

Every folder below a FOLDER that has a task.toml is compared. The exit status is 1 if programgen crashes, refuses a
task that Harbor loads or the reverse, misses what `harbor lint` finds, or computes another digest.
"""

import json
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

from harbor.environments.definition import has_agent_environment_definition
from harbor.lint import lint_task
from harbor.lint.compose import ComposeLoadError
from harbor.models.task.task import Task
from harbor.publisher.packager import Packager

# For each rule of `harbor lint`, the rules of ours that can cover it.
COVERED_BY = {
    "invalid-task-config": {"invalid_config", "invalid_compose"},
    "unknown-config-field": {"unknown_key"},
    "invalid-task-files": {
        *("missing_file", "misnamed_file", "script_ignored", "invalid_harborignore", "empty_instruction"),
        *("link_leaves_task", "link_loop", "broken_link", "special_file"),
    },
    "unused-harborignore": {"unused_harborignore"},
    "root-agent": {"root_agent"},
    "shared-verifier": {"shared_verifier"},
    "overlapping-artifacts": {"artifact_collision"},
    "artifact-log-overlap": {"artifact_overlaps_logs"},
    "compose-privileged": {"privileged_service"},
    "compose-additional-capabilities": {"privileged_service"},
    "compose-writable-bind-mount": {"host_mount"},
    "compose-external-bind-mount": {"host_mount"},
    "compose-symlink-bind-mount": {"host_mount"},
    "unpinned-image": {"unpinned_image"},
    "unpinned-python-dependency": {"unpinned_package"},
    "verifier-runtime-install": {"trial_download"},
    "verifier-network-download": {"trial_download"},
    "agent-image-test-leak": {"leak_into_environment"},
}


def verify(programgen: str, task: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        command = [programgen, "verify", str(task), "--level=quality", "--format=json", f"--evidence={scratch}/e"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1, 3):
        raise RuntimeError(f"exit status {done.returncode}: {done.stderr}")
    result: dict[str, Any] = json.loads(done.stdout)
    return result


def harbor_starts(task: Path) -> bool:
    try:
        loaded = Task(task)
    except (OSError, ValueError, RuntimeError):
        return False
    image = loaded.config.environment.docker_image
    return bool(has_agent_environment_definition(loaded.paths.environment_dir, docker_image=image))


def differences(task: Path, result: dict[str, Any], theirs: Counter[str]) -> list[str]:
    checks = {check["id"]: check for check in result["checks"]}
    findings = checks["layout"]["findings"] + checks["task-health"]["findings"]
    starts = harbor_starts(task)
    found = []
    if starts != (checks["layout"]["status"] == "passed"):
        found.append(f"Harbor {'loads' if starts else 'refuses'} it, but layout says: {checks['layout']['reason']}")
    if not starts:
        return found
    if checks["task-health"]["status"] == "unverified":
        found.append(f"task-health is unverified: {checks['task-health']['reason']}")
    if result["hashes"]["harbor"] != f"sha256:{Packager.compute_content_hash(task)[0]}":
        found.append("the digests differ")
    try:
        lints = lint_task(task)
    except ComposeLoadError as error:
        print(f"{task}: harbor lint could not run: {error}")
        return found
    for lint in lints:
        theirs[lint.rule] += 1
        same_file = [ours for ours in findings if lint.line is None or task / ours["path"] == Path(lint.path)]
        if not any(ours["rule"] in COVERED_BY[lint.rule] for ours in same_file):
            found.append(f"missed {lint.rule} at {lint.path}:{lint.line}: {lint.message}")
    return found


def main(programgen: str, folders: list[str]) -> int:
    warnings.simplefilter("ignore")
    configs = sorted(config for folder in folders for config in Path(folder).resolve().rglob("task.toml"))
    # A task.toml with another task below it describes a dataset or a project, and is not a task.
    tasks = [one.parent for one in configs if not any(one.parent in other.parent.parents for other in configs)]
    statuses: Counter[str] = Counter()
    ours: Counter[tuple[str, str]] = Counter()
    in_tasks: Counter[tuple[str, str]] = Counter()
    theirs: Counter[str] = Counter()
    disagreements = 0
    for task in tasks:
        result = verify(programgen, task)
        statuses[result["status"]] += 1
        rules = [(finding["severity"], finding["rule"]) for check in result["checks"] for finding in check["findings"]]
        ours.update(rules)
        in_tasks.update(set(rules))
        for difference in differences(task, result, theirs):
            disagreements += 1
            print(f"{task}: {difference}")
    print(f"{len(tasks)} tasks: {dict(statuses)}")
    for (severity, rule), count in sorted(ours.items()):
        print(f"programgen   {severity:8}{rule:28}{count:5} in {in_tasks[severity, rule]} tasks")
    for rule, count in sorted(theirs.items()):
        print(f"harbor lint  {rule:36}{count:5}")
    print(f"{disagreements} disagreements")
    return 1 if disagreements or not tasks else 0


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1], sys.argv[2:]))
