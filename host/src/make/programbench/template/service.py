"""The oracle: runs the reference for whoever connects, and never hands out its bytes.

A query is one line of JSON followed by the program's standard input; the answer is one line of JSON. Root only accepts
the connection and cleans up. The query is read and served under a user of its own, which can't open the reference.
Its private libraries are lent: the loader can open each once, before any code of the program runs.
"""

from __future__ import annotations

import base64
import contextlib
import fcntl
import functools
import io
import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

SOCKET = "/run/oracle/socket"
REFERENCE = "/opt/oracle/reference/executable"
LIBRARIES = Path("/opt/oracle/reference/private-libraries")
FORWARDED = ("LANG", "LC_ALL")
SEARCH_PATH = "/usr/local/bin:/usr/bin:/bin"
FIRST_USER = 20000

MAX_SECONDS = 10
MAX_OUTPUT_BYTES = 8 << 20
MAX_FILE_BYTES = 32 << 20
MAX_FILES = 4000
MAX_QUERIES = 16
# For a client that is slow to send its query or to take the answer.
TRANSFER_SECONDS = 30


def encode(data: bytes) -> str:
    return base64.b64encode(data).decode()


def environment(offered: dict[str, str], scratch: Path) -> dict[str, str]:
    forwarded = {name: value for name, value in offered.items() if name in FORWARDED}
    if (scratch / "libraries").is_dir():
        forwarded["LD_LIBRARY_PATH"] = str(scratch / "libraries")
    return {**forwarded, "HOME": str(scratch / "home"), "TMPDIR": str(scratch / "tmp"), "PATH": SEARCH_PATH}


def copy_libraries(scratch: Path, user: int) -> None:
    if LIBRARIES.is_dir():
        copies = shutil.copytree(LIBRARIES, scratch / "libraries")
        for path in (copies, *copies.iterdir()):
            os.chown(path, user, user)


def lend_libraries(scratch: Path) -> None:
    """Lets each copy be opened only once. A lease holds up the loader's `open` until the copy's name is gone."""
    lent = {os.open(path, os.O_RDONLY): path for path in scratch.glob("libraries/*")}

    def withdraw_opened(*_: object) -> None:
        for file in list(lent):
            # The next signal can interrupt this loop, and withdraw a copy first.
            with contextlib.suppress(KeyError, OSError):
                if fcntl.fcntl(file, fcntl.F_GETLEASE) != fcntl.F_WRLCK:
                    lent.pop(file).unlink()
                    os.close(file)

    signal.signal(signal.SIGIO, withdraw_opened)
    try:
        for file in lent:
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
    except OSError as error:
        raise OSError(f"the program's libraries can't be kept private, since files can't be leased: {error}") from error


def write_files(files: dict[str, Any], work: Path) -> None:
    if len(files) > MAX_FILES:
        raise ValueError(f"more than {MAX_FILES} files")
    for name, file in files.items():
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise ValueError(f"{name} is outside the working folder")
        path = work / name
        (path if file is None else path.parent).mkdir(parents=True, exist_ok=True)
        if file is not None:
            path.write_bytes(base64.b64decode(file["data"]))
            path.chmod(file["mode"] & 0o777)


def read_files(work: Path) -> dict[str, Any]:
    """Regular files, and folders as None. Links are never followed."""
    files: dict[str, Any] = {}
    size = 0
    for folder, folders, names in os.walk(work):
        for path in (Path(folder, name) for name in folders + names):
            status = path.lstat()
            name = str(path.relative_to(work))
            size += status.st_size if stat.S_ISREG(status.st_mode) else 0
            if size > MAX_FILE_BYTES or len(files) >= MAX_FILES:
                raise ValueError(f"the program left more than {MAX_FILES} files or {MAX_FILE_BYTES >> 20} MiB")
            if stat.S_ISDIR(status.st_mode):
                files[name] = None
            elif stat.S_ISREG(status.st_mode):
                mode = status.st_mode & 0o777
                path.chmod(mode | stat.S_IRUSR)
                files[name] = {"mode": mode, "data": encode(path.read_bytes())}
    return files


def end_own_processes() -> None:
    """Ends every other process of the query's user."""
    if os.getuid() != 0:
        with contextlib.suppress(ProcessLookupError):
            os.kill(-1, signal.SIGKILL)


