"""Writes /pinned/requirements.txt: all that the package in the current folder needs to be built and tested.

It runs online, in a container. Only names that the repository, the instruction or the user gives are looked up.
"""

from __future__ import annotations

import importlib.metadata
import importlib.util
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import declared
import install
import plugins
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

WISHES = json.loads(Path("/pinning/wishes.json").read_text(encoding="utf-8"))
PINNED = Path("/pinned")
BUILD_ENVIRONMENT = "/tmp/build"
RUNNER = ["pytest>=7", "coverage>=7", "setuptools>=64", "wheel"]
# These shuffle the tests, lint, dress the output or report to a service. Only `addopts` can bring one in.
UNWANTED = re.compile(
    r"codecov|coveralls|tox|pytest-(random.*|black|flake8|mypy|pep8|pycodestyle|pylint|ruff|sugar|pretty|runner)"
)
IMPORT_NAMES = {
    "attrs": "attr",
    "beautifulsoup4": "bs4",
    "msgpack-python": "msgpack",
    "opencv-python": "cv2",
    "pillow": "pil",
    "pycryptodome": "crypto",
    "scikit-learn": "sklearn",
}


def uv(*arguments: str, text: str = "") -> bool:
    command = ["/opt/pinning/bin/uv", "--no-config", *arguments]
    return subprocess.run(command, input=text, text=True, check=False).returncode == 0


def build() -> tuple[importlib.metadata.Distribution | None, list[str]]:
    """Builds the package. Returns its metadata, and what its build needed."""
    if not any(Path(name).is_file() for name in install.MANIFESTS):
        return None, []
    python = f"{BUILD_ENVIRONMENT}/bin/python"
    needs = install.pyproject().get("build-system", {}).get("requires", [])
    hook = "import install, sys; print(*getattr(install.load_backend(), 'get_requires_for_build_editable', list)(), "
    ask = [python, "-c", hook + "sep='\\n', file=open('/tmp/needs', 'w'))"]
    tools = ["setuptools>=64", "wheel", "tomli"]

    def add(packages: list[str]) -> bool:
        return uv("pip", "install", "--python", python, "-r", "-", text="\n".join(packages))

    def run(command: list[str]) -> bool:
        return subprocess.call(command, env={**os.environ, "PYTHONPATH": "/pinning"}) == 0

    if uv("venv", "--python", sys.executable, BUILD_ENVIRONMENT) and add(tools + needs) and run(ask):
        needs += [line for line in Path("/tmp/needs").read_text().splitlines() if line]
        command = "import install; install.install(install.build_wheel(), install.Path('/tmp/prefix'))"
        if add(tools + needs) and run([python, "-c", command]):
            site = install.site_folder(Path("/tmp/prefix"))
            return next(iter(importlib.metadata.distributions(path=[str(site)]))), needs
    return None, needs


def imported_names() -> set[str]:
    """The top-level names that the tests and the package import."""
    own = [
        file for root in (Path(), Path("src")) for name in WISHES["modules"] for file in root.glob(f"{name}/**/*.py")
    ]
    own += [root / f"{name}.py" for root in (Path(), Path("src")) for name in WISHES["modules"]]
    files = [file for file in [*own, *map(Path, WISHES["hidden"])] if file.suffix == ".py" and file.is_file()]
    # A pattern and no parser, so that doctests and files for another Python count too.
    pattern = re.compile(
        r"""(?m)(?:^\s*(?:>>> )?(?:import|from) +|importorskip\(["'])([\w., ]+?)(?= import |[^\w., ]|$)"""
    )
    lists = [found for file in files for found in pattern.findall(file.read_text("utf-8", "replace"))]
    return {re.split("[. ]", name.strip())[0].lower() for names in lists for name in names.split(",")}


def is_imported(package: str, imported: set[str]) -> bool:
    name = package.replace("-", "_")
    spellings = {
        name,
        re.sub("^(python_|py)", "", name),
        IMPORT_NAMES.get(package),
        package.replace("ruamel-yaml", "ruamel"),
    }
    return bool(spellings & imported)


def applies(requirement: Requirement, extra: str = "") -> bool:
    return not requirement.marker or requirement.marker.evaluate({"extra": extra})


def for_tests(groups: list[tuple[str, list[Requirement]]], listed: dict[str, str]) -> list[Requirement]:
    """The lists that are named for tests, and from other lists the plugins and what is imported."""
    imported = imported_names()
    wanted = declared.parsed(plugins.packages_for(WISHES["options"]))
    for group, requirements in [*groups, ("", declared.parsed(listed))]:
        is_for_tests = re.search(r"(^|[\W_])test(s|ing)?($|[\W_])|^tox$", group)
        for requirement in requirements:
            name = canonicalize_name(requirement.name)
            is_used = is_for_tests or name.startswith("pytest-") or is_imported(name, imported)
            if is_used and not UNWANTED.fullmatch(name):
                wanted.append(requirement)
    return wanted


