"""Whether quality over 10,000 tasks takes ten times as long as over 1,000, in bounded memory."""

import os
import tempfile
from pathlib import Path

from dataset import copy_small_task
from measure import Row, at_most, medians, usage


def run(programgen: Path, scratch: Path, quick: bool) -> list[Row]:
    few = 10 if quick else 1000
    for number in range(few * 10):
        task = copy_small_task(scratch / f"tasks/{number // few}/{number}")
        with (task / "instruction.md").open("a") as instruction:
            instruction.write(f"\nThis is variant {number}.\n")
    os.sync()
    peaks = []

    def verify(tasks: str) -> float:
        evidence = f"{tempfile.mkdtemp(dir=scratch)}/evidence"
        used = usage([programgen, "verify", scratch / tasks, "--level", "quality", "--evidence", evidence])
        peaks.append(used.peak_mb)
        return used.seconds

    large, small = medians(1 if quick else 3, lambda: verify("tasks"), lambda: verify("tasks/0"))
    return [
        at_most(f"quality over {few * 10:,} tasks, seconds, against {few:,}", large, small, times=11),
        at_most("the same, peak MB, against 500", max(peaks), 500.0),
    ]