def in_background(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def feed(source: io.BufferedReader, sink: IO[bytes]) -> None:
    with contextlib.suppress(OSError), sink:
        while chunk := source.read1(1 << 16):
            sink.write(chunk)
            sink.flush()


def run(query: dict[str, Any], stdin: io.BufferedReader, scratch: Path) -> dict[str, Any]:
    work = scratch / "work"
    for folder in (work, scratch / "home", scratch / "tmp"):
        folder.mkdir()
    write_files(query["files"], work)
    before = read_files(work)
    answer: dict[str, Any] = {}

    def drain(name: str, stream: IO[bytes]) -> None:
        data = stream.read(MAX_OUTPUT_BYTES + 1)
        answer[name] = encode(data[:MAX_OUTPUT_BYTES])
        if len(data) > MAX_OUTPUT_BYTES:
            answer["stopped"] = f"more than {MAX_OUTPUT_BYTES >> 20} MiB of output"
            end_own_processes()

    lend_libraries(scratch)
    program = subprocess.Popen(
        [REFERENCE, *query["arguments"]],
        cwd=work,
        env=environment(query["environment"], scratch),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    in_background(feed, stdin, program.stdin)
    drains = [in_background(drain, "stdout", program.stdout), in_background(drain, "stderr", program.stderr)]
    try:
        program.wait(MAX_SECONDS)
    except subprocess.TimeoutExpired:
        answer["stopped"] = f"{MAX_SECONDS} seconds"
    end_own_processes()
    for thread in drains:
        thread.join()
    after = read_files(work)
    answer["status"] = program.wait()
    answer["files"] = {name: file for name, file in after.items() if name not in before or before[name] != file}
    answer["removed"] = sorted(set(before) - set(after), reverse=True)
    return answer


def respond(connection: socket.socket, scratch: Path) -> None:
    signal.alarm(MAX_SECONDS + TRANSFER_SECONDS)
    stream = connection.makefile("rb")
    try:
        answer = run(json.loads(stream.readline(2 * MAX_FILE_BYTES)), stream, scratch)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        answer = {"error": str(error)}
    connection.sendall(json.dumps(answer).encode() + b"\n")


def fork(work: Callable[[], None], user: int | None = None, real_user: int | None = None) -> int:
    child = os.fork()
    if child:
        return child
    try:
        if user is not None:
            os.setgroups([])
            os.setgid(user)
            os.setresuid(real_user or user, user, real_user or user)
        work()
    except OSError as error:
        print(f"oracle: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)


def supervise(listener: socket.socket, connection: socket.socket) -> None:
    listener.close()
    user = FIRST_USER + os.getpid() % 40000
    scratch = Path(tempfile.mkdtemp(prefix="query-"))
    copy_libraries(scratch, user)
    os.chown(scratch, user, user)
    server = fork(lambda: respond(connection, scratch), user)
    connection.close()
    os.waitpid(server, 0)
    # With another real user, this one can't be killed by what it is about to kill.
    os.waitpid(fork(end_own_processes, user, real_user=FIRST_USER - 1), 0)
    shared = [folder for folder in ("/tmp", "/var/tmp", "/dev/shm") if os.path.isdir(folder)]
    left = [entry.path for folder in shared for entry in os.scandir(folder) if owner(entry) == user]
    subprocess.run(["rm", "-rf", "--", str(scratch), *left], check=False)


def owner(entry: os.DirEntry[str]) -> int | None:
    try:
        return entry.stat(follow_symlinks=False).st_uid
    except FileNotFoundError:
        return None


def serve() -> None:
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    Path(SOCKET).parent.mkdir(parents=True, exist_ok=True)
    Path(SOCKET).unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(SOCKET)
    os.chmod(SOCKET, 0o666)
    listener.listen(128)
    running: set[int] = set()
    while True:
        connection, _ = listener.accept()
        # As the container's first process, this also inherits whatever a query orphaned.
        with contextlib.suppress(ChildProcessError):
            while ended := os.waitpid(-1, os.WNOHANG if len(running) < MAX_QUERIES else 0)[0]:
                running.discard(ended)
        with connection:
            running.add(fork(functools.partial(supervise, listener, connection)))


if __name__ == "__main__":
    serve()
