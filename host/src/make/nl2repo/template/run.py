"""Runs the hidden tests with pytest and writes one report to descriptor 3.

usage: run.py test|enumerate|coverage

pytest, its plugins and its configuration are loaded before the workspace becomes importable.
"""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORKSPACE = Path("/workspace")
IMPORT_ROOTS = [WORKSPACE, WORKSPACE / "src"]
ANSWER = 3


def remove_shadows(modules: list[str], tests: list[str]) -> None:
    """Deletes the submission's modules that would replace an installed one, such as its own unittest.py."""
    beside_tests = [folder for test in tests for folder in (WORKSPACE / test).parents if WORKSPACE in folder.parents]
    roots = IMPORT_ROOTS + [folder for folder in beside_tests if not (folder / "__init__.py").exists()]
    for entry in {entry for root in roots if root.is_dir() for entry in root.iterdir()}:
        name = entry.name.split(".")[0]
        importable = entry.suffix in (".py", ".pyc", ".so") or any(entry.glob("__init__.*"))
        if not importable or name in modules or not name.isidentifier() or entry.lstat().st_uid == 0:
            continue
        if name != "__main__" and importlib.util.find_spec(name) is not None:
            print(f"Ignoring {entry}: it would shadow an installed module.")
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()


class ImportWorkspace:
    """A pytest plugin. Its hook runs after installed plugins have loaded, and before any conftest.py."""

    def pytest_load_initial_conftests(self) -> None:
        roots = [str(root) for root in IMPORT_ROOTS if root.is_dir()]
        sys.path[:0] = roots
        os.environ["PYTHONPATH"] = os.pathsep.join([*roots, *filter(None, [os.environ.get("PYTHONPATH")])])


def run_pytest(arguments: list[str]) -> None:
    pytest = importlib.import_module("pytest")
    pytest.hookimpl(tryfirst=True)(ImportWorkspace.pytest_load_initial_conftests)
    pytest.main(arguments, plugins=[ImportWorkspace()])


def main(mode: str) -> None:
    os.set_inheritable(ANSWER, False)
    sys.path.remove(str(HERE))
    sys.dont_write_bytecode = True
    settings = json.loads((HERE / "settings.json").read_text(encoding="utf-8-sig"))
    remove_shadows(settings["modules"], settings["tests"])
    os.chdir(WORKSPACE)
    arguments = [
        *("-c", str(HERE / settings["config_file"]), "--rootdir", str(WORKSPACE), "--confcutdir", str(WORKSPACE)),
        *("-o", "addopts=", "-p", "no:cacheprovider", "--continue-on-collection-errors", "-q"),
        *settings["arguments"],
        *settings["tests"],
    ]
    report = Path(tempfile.mkdtemp()) / "report"
    if mode == "enumerate":
        os.dup2(ANSWER, sys.stdout.fileno())
        run_pytest(["--collect-only", *arguments])
    elif mode == "coverage":
        coverage = importlib.import_module("coverage").Coverage(None, config_file=False, source=[str(WORKSPACE)])
        coverage.start()
        run_pytest(arguments)
        coverage.stop()
        coverage.json_report(outfile=str(report), ignore_errors=True)
    else:
        run_pytest([f"--junitxml={report}", "--tb=short", *arguments])
    if report.exists():
        with open(ANSWER, "wb") as answer:
            answer.write(report.read_bytes())
    sys.stdout.flush()
    # The submission's exit handlers and threads get no turn.
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
