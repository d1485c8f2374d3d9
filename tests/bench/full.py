"""Full verification of a small task, against the same three trials under Harbor and under a plain script."""

import shutil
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


def run(programgen: Path, scratch: Path, quick: bool) -> list[Row]:
    if shutil.which("harbor") is None:
        raise Unavailable("it needs `harbor` and Docker Compose 2 on the PATH")
    timed([REPOSITORY / "fixtures/base-image"])
    environment = harbor_environment(scratch)

    def ours() -> float:
        return timed([programgen, "verify", TASK, "--evidence", f"{tempfile.mkdtemp(dir=scratch)}/evidence"])

    def trial(agent: str) -> float:
        jobs = tempfile.mkdtemp(dir=scratch)
        return timed(["harbor", "run", "--path", TASK, "--agent", agent, "--jobs-dir", jobs, "--yes"], env=environment)

    def theirs() -> float:
        started = time.perf_counter()
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(trial, ("oracle", "oracle", "nop")))
        return time.perf_counter() - started

    full, script = medians(1 if quick else 5, ours, lambda: timed(["bash", "-ec", SCRIPT, TASK]))
    [harbor] = medians(1 if quick else 2, theirs)
    return [
        faster("full verification of a small task, seconds, against Harbor's three runs", full, harbor, times=6),
        at_most("the same, against a script with the docker CLI", full, script),
    ]
