"""Datasets of any size, real and generated."""

import os
import random
import shutil
from pathlib import Path

from measure import REPOSITORY

# Enough words to fill each part of a fingerprint, which is the most that a task can cost in memory.
WORDS = {"instruction.md": 400, "tests/test_slug.py": 200, "solution/solve.sh": 100}
COPY_EVERY = 50


def size(quick: bool) -> int:
    """The number of tasks in the smaller dataset."""
    return 10 if quick else int(os.environ.get("BENCH_SIZE", "3500"))


def real_tasks() -> list[Path]:
    """The Harbor tasks under the folder BENCH_TASKS."""
    folder = os.environ.get("BENCH_TASKS")
    configs = sorted(Path(folder).rglob("task.toml")) if folder else []
    return [config.parent for config in configs if (config.parent / "tests").is_dir()]


def copy_evenly(tasks: list[Path], wanted: int, folder: Path) -> None:
    for number in range(wanted):
        shutil.copytree(tasks[number * len(tasks) // wanted], folder / f"task-{number}", symlinks=True)
    os.sync()


def copy_small_task(to: Path) -> Path:
    # `fixtures/demo` leaves evidence in the task, and thousands of copies of that would fill the disk.
    evidence = shutil.ignore_patterns(".programgen-verification")
    return shutil.copytree(REPOSITORY / "fixtures/harbor/sound", to, ignore=evidence)


def generate(folder: Path, few: int) -> None:
    """Writes ten folders of `few` sound tasks. All share a template, and every fiftieth is an edited copy."""
    vocabulary = [f"w{number}" for number in range(20_000)]
    for number in range(few * 10):
        task = copy_small_task(folder / str(number // few) / str(number))
        is_copy = number % COPY_EVERY == 1
        chance = random.Random(number - is_copy)
        for name, length in WORDS.items():
            words = chance.choices(vocabulary, k=length)
            if is_copy:
                words[::25] = ["edited"] * len(words[::25])
            with (task / name).open("a") as file:
                file.write(f"\n# {' '.join(words)}\n")
    os.sync()
