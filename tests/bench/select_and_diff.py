"""Whether `select` and `diff` grow linearly, in bounded memory."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from dataset import generate, size
from measure import Row, Usage, at_most, medians, timed, usage


def run(programgen: Path, scratch: Path, quick: bool) -> list[Row]:
    few = size(quick)
    generate(scratch / "tasks", few)
    datasets = {"large": scratch / "tasks", "small": scratch / "tasks/0"}
    for name, tasks in datasets.items():
        timed([programgen, "verify", tasks, "--level", "quality", "--evidence", scratch / name])
        shutil.copytree(scratch / name, scratch / f"{name}-again")

    def select(name: str) -> Usage:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            return usage([programgen, "select", scratch / name, "--task", datasets[name], "--out", f"{folder}/out"])

    def diff(name: str) -> Usage:
        return usage([programgen, "diff", scratch / name, scratch / f"{name}-again"])

    def growth(command: Callable[[str], Usage]) -> list[Row]:
        peaks = []

        def seconds(name: str) -> float:
            used = command(name)
            peaks.append(used.peak_mb)
            return used.seconds

        large, small = medians(1, lambda: seconds("large"), lambda: seconds("small"))
        return [
            at_most(f"{command.__name__} of {few * 10:,} tasks, seconds, against {few:,}", large, small, times=12),
            at_most("the same, peak MB, against 200", max(peaks), 200.0),
        ]

    return growth(select) + growth(diff)
