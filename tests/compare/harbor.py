#!/usr/bin/env python3
"""Compares programgen with stock Harbor: the rewards of `oracle` and `nop`, and each task's digest.

Needs `harbor` and Docker Compose 2 on the PATH. Exits 0 if all agree, 1 if any differ, 2 if it could not compare.
A trial that ends without a reward agrees only with another such trial.
"""

import argparse
import json
import math
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NoReturn

REPOSITORY = Path(__file__).resolve().parents[2]
AGENTS = {"gold": "oracle", "dummy": "nop"}

Rewards = dict[str, float] | None


def give_up(reason: str) -> NoReturn:
    print(f"cannot compare: {reason}", file=sys.stderr)
    sys.exit(2)


def harbor_environment(scratch: Path) -> dict[str, str]:
    """Harbor calls `docker compose`; a standalone Compose is made a plugin without touching the user's settings."""
    environment = os.environ | {"HARBOR_TELEMETRY": "off", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    if has_compose(environment):
        return environment
    plugins = scratch / "docker/cli-plugins"
    plugins.mkdir(parents=True)
    (plugins / "docker-compose").symlink_to(shutil.which("docker-compose") or "absent")
    environment["DOCKER_CONFIG"] = str(plugins.parent)
    return environment if has_compose(environment) else give_up("Docker Compose 2 is not first on the PATH")


def has_compose(environment: dict[str, str]) -> bool:
    command = ["docker", "compose", "version"]
    return subprocess.run(command, env=environment, capture_output=True, check=False).returncode == 0


def harbor_trials(
    dataset: Path, agent: str, flags: list[str], environment: dict[str, str]
) -> dict[str, tuple[Rewards, str]]:
    """For each task by name, the rewards and the digest that Harbor locked. One job runs them all."""
    jobs = dataset.with_name("jobs")
    command = ["harbor", "run", "--path", str(dataset), "--agent", agent, "--jobs-dir", str(jobs), "--job-name", agent]
    run = subprocess.run([*command, *flags, "--yes"], env=environment, capture_output=True, text=True, check=False)
    trials = {}
    for path in jobs.glob(f"{agent}/*/result.json"):
        result = json.loads(path.read_text())
        name = Path(result["config"]["task"]["path"]).name
        if error := result["exception_info"]:
            print(f"{name:20} {agent:7} Harbor stops with {error['exception_type']}")
            print(f"{name}, {agent}: {error['exception_message']}", file=sys.stderr)
        digest = json.loads(path.with_name("lock.json").read_text())["task"]["digest"]
        trials[name] = (result["verifier_result"] or {}).get("rewards"), digest
    if missing := [task.name for task in dataset.iterdir() if task.name not in trials]:
        give_up(f"Harbor ran no trial of {', '.join(missing)}:\n{run.stdout}{run.stderr}")
    return trials


def our_result(programgen: str, task: Path, evidence: Path) -> Any:
    flags = ["--only", ",".join(AGENTS), "--format", "json", "--evidence", str(evidence)]
    run = subprocess.run([programgen, "verify", str(task), *flags], capture_output=True, text=True, check=False)
    return json.loads(run.stdout or give_up(f"programgen gave no result for {task}:\n{run.stderr}"))


def same(ours: Rewards, theirs: Rewards) -> bool:
    if ours is None or theirs is None:
        return ours is theirs
    return ours.keys() == theirs.keys() and all(math.isclose(ours[key], theirs[key]) for key in ours)


def compare(programgen: str, dataset: Path, flags: list[str], environment: dict[str, str]) -> bool:
    # Ours are built first: BuildKit's cache ignores file times, so a build after Harbor's could hide wrong ones.
    tasks = sorted(dataset.iterdir())
    results = {task.name: our_result(programgen, task, dataset.with_name("evidence") / task.name) for task in tasks}
    trials = {agent: harbor_trials(dataset, agent, flags, environment) for agent in AGENTS.values()}
    rows: list[tuple[str, str, bool, object, object]] = []
    for name, result in results.items():
        checks = {check["id"]: check for check in result["checks"]}
        for control, agent in AGENTS.items():
            if checks[control]["status"] == "unverified":
                give_up(f"{control} of {name} is unverified: {checks[control]['reason']}")
            ours, theirs = checks[control]["metrics"].get("rewards"), trials[agent][name][0]
            rows.append((name, agent, same(ours, theirs), ours, theirs))
        digest = trials["oracle"][name][1]
        rows.append((name, "digest", result["hashes"]["harbor"] == digest, result["hashes"]["harbor"], digest))
    for name, what, agrees, left, right in rows:
        verdict = f"same     {left}" if agrees else f"DIFFERS  programgen {left}, Harbor {right}"
        print(f"{name:20} {what:7} {verdict}")
    return all(agrees for _, _, agrees, _, _ in rows)


def copy_task(task: Path, copy: Path) -> None:
    """Copies a task, giving each file's time a fraction of a second that other tasks' files don't have.

    When Compose builds, BuildKit reuses any earlier file with the same name, size and time, even from another task.
    """
    shutil.copytree(task, copy, symlinks=True)
    for path in copy.rglob("*"):
        time = int(path.lstat().st_mtime) * 10**9 + random.randrange(4 * 10**8)
        os.utime(path, ns=(time, time), follow_symlinks=False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", type=Path, help="default: every task in fixtures/harbor")
    parser.add_argument("--programgen", default="programgen", help="the binary to compare")
    parser.add_argument("--auto-mounting", action="store_true", help="have Harbor mount its log folders")
    arguments = parser.parse_args()
    flags = ["--ek", "auto_mounting=true"] if arguments.auto_mounting else []
    for program in ("docker", "harbor", arguments.programgen):
        if not shutil.which(program):
            give_up(f"{program} is not installed")
    tasks = arguments.tasks or sorted(path.parent for path in REPOSITORY.glob("fixtures/harbor/*/task.toml"))
    if not arguments.tasks and subprocess.run([REPOSITORY / "fixtures/base-image"], check=False).returncode != 0:
        give_up("the fixtures have no base image")
    if len({task.resolve().name for task in tasks}) < len(tasks):
        give_up("two of the tasks have one name")
    with tempfile.TemporaryDirectory() as folder:
        dataset = Path(folder, "tasks")
        for task in tasks:
            copy_task(task, dataset / task.resolve().name)
        return 0 if compare(arguments.programgen, dataset, flags, harbor_environment(Path(folder))) else 1


if __name__ == "__main__":
    sys.exit(main())
