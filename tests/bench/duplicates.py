"""Whether `duplicates` takes no longer than level quality on real tasks, and grows linearly on generated ones."""

import tempfile
from pathlib import Path

from dataset import copy_evenly, generate, real_tasks, size
from measure import Row, Unavailable, at_most, medians, timed, usage


def run(programgen: Path, scratch: Path, quick: bool) -> list[Row]:
    few = size(quick)
    found = real_tasks()
    if len(found) < few:
        raise Unavailable(f"it needs {few} Harbor tasks under the folder BENCH_TASKS, or a smaller BENCH_SIZE")
    copy_evenly(found, few, scratch / "real")
    generate(scratch / "generated", few)
    peaks = []

    def duplicates(tasks: str, *statuses: int) -> float:
        used = usage([programgen, "duplicates", scratch / tasks], statuses=statuses)
        peaks.append(used.peak_mb)
        return used.seconds

    def quality() -> float:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            flags = ["--level", "quality", "--evidence", f"{folder}/evidence"]
            return timed([programgen, "verify", scratch / "real", *flags], statuses=(0, 1, 3))

    rounds = 1 if quick else 3
    own, other = medians(rounds, lambda: duplicates("real", 0, 1), quality)
    large, small = medians(rounds, lambda: duplicates("generated", 1), lambda: duplicates("generated/0", 1))
    return [
        at_most(f"duplicates of {few:,} real tasks, seconds, against level quality", own, other),
        at_most(f"duplicates of {few * 10:,} tasks, seconds, against {few:,}", large, small, times=12),
        at_most("the same, peak MB, against 200", max(peaks), 200.0),
    ]
