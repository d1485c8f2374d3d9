"""The sandboxed lint on real Python tests: against the same code built natively, and against CPython's `ast`."""

import ast
import json
import subprocess
import sys
import tarfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import REPOSITORY, Row, at_most, faster, medians, run_checks

# Each package becomes a branch. Together they have more than 10 MB of tests.
PACKAGES = ("click==8.3.0", "pytest==8.4.2", "django==5.2.7")
CHECK = "assertion-lint"
MIN_BYTES = 10_000_000
MAX_OVER_NATIVE = 2.2
MIN_OVER_CPYTHON = 5


def test_names(body: list[ast.stmt]) -> Iterator[str]:
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from (f"{node.name}.{name}" for name in test_names(node.body))
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test"):
            yield node.name


def unpack_tests(package: str, downloads: Path, branch: Path) -> list[str]:
    """Keeps the files that define tests, so that both sides must parse every one. Returns the tests' IDs."""
    name, version = package.split("==")
    archive = downloads / f"{name}-{version}.tar.gz"
    if not archive.exists():
        download = ["download", "--quiet", "--no-deps", "--no-binary", name, "--dest", str(downloads), package]
        subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    ids: list[str] = []
    with tarfile.open(archive) as members:
        for member in members:
            path = Path(*Path(member.name).parts[1:])
            if path.suffix != ".py" or path.parts[0] not in ("tests", "testing") or ".." in path.parts:
                continue
            content = members.extractfile(member)
            source = content.read() if content else b""
            try:
                names = list(test_names(ast.parse(source).body))
            except SyntaxError:
                continue
            if names:
                (branch / path).parent.mkdir(parents=True, exist_ok=True)
                (branch / path).write_bytes(source)
                ids += [".".join([*path.with_suffix("").parts, test]) for test in names]
    return ids


def write_task(scratch: Path, packages: tuple[str, ...]) -> tuple[Path, Path]:
    """Writes an official folder that has its own archives, and the same branches unpacked."""
    task, unpacked = scratch / "task", scratch / "unpacked"
    (task / "tests").mkdir(parents=True)
    branches = {}
    for package in packages:
        name = package.split("==")[0]
        branches[name] = {"tests": unpack_tests(package, scratch / "downloads", unpacked / name)}
        # The archives are not compressed, since neither baseline has to decompress anything.
        with tarfile.open(task / f"tests/{name}.tar.gz", "w:gz", compresslevel=0) as archive:
            archive.add(unpacked / name, ".")
    (task / "tests.json").write_text(json.dumps({"branches": branches}))
    (task / "task.yaml").write_text("language: c\n")
    return task, unpacked


def run(programgen: Path, scratch: Path, quick: bool) -> list[Row]:
    task, unpacked = write_task(scratch, PACKAGES[:1] if quick else PACKAGES)
    sources = [path.read_bytes() for path in unpacked.rglob("*.py")]
    size = sum(map(len, sources))
    if not quick and size < MIN_BYTES:
        raise RuntimeError(f"the corpus has only {size} bytes")

    def lint_natively() -> Any:
        example = ["cargo", "run", "--quiet", "--profile", "dev" if quick else "fast", "--package", "programgen-lint"]
        example += ["--example", "native", "--", str((task / "tests.json").resolve()), str(unpacked.resolve())]
        return json.loads(subprocess.check_output(example, cwd=REPOSITORY / "guests"))

    metrics = run_checks(programgen, task, [CHECK], "--level", "quality")[1][CHECK]["metrics"]
    if metrics != (expected := lint_natively()["metrics"]) or metrics["linted"] != metrics["active"]:
        raise RuntimeError(f"the builds disagree, or left tests out: {metrics} and {expected}")

    def sandboxed() -> float:
        # The lint doesn't run at level layout, so that run measures the fixed costs: starting, hashing and sealing.
        whole, rest = (run_checks(programgen, task, [CHECK], "--level", level)[0] for level in ("quality", "layout"))
        return whole.seconds - rest.seconds

    def parse_and_walk() -> float:
        started = time.perf_counter()
        for source in sources:
            for _ in ast.walk(ast.parse(source)):
                pass
        return time.perf_counter() - started

    ours, native, cpython = medians(1 if quick else 9, sandboxed, lambda: lint_natively()["seconds"], parse_and_walk)
    name = f"lint of {size / 1e6:.1f} MB with {metrics['linted']:,} tests, seconds, against a native build"
    return [
        at_most(name, ours, native, times=MAX_OVER_NATIVE),
        faster("the same, against CPython's `ast.parse` and `ast.walk`", ours, cpython, times=MIN_OVER_CPYTHON),
    ]
