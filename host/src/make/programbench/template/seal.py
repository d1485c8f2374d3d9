"""`seal.py PROGRAM`: closes the image's own builds of the reference and its libraries, which a query could ask to read."""

from __future__ import annotations

import filecmp
import os
import re
import stat
import sys
from pathlib import Path

REFERENCE = Path("/opt/oracle/reference")
SKIPPED = {Path("/proc"), Path("/sys"), Path("/dev"), REFERENCE}
NATIVE = (b"\x7fELF", b"!<arch>")
PACKAGE = re.compile(r"\.(apk|conda|crate|deb|rpm|tar|tar\.\w+|tgz|whl)$")


def stem(name: str) -> str:
    """What all builds of a library share: `libjq` for `libjq.so.1`, `libjq-1.5.so` and `libjq.a`."""
    return re.split(r"\.|-\d", name)[0]


def is_package_of(name: str, stems: set[str]) -> bool:
    """Such as `libjq1_1.6_amd64.deb` in apt's cache, or `jq-1.6.tar.gz`."""
    return bool(PACKAGE.search(name)) and any(re.search(rf"(?<![a-z]){re.escape(it)}(?![a-z])", name) for it in stems)


def is_native(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith(NATIVE)


def main() -> None:
    libraries = list(REFERENCE.glob("private-libraries/*"))
    originals = [(path, path.stat().st_size) for path in (REFERENCE / "executable", *libraries)]
    stems = {stem(name) for name in (sys.argv[1], *(library.name for library in libraries))}
    for folder, folders, names in os.walk("/"):
        folders[:] = [name for name in folders if Path(folder, name) not in SKIPPED]
        for path in (Path(folder, name) for name in names):
            status = path.lstat()
            if not stat.S_ISREG(status.st_mode):
                continue
            is_copy = any(size == status.st_size and filecmp.cmp(path, other, False) for other, size in originals)
            if is_copy or is_package_of(path.name, stems) or (stem(path.name) in stems and is_native(path)):
                path.chmod(stat.S_IMODE(status.st_mode) & ~0o066)


if __name__ == "__main__":
    main()
