"""Layout of a task with 2 GB in many files, against `openssl dgst -sha256` on the same files."""

import os
import tempfile
import time
from pathlib import Path

from dataset import copy_small_task
from measure import Row, at_most, faster, medians, timed, usage

FILE_BYTES = 500_000


def run(programgen: Path, scratch: Path, quick: bool) -> list[Row]:
    task = copy_small_task(scratch / "task")
    files = [task / f"environment/data/{number % 40}/{number}" for number in range(40 if quick else 4000)]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(os.urandom(FILE_BYTES))
    os.sync()
    # Files written in the last two seconds are hashed again at the end of a run.
    time.sleep(2)
    peaks = []

    def ours() -> float:
        evidence = f"{tempfile.mkdtemp(dir=scratch)}/evidence"
        used = usage([programgen, "verify", task, "--level", "layout", "--evidence", evidence])
        peaks.append(used.peak_mb)
        return used.seconds

    own, other = medians(1 if quick else 5, ours, lambda: timed(["openssl", "dgst", "-sha256", *files]))
    name = f"hashing {len(files) * FILE_BYTES / 1e9:g} GB in {len(files):,} files, seconds, against `openssl dgst`"
    return [faster(name, own, other, times=1.5), at_most("the same, peak MB, against 200", max(peaks[1:]), 200.0)]
