"""Runs the hidden tests with pytest and writes one report to descriptor 3.

usage: run.py test|enumerate|coverage

pytest, its plugins and its configuration are loaded before the submission becomes importable.
"""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import shutil
import site
import sys
import tempfile
import traceback
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import install
import plugins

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


class Grader:
    """A pytest plugin that brings in the submission, and notes why pytest could not start."""

    def __init__(self, is_plugin: bool) -> None:
        self.is_plugin = is_plugin
        self.refusal = ""
        self.missing: list[str] = []
        self.seen: Counter[str] = Counter()

    def pytest_load_initial_conftests(self, early_config: Any, parser: Any, args: list[str]) -> None:
        """Runs after installed plugins have loaded, and before any conftest.py."""
        self.missing = accept_missing_plugins(parser, args)
        # pytest takes `pythonpath` from the folder of its configuration, which is the grader's.
        listed = [WORKSPACE / os.path.relpath(path, HERE / "config") for path in python_path(early_config)]
        roots = [str(root) for root in listed + IMPORT_ROOTS if root.is_dir()]
        prefix = Path(os.environ["PREFIX"])
        sys.path[:0] = roots
        site.addsitedir(str(install.site_folder(prefix)))
        inherited = filter(None, [os.environ.get("PYTHONPATH")])
        os.environ["PYTHONPATH"] = os.pathsep.join([*roots, *inherited, str(install.site_folder(prefix))])
        os.environ["PYTHONUSERBASE"] = str(prefix)
        os.environ["PATH"] = os.pathsep.join([str(prefix / "bin"), os.environ["PATH"]])
        if self.is_plugin:
            early_config.pluginmanager.load_setuptools_entrypoints("pytest11")

    def pytest_itemcollected(self, item: Any) -> None:
        """Numbers a test that repeats an ID, as a collector of the repository's own may do."""
        self.seen[item.nodeid] += 1
        if self.seen[item.nodeid] > 1:
            item._nodeid += f" #{self.seen[item.nodeid]}"

    def pytest_cmdline_parse(self) -> Generator[None, Any, None]:
        outcome = yield
        if outcome.excinfo:
            self.refusal = explain(outcome.excinfo[1])

    pytest_collection = pytest_cmdline_parse


def python_path(config: Any) -> list[Any]:
    try:
        return list(config.getini("pythonpath"))
    except ValueError:  # pytest 6 has no such setting.
        return []


def accept_missing_plugins(parser: Any, arguments: list[str]) -> list[str]:
    """Accepts the options of dispensable plugins that the image lacks, and returns those plugins."""
    missing = []
    for package in plugins.packages_for(arguments):
        module, options = plugins.DISPENSABLE.get(package, ("", ""))
        if module and not importlib.util.find_spec(module):
            missing.append(package)
            for option in options.split():
                parser.getgroup(package)._addoption(option, action="append", nargs="?", dest=f"ignored{option}")
    return missing


def explain(error: BaseException) -> str:
    cause = error.__cause__ or error
    lines = [line for line in str(cause).splitlines() if line.strip()] or [""]
    unknown = next((line.partition("unrecognized arguments:")[2] for line in lines if "unrecognized" in line), "")
    if not unknown:
        return f"{type(cause).__name__}: {lines[0]}"
    packages = " and ".join(plugins.packages_for(unknown.split())) or "the plugin that adds them"
    return f"pytest does not know the options{unknown}; add {packages} to the image"


def report_refusal(report: Path, refusal: str) -> None:
    suite = ElementTree.Element("testsuite")
    case = ElementTree.SubElement(suite, "testcase", classname="", name="pytest")
    ElementTree.SubElement(case, "error", message="collection failure").text = refusal
    ElementTree.ElementTree(suite).write(report, encoding="utf-8")


def run_pytest(arguments: list[str], grader: Grader) -> None:
    pytest = importlib.import_module("pytest")
    pytest.hookimpl(tryfirst=True)(Grader.pytest_load_initial_conftests)
    pytest.hookimpl(hookwrapper=True, trylast=True)(Grader.pytest_cmdline_parse)
    try:
        pytest.main(arguments, plugins=[grader])
    except Exception as error:  # noqa: BLE001
        traceback.print_exc()
        grader.refusal = explain(error)
    for package in grader.missing:
        print(f"pytest's options need {package}, which the image lacks. They are ignored.", file=sys.stderr)


def main(mode: str) -> None:
    os.set_inheritable(ANSWER, False)
    sys.path.remove(str(HERE))
    # The submission may have modules with these names.
    del sys.modules["install"], sys.modules["plugins"]
    # multiprocessing would run this file again in each process that a test spawns.
    del sys.modules["__main__"].__file__
    sys.dont_write_bytecode = True
    settings = json.loads((HERE / "settings.json").read_text(encoding="utf-8-sig"))
    remove_shadows(settings["modules"], settings["tests"])
    os.chdir(WORKSPACE)
    grader = Grader(settings["is_pytest_plugin"])
    # These come after the repository's `addopts`, and so win over them.
    arguments = [
        *("-c", str(HERE / settings["config_file"]), "--rootdir", str(WORKSPACE), "--confcutdir", str(WORKSPACE)),
        *("-o", f"cache_dir={tempfile.mkdtemp()}", "--continue-on-collection-errors", "--maxfail=0"),
        *("--verbosity=-1", "--color=no"),
        *(option for module, option in plugins.SWITCHES_OFF.items() if importlib.util.find_spec(module)),
        *settings["arguments"],
        *settings["tests"],
    ]
    report = Path(tempfile.mkdtemp()) / "report"
    if mode == "enumerate":
        os.dup2(ANSWER, sys.stdout.fileno())
        run_pytest(["--collect-only", *arguments], grader)
    elif mode == "coverage":
        coverage = importlib.import_module("coverage").Coverage(None, config_file=False, source=[str(WORKSPACE)])
        coverage.start()
        run_pytest(arguments, grader)
        coverage.stop()
        coverage.json_report(outfile=str(report), ignore_errors=True)
    else:
        run_pytest([f"--junitxml={report}", "--tb=short", *arguments], grader)
        if grader.refusal:
            report_refusal(report, grader.refusal)
    if report.exists():
        with open(ANSWER, "wb") as answer:
            answer.write(report.read_bytes())
    sys.stdout.flush()
    # The submission's exit handlers and threads get no turn.
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
