"""Quality over 100 real Harbor tasks, with evidence, against `harbor lint`. BENCH_TASKS names a folder of such tasks."""

import os
import shutil
import tempfile
from pathlib import Path

from dataset import copy_evenly, real_tasks
from measure import Row, Unavailable, faster, medians, timed


def run(programgen: Path, scratch: Path, quick: bool) -> list[Row]:
    wanted = 5 if quick else 100
    found = real_tasks()
    if len(found) < wanted or shutil.which("harbor") is None:
        raise Unavailable(f"it needs `harbor` on the PATH, and {wanted} Harbor tasks under the folder BENCH_TASKS")
    tasks = scratch / "tasks"
    copy_evenly(found, wanted, tasks)

    def ours() -> float:
        evidence = f"{tempfile.mkdtemp(dir=scratch)}/evidence"
        return timed([programgen, "verify", tasks, "--level", "quality", "--evidence", evidence], statuses=(0, 1, 3))

    def theirs() -> float:
        env = os.environ | {"HARBOR_TELEMETRY": "off", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        return timed(["harbor", "lint", tasks], statuses=(0, 1), env=env)

    name = f"quality over {wanted} real tasks, seconds, against `harbor lint`"
    own, other = medians(1 if quick else 5, ours, theirs)
    return [faster(name, own, other, times=5)]
