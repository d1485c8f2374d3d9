"""Counts, in each native file that this user can read, the marks of the reference and of its own libraries.

Standard input says what is sought. The answer is one line, and has no verdict.
"""

from __future__ import annotations

import contextlib
import hashlib
import io
import json
import mmap
import os
import re
import stat
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Iterator
from typing import IO, Any

NATIVE = (b"\x7fELF", b"!<arch>", b"\0asm")
# A static program has the messages of these, and they say nothing about the program.
RUNTIME = re.compile(r"lib(c|m|stdc\+\+|gcc_s)(-[\d.]+)?\.so[.\d]*$|ld-(linux|musl)")
LONG_WORDS = re.compile(rb"[\t\n\x20-\x7e]{6,}")
ALL_WORDS = re.compile(rb"[\t\n\x20-\x7e]{2,}")
MAX_MEMBER_BYTES = 256 << 20
MAX_ROWS = 200


def files() -> Iterator[str]:
    for folder, folders, names in os.walk("/"):
        if folder == "/":
            folders[:] = [name for name in folders if name not in ("proc", "sys")]
        yield from (os.path.join(folder, name) for name in names)


def tar_members(stream: IO[bytes]) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(fileobj=stream, mode="r|*") as archive:
        for member in archive:
            if member.isfile() and member.size <= MAX_MEMBER_BYTES and (file := archive.extractfile(member)):
                yield member.name, file.read()


def members(path: str, file: IO[bytes]) -> Iterator[tuple[str, bytes]]:
    if path.endswith(".deb"):
        unpacked = subprocess.run(["dpkg-deb", "--fsys-tarfile", path], capture_output=True, check=False)
        yield from tar_members(io.BytesIO(unpacked.stdout))
    elif zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            for member in archive.infolist():
                if member.file_size <= MAX_MEMBER_BYTES:
                    yield member.filename, archive.read(member)
    else:
        file.seek(0)
        yield from tar_members(file)


def native_parts(path: str, may_unpack: bool) -> Iterator[tuple[str, bytes | mmap.mmap]]:
    """The file itself if it is native code, or else the native members of an archive."""
    # A file may be closed to this user, or no archive, or damaged in any way that a decompressor has an error for.
    with contextlib.suppress(Exception):
        if not stat.S_ISREG(os.lstat(path).st_mode):
            return
        with open(path, "rb") as file:
            if file.read(8).startswith(NATIVE) and not path.endswith(".deb"):
                yield path, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            elif may_unpack:
                yield from ((f"{path}!/{name}", data) for name, data in members(path, file) if data.startswith(NATIVE))


def main() -> None:
    sought = json.load(sys.stdin)
    originals = sought["originals"]
    texts = [{text.encode() for text in original["texts"]} for original in originals]
    symbols = [{name.encode() for name in original["symbols"]} for original in originals]
    marks = set().union(*texts, *symbols)
    name = re.compile(r"(?<![a-z])(lib|py)?({})(?![a-z])".format("|".join(map(re.escape, sought["names"]))))

    seen = []
    runtimes = []
    for path in files():
        is_named = bool(name.search("/".join(path.lower().split("/")[-3:])))
        if RUNTIME.match(os.path.basename(path)):
            runtimes.append(path)
        elif is_named or sought["under_any_name"]:
            for label, content in native_parts(path, is_named):
                words = (match[0] for match in (ALL_WORDS if is_named else LONG_WORDS).finditer(content))
                kept = set(words) if is_named else marks.intersection(words)
                sentences = sum(b" " in word and 12 <= len(word) <= 200 for word in kept)
                same_size = (original for original in originals if original["size"] == len(content))
                copies = [it["name"] for it in same_size if it["digest"][7:] == hashlib.sha256(content).hexdigest()]
                if is_named or kept or copies:
                    seen.append((label, is_named, kept & marks, sentences, copies))
    for path in runtimes if seen else []:
        for _, content in native_parts(path, False):
            common = marks.intersection(LONG_WORDS.findall(content))
            texts = [own - common for own in texts]

    rows: list[dict[str, Any]] = [
        {
            "path": os.fsencode(label).decode(errors="replace"),
            "original": original["name"],
            "is_named": is_named,
            "is_copy": original["name"] in copies,
            "symbols": len(found & own_symbols),
            "texts": len(found & own_texts),
            "texts_sought": len(own_texts),
            "texts_in_file": sentences,
        }
        for label, is_named, found, sentences, copies in seen
        for original, own_texts, own_symbols in zip(originals, texts, symbols)
    ]
    rows.sort(key=lambda row: (not row["is_copy"], -row["texts"] - row["symbols"], not row["is_named"], row["path"]))
    named, others = ([row for row in rows if row["is_named"] == wanted][:MAX_ROWS] for wanted in (True, False))
    print("programgen-builds:" + json.dumps(named + others))


if __name__ == "__main__":
    main()
