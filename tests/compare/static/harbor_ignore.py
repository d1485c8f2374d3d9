"""Compares the files that programgen and Harbor leave out, on tasks with seeded `.harborignore` and `.gitignore` files.

Run it with the Python that has Harbor installed:

    python tests/compare/static/harbor_ignore.py PROGRAMGEN [TASKS]

Harbor's digest covers the files that are left, so equal digests show equal files. The exit status is 1 if one differs.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

from harbor.publisher.packager import Packager

FILES = ["b", "ab", "é", "a.b", "{a,b}", "[a", "a ", "!", "-", "a/a", "a/b/a", "a/b/b.b", "c/a/b", "c/c/c"]
PIECES = [
    *"aabbc.?*/",
    "/",
    "*",
    "**",
    "**/",
    "/**",
    "{a,b}",
    "[ab]",
    "[!a]",
    "[^b]",
    "[]-b]",
    "[a-]",
    "[a",
    "\\ ",
    " ",
]
RARE_PIECES = ["\\", "\\!", "[b-a]", "#", "\r", "\t", "[[:alpha:]]", "\ufeff"]


def rules(chance: random.Random) -> str:
    def line() -> str:
        pieces = chance.choices(PIECES * 6 + RARE_PIECES, k=chance.choice([1, 1, 2, 2, 3, 4]))
        return chance.choice(["", "", "!"]) + "".join(pieces)

    return "\n".join(line() for _ in range(chance.randint(1, 5)))


def write_task(task: Path, chance: random.Random) -> dict[str, str]:
    """Returns the rules that it has."""
    places = chance.choice([["tests/.harborignore"], ["tests/.harborignore", "tests/a/.harborignore"], [".gitignore"]])
    ignore_files = {place: rules(chance) for place in places}
    for path, text in ({f"tests/{name}": "" for name in FILES} | {"task.toml": ""} | ignore_files).items():
        (task / path).parent.mkdir(parents=True, exist_ok=True)
        (task / path).write_bytes(text.encode())
    return ignore_files


def harbors_digest(task: Path) -> str | None:
    try:
        return f"sha256:{Packager.compute_content_hash(task)[0]}"
    except (ValueError, re.error):
        return None


def main(programgen: str, count: int) -> int:
    warnings.simplefilter("ignore")
    chance = random.Random(1)
    disagreements = 0
    with tempfile.TemporaryDirectory() as scratch:
        dataset, evidence = Path(scratch, "tasks"), Path(scratch, "evidence")
        tasks = {f"t{number}": write_task(dataset / f"t{number}", chance) for number in range(count)}
        command = [programgen, "verify", str(dataset), "--level=layout", f"--evidence={evidence}"]
        subprocess.run(command, capture_output=True, check=False)
        results = {path.parent.name: json.loads(path.read_text()) for path in evidence.rglob("result.json")}
        for name, ignore_files in tasks.items():
            if results[name]["hashes"].get("harbor") != harbors_digest(dataset / name):
                disagreements += 1
                print(f"the digests differ with {ignore_files}")
    print(f"{count} tasks, {disagreements} disagreements")
    return 1 if disagreements else 0


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 300))
