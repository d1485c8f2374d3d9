"""The pytest plugins that options in `addopts` come from."""

from __future__ import annotations

# Each plugin's package, and how its options start.
OPTIONS = {
    "pytest-asyncio": ("--asyncio-mode",),
    "pytest-benchmark": ("--benchmark-",),
    "pytest-black": ("--black",),
    "pytest-cov": ("--cov", "--no-cov"),
    "pytest-doctestplus": ("--doctest-plus", "--doctest-rst"),
    "pytest-flake8": ("--flake8",),
    "pytest-html": ("--html",),
    "pytest-mypy": ("--mypy",),
    "pytest-pycodestyle": ("--pycodestyle",),
    "pytest-rerunfailures": ("--reruns",),
    "pytest-socket": ("--disable-socket", "--allow-hosts", "--allow-unix-socket"),
    "pytest-timeout": ("--timeout",),
    "pytest-xdist": ("-n", "--numprocesses", "--dist"),
}

COVERAGE_OPTIONS = (
    "--cov --cov-append --cov-branch --cov-config --cov-context --cov-fail-under --cov-report --no-cov --no-cov-on-fail"
)
# These change no test's outcome. Each has its module, and the options to accept without it.
DISPENSABLE = {"pytest-cov": ("pytest_cov", COVERAGE_OPTIONS), "pytest-xdist": ("xdist", "-n --numprocesses --dist")}

# The modules of plugins that would disturb the measuring, each with the option that stops it.
SWITCHES_OFF = {"pytest_benchmark": "--benchmark-disable", "pytest_cov": "--no-cov", "xdist": "-n0"}


def packages_for(options: list[str]) -> list[str]:
    return [package for package, starts in OPTIONS.items() if any(option.startswith(starts) for option in options)]
