#!/usr/bin/env python3
"""`oracle ARGUMENTS...`: runs the original program elsewhere, on this folder's files and this standard input.

The exit status is the program's, 124 if a limit stopped it, or 125 if the query could not be made.
"""

from __future__ import annotations

import base64
import contextlib
import json
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

SOCKET = "/run/oracle/socket"
STARTUP_SECONDS = 30
MAX_FILE_BYTES = 16 << 20
MAX_FILES = 2000


class TooLarge(Exception):
    pass


def below(path: Path) -> Iterator[Path]:
    yield path
    for folder, folders, names in os.walk(path):
        folders[:] = [name for name in folders if name != ".git"]
        yield from (Path(folder, name) for name in folders + names)


def pack(paths: Iterable[Path]) -> dict[str, Any]:
    """Readable files, and folders as None. A link counts as what it leads to."""
    files: dict[str, Any] = {}
    size = 0
    for path in paths:
        with contextlib.suppress(OSError):
            size += path.stat().st_size if path.is_file() else 0
            if size > MAX_FILE_BYTES or len(files) >= MAX_FILES:
                raise TooLarge(f"more than {MAX_FILES} files or {MAX_FILE_BYTES >> 20} MiB")
            if path.is_dir():
                files[str(path)] = None
            elif path.is_file():
                files[str(path)] = {"mode": path.stat().st_mode, "data": base64.b64encode(path.read_bytes()).decode()}
    return files


def working_files(arguments: list[str]) -> dict[str, Any]:
    try:
        return pack(below(Path()))
    except TooLarge as error:
        print(f"oracle: this folder has {error}; sending only the files that the arguments name", file=sys.stderr)
    named = [Path(word) for argument in arguments for word in (argument, argument.partition("=")[2]) if word]
    inside = [path for path in named if not path.is_absolute() and ".." not in path.parts]
    return pack(found for path in inside for found in below(path))


def connect() -> socket.socket:
    deadline = time.monotonic() + STARTUP_SECONDS
    connection = socket.socket(socket.AF_UNIX)
    while error := connection.connect_ex(SOCKET):
        if time.monotonic() > deadline:
            raise OSError(f"the service does not answer at {SOCKET}: {os.strerror(error)}")
        time.sleep(0.02)
    return connection


def send_input(connection: socket.socket) -> None:
    with contextlib.suppress(OSError):
        try:
            while chunk := os.read(0, 1 << 16):
                connection.sendall(chunk)
        finally:
            connection.shutdown(socket.SHUT_WR)


def ask(arguments: list[str]) -> dict[str, Any]:
    # The service alone decides which variables the program gets.
    query = {"arguments": arguments, "environment": dict(os.environ), "files": working_files(arguments)}
    connection = connect()
    connection.sendall(json.dumps(query).encode() + b"\n")
    threading.Thread(target=send_input, args=(connection,), daemon=True).start()
    line = connection.makefile("rb").readline()
    answer: dict[str, Any] = json.loads(line) if line.endswith(b"\n") else {"error": "the service gave no answer"}
    if "error" in answer:
        raise OSError(answer["error"])
    return answer


def apply(answer: dict[str, Any]) -> None:
    for path in map(Path, answer["removed"]):
        with contextlib.suppress(OSError):
            (path.rmdir if path.is_dir() else path.unlink)()
    for name, file in answer["files"].items():
        if file is None:
            Path(name).mkdir(parents=True, exist_ok=True)
        else:
            Path(name).write_bytes(base64.b64decode(file["data"]))
            Path(name).chmod(file["mode"])
    for stream, name in ((sys.stdout, "stdout"), (sys.stderr, "stderr")):
        with contextlib.suppress(BrokenPipeError):
            stream.buffer.write(base64.b64decode(answer[name]))
            stream.flush()


def main() -> int:
    try:
        answer = ask(sys.argv[1:])
        apply(answer)
    except (OSError, TooLarge) as error:
        print(f"oracle: {error}", file=sys.stderr)
        return 125
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    if "stopped" in answer:
        print(f"oracle: the program was stopped after {answer['stopped']}", file=sys.stderr)
        return 124
    status: int = answer["status"]
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    # The thread that sends the input may still be waiting for more.
    os._exit(main())