def asked_for(groups: list[tuple[str, list[Requirement]]]) -> list[Requirement]:
    wanted = []
    for wish in WISHES["dependencies"]:
        if wish.startswith("-r "):
            wanted += declared.of_file(Path(wish[3:]))
        elif wish.startswith(".["):
            wanted += [one for name, group in groups if name in wish[2:-1].split(",") for one in group]
        else:
            wanted += declared.parsed([wish]) or sys.exit(f"{wish!r} is not a package's name with optional versions.")
    return wanted


def spelled(requirement: Requirement, with_versions: bool = True) -> str:
    extras = f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else ""
    return f"{requirement.name}{extras}{requirement.specifier if with_versions else ''}"


def resolve(packages: list[str], preferred: dict[str, str], target: str) -> bool:
    # uv keeps the versions that its output file already has, where it can.
    pins = PINNED / "requirements.txt"
    pins.write_text("".join(f"{name}=={version}\n" for name, version in preferred.items()))
    flags = ["--quiet", "--no-header", "--no-annotate", "--python", sys.executable, "--no-emit-package", target]
    return uv("pip", "compile", *flags, "--output-file", str(pins), "-", text="\n".join(packages))


def needs_compiler() -> bool:
    """Whether a pinned package has no wheel, and does not build with what the image has."""
    command = ["pip", "install", "--quiet", "--no-deps", "--python", sys.executable, "--target", "/tmp/pinned"]
    command += ["-r", str(PINNED / "requirements.txt")]
    return not uv(*command, "--dry-run", "--only-binary", ":all:") and not uv(*command)


def removal_of_pip() -> list[str]:
    pip = importlib.util.find_spec("pip")
    vendor = Path(pip.origin).parent / "_vendor" if pip and pip.origin else Path("/nowhere")
    if not any((vendor / name).is_dir() or (vendor / f"{name}.py").is_file() for name in WISHES["modules"]):
        return []
    bundled = Path(os.__file__).parent / "ensurepip"
    return ["# pip carries a copy of the package.", f"RUN rm -rf {vendor.parent} {vendor.parent}-*-info {bundled}"]


def main() -> None:
    os.environ.update(dict.fromkeys(install.VERSION_VARIABLES, WISHES["version"]))
    warnings = []
    built, build_needs = build()
    manifest = install.pyproject()
    if built:
        requires = declared.parsed(built.requires or [])
    else:
        requires = declared.parsed(manifest.get("project", {}).get("dependencies", []))
        requires += declared.of_file(Path("requirements.txt"))
        warnings.append("the source does not build as a package, so the tests will import it from its folder")
    needed = [one for one in requires + declared.parsed(build_needs) if applies(one)]
    extras = (built.metadata.get_all("Provides-Extra") if built else None) or []
    groups = [(name, [one for one in group if applies(one)]) for name, group in declared.groups(manifest)]
    groups += [(extra, [one for one in requires if applies(one, extra)]) for extra in extras]
    package = built.metadata["Name"] if built else WISHES["package"]
    target = canonicalize_name(package or next(iter(WISHES["modules"]), "package"))

    # A list may ask for the package itself with extras, as in `name[cli]`.
    listed = declared.of_instruction(WISHES["instruction"])
    optional = for_tests(groups, listed)
    own_extras = {extra for one in optional if canonicalize_name(one.name) == target for extra in one.extras}
    optional += [one for name, group in groups if name in own_extras for one in group]

    def others(requirements: list[Requirement], with_versions: bool = True) -> list[str]:
        return [spelled(one, with_versions) for one in requirements if canonicalize_name(one.name) != target]

    firm = RUNNER + others(needed + [one for one in asked_for(groups) if applies(one)])
    if not any(resolve(firm + others(optional, versions), listed, target) for versions in (True, False)):
        warnings.append("the packages that the repository lists for its tests don't resolve, so they are left out")
        if not resolve(firm, listed, target):
            sys.exit("The package's dependencies can't be resolved; uv's reason is above.")
    facts = {
        "package": package,
        "needs_compiler": needs_compiler(),
        "instructions": removal_of_pip(),
        "warnings": warnings,
    }
    (PINNED / "facts.json").write_text(json.dumps(facts))


if __name__ == "__main__":
    main()
