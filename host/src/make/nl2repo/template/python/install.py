"""Builds the package in the current folder with its own build backend, and installs it into $PREFIX.

It needs no installer, since pip carries copies of packages that a task may ask for and so may be absent.
The install is editable, so that the tests and their coverage see the files in the workspace.
"""

from __future__ import annotations

import configparser
import importlib
import json
import os
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path
from typing import Any

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
# A submission has no git history, from which these backends would take its version.
VERSION_VARIABLES = (
    "PBR_VERSION",
    "PDM_BUILD_SCM_VERSION",
    "POETRY_DYNAMIC_VERSIONING_BYPASS",
    "SETUPTOOLS_SCM_PRETEND_VERSION",
)
SCRIPT = """#!{python}
import site, sys
site.addsitedir({site!r})
import {module}
sys.exit(sys.modules[{module!r}].{function}())
"""


def site_folder(prefix: Path) -> Path:
    return Path(sysconfig.get_path("purelib", "posix_user", {"userbase": str(prefix)}))


def pyproject() -> dict[str, Any]:
    file = Path("pyproject.toml")
    if not file.is_file():
        return {}
    # pytest brings tomli to a Python that has no tomllib.
    toml = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")
    return dict(toml.loads(file.read_text(encoding="utf-8-sig")))


def load_backend() -> Any:
    system = pyproject().get("build-system", {})
    module, _, attribute = system.get("build-backend", "setuptools.build_meta:__legacy__").partition(":")
    sys.path[:0] = [str(Path(folder).resolve()) for folder in system.get("backend-path", [])]
    try:
        backend = importlib.import_module(module)
    except ModuleNotFoundError as error:
        sys.exit(f"The package is not installed, because the image lacks its build backend: {error}.")
    return getattr(backend, attribute) if attribute else backend


def build_wheel() -> Path:
    backend = load_backend()
    folder = tempfile.mkdtemp()
    return Path(folder, getattr(backend, "build_editable", backend.build_wheel)(folder))


def write_script(path: Path, text: bytes) -> None:
    path.write_bytes(text)
    path.chmod(0o755)


def install(wheel: Path, prefix: Path) -> None:
    site, commands = site_folder(prefix), prefix / "bin"
    commands.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    for script in site.glob("*.data/scripts/*"):
        write_script(
            commands / script.name, script.read_bytes().replace(b"#!python", f"#!{sys.executable}".encode(), 1)
        )
    entry_points = configparser.ConfigParser(delimiters=["="], interpolation=None)
    entry_points.optionxform = str  # type: ignore[assignment]
    entry_points.read(site.glob("*.dist-info/entry_points.txt"), encoding="utf-8")
    for group in {"console_scripts", "gui_scripts"} & set(entry_points.sections()):
        for name, target in entry_points[group].items():
            module, _, function = (part.strip() for part in target.split("[")[0].partition(":"))
            text = SCRIPT.format(python=sys.executable, site=str(site), module=module, function=function)
            write_script(commands / name, text.encode())
    print(f"Installed {wheel.name}.")


def main() -> None:
    if not any(Path(name).is_file() for name in MANIFESTS):
        print(f"The package is not installed, because it has none of {', '.join(MANIFESTS)}.")
        return
    here = Path(__file__).resolve().parent
    sys.path.remove(str(here))
    version = json.loads((here / "settings.json").read_text(encoding="utf-8-sig"))["version"]
    os.environ.update(dict.fromkeys(VERSION_VARIABLES, version))
    install(build_wheel(), Path(os.environ["PREFIX"]))


if __name__ == "__main__":
    main()
