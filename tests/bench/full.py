"""Full verification of a small task, against the three controls under Harbor and under a plain script."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import REPOSITORY, Row, Unavailable, at_most, faster, medians, timed

sys.path.append(str(REPOSITORY / "tests/compare"))
from harbor import harbor_environment

TASK = REPOSITORY / "fixtures/harbor/sound"

# This script does the least that gives the three rewards. It sets no limits, keeps no evidence and indexes no image.
SCRIPT = """
image=$(docker build --quiet "$0/environment")
for solve in "bash /solution/solve.sh" "bash /solution/solve.sh" true; do
  docker run --rm --network none --volume "$0/tests:/tests:ro" --volume "$0/solution:/solution:ro" "$image" \
    bash -c "mkdir -p /logs/verifier; $solve; bash /tests/test.sh; cat /logs/verifier/reward.*"
done
"""

GRADER = """
docker run --rm --network none --volume "$0/tests:/tests:ro" "$1" \
  bash -c "mkdir -p /logs/verifier; bash /tests/test.sh; cat /logs/verifier/reward.*"
"""


def run(programgen: Path, scratch: Path, quick: bool) -> list[Row]:
    if shutil.which("harbor") is None:
        raise Unavailable("it needs `harbor` and Docker Compose 2 on the PATH")
    timed([REPOSITORY / "fixtures/base-image"])
    environment = harbor_environment(scratch)

    image = subprocess.check_output(["docker", "build", "--quiet", TASK / "environment"], text=True).strip()
    trials: dict[tuple[str, ...], int] = {}

    def ours(*flags: str) -> float:
        evidence = Path(tempfile.mkdtemp(dir=scratch), "evidence")
        seconds = timed([programgen, "verify", TASK, "--evidence", evidence, *flags])
        trials[flags] = sum("same_as" not in json.loads(path.read_text()) for path in evidence.rglob("trial.json"))
        return seconds

    def trial(agent: str) -> float:
        jobs = tempfile.mkdtemp(dir=scratch)
        return timed(["harbor", "run", "--path", TASK, "--agent", agent, "--jobs-dir", jobs, "--yes"], env=environment)

    def theirs() -> float:
        started = time.perf_counter()
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(trial, ("oracle", "oracle", "nop")))
        return time.perf_counter() - started

    default, brief, script, grader = medians(
        1 if quick else 5,
        ours,
        lambda: ours("--quick"),
        lambda: timed(["bash", "-ec", SCRIPT, TASK]),
        lambda: timed(["bash", "-ec", GRADER, TASK, image]),
    )
    added = trials[()] - trials["--quick",]
    [harbor] = medians(1 if quick else 2, theirs)
    return [
        faster("default verification of a small task, seconds, against Harbor's three runs", default, harbor, 1.5),
        at_most(f"each of its {added} added trials, against a bare docker run", (default - brief) / added, grader, 1.2),
        faster("the same task with --quick, against Harbor's three runs", brief, harbor, times=6),
        at_most("the same, against a script with the docker CLI", brief, script),
    ]
