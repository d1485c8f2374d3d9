"""The grader: builds the submission, runs each branch's tests, and scores passes over all active tests.

A submission's code runs twice, in compile.sh and under the tests, and neither may touch the score:

    who          user     group        may
    compile.sh   BUILDER  SUBMISSION   write the submission
    the tests    TESTER   HARNESS      write the report; not read the submission, so Python imports none of it
    executable   TESTER   SUBMISSION   use the tests' temporary files; not write the report or the tests
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import shutil
import signal
import stat
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

TESTS = Path("/tests")
LOGS = Path("/logs/verifier")
WORKSPACE = Path("/workspace")
# The real executable, with links to the files that compile.sh left beside it.
BUILT = Path("/built")
# Only the controls that bring the reference have this folder.
LIBRARIES = BUILT / "private-libraries"
REPORT = WORKSPACE / "eval/results.xml"

BUILDER, TESTER, KILLER = 61001, 61002, 61003
SUBMISSION, HARNESS = 61001, 61002

COMPILE_SECONDS = 900
BRANCH_SECONDS = 1800
MAX_LOG_BYTES = 1 << 20

# pytest opens these if they exist, and would stop at one that it can't read.
PYTEST_FILES = {"conftest.py", "pyproject.toml", "setup.cfg", "tox.ini"}
PYTEST_FILES |= {dot + name for dot in ("", ".") for name in ("pytest.ini", "pytest.toml")}

# Leaves the tests' group and the capability to return to it. bash keeps argv[0], but would complain of an unknown LC_ALL.
LAUNCHER = """\
#!{env} -S -u LC_ALL _LC=${{LC_ALL}} {setpriv} --regid={group} --clear-groups --inh-caps=-all {bash} -p
if [[ $_LC ]]; then {{ export LC_ALL=$_LC; }} 2>/dev/null; fi
unset _LC
if [[ -d {libraries} ]]; then export LD_LIBRARY_PATH={libraries}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}; fi
exec -a "$0" {built}/executable "$@"
"""


def tool(name: str) -> str:
    return shutil.which(name) or sys.exit(f"the grader needs `{name}`, which the image lacks")


def as_user(user: int, group: int, *options: str) -> list[str]:
    return [tool("setpriv"), f"--reuid={user}", f"--regid={group}", "--clear-groups", "--no-new-privs", *options]


def remove(*paths: Path) -> None:
    if paths:
        subprocess.run(["rm", "-rf", "--", *paths], check=True)


def end_processes(user: int) -> None:
    """Kills all of a user's processes at once. With another real user, the killer can't be killed first."""
    killer = os.fork()
    if not killer:
        try:
            os.setresuid(KILLER, user, KILLER)
            os.kill(-1, signal.SIGKILL)
        finally:
            os._exit(0)
    os.waitpid(killer, 0)


def run(user: int, command: list[str], seconds: int, log: Path) -> int | None:
    """Runs a command in the workspace, then ends all that its user has left running. None if time ran out."""
    home = Path(tempfile.mkdtemp(prefix="home-"))
    os.chown(home, user, -1)
    env = {**os.environ, "HOME": str(home), "USER": "grader", "LOGNAME": "grader"}
    env.update(PYTHONNOUSERSITE="1", PYTHONDONTWRITEBYTECODE="1")
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command,
            cwd=WORKSPACE,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        status = None
        with contextlib.suppress(subprocess.TimeoutExpired):
            status = process.wait(seconds)
        end_processes(user)
        process.wait()
        output.seek(max(0, output.seek(0, os.SEEK_END) - MAX_LOG_BYTES))
        log.write_bytes(output.read())
    return status


def guard_hashes() -> set[str]:
    """The items of `eval_clean_hashes` in task.yaml. The image need not have a YAML parser."""
    text = re.sub(r"#.*", "", (TESTS / "task.yaml").read_text(encoding="utf-8-sig"))
    listed = re.search(r"^\W?eval_clean_hashes\W?\s*:(.*?)(?=^\w+\s*:|\Z)", text, re.MULTILINE | re.DOTALL)
    return set(re.findall(r"[0-9a-f]{64}", listed[1].lower())) if listed else set()


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()


def remove_known_builds() -> None:
    hashes = guard_hashes()
    for root in (WORKSPACE, Path("/logs/artifacts")):
        for folder, _, names in os.walk(root):
            for path in (Path(folder, name) for name in names):
                if stat.S_ISREG(path.lstat().st_mode) and sha256(path) in hashes:
                    print(f"hash guard: removed {str(path)!a}")
                    path.unlink()


def build() -> bool:
    remove_known_builds()
    remove(WORKSPACE / "executable")
    if not (WORKSPACE / "compile.sh").is_file():
        print("there is no /workspace/compile.sh")
        return False
    subprocess.run(["chown", "-hR", f"{BUILDER}:{SUBMISSION}", WORKSPACE], check=True)
    builder = as_user(BUILDER, SUBMISSION)
    script = "chmod +x ./compile.sh && ./compile.sh && chmod +x ./executable"
    status = run(BUILDER, [*builder, "bash", "-c", script], COMPILE_SECONDS, LOGS / "compile.log")
    if status != 0 or not (WORKSPACE / "executable").is_file():
        print(f"compile.sh {'ran out of time' if status is None else 'made no ./executable'}; see compile.log")
        return False
    subprocess.run([*builder, "chmod", "-fR", "u+rX,g=u,g-w,o=,a-s", WORKSPACE], check=False)
    return True


def set_aside(reserved: set[str]) -> None:
    """Moves what could be taken for a part of the tests out of the workspace. The rest stays where it was built."""
    remove(BUILT)
    BUILT.mkdir()
    restrict(BUILT, SUBMISSION, 0o750)
    for path in [WORKSPACE, *WORKSPACE.iterdir()]:
        drop_access_lists(path)
    restrict(WORKSPACE, HARNESS, 0o775)
    for path in list(WORKSPACE.iterdir()):
        status = path.lstat()
        sealed = status.st_uid == BUILDER and status.st_gid == SUBMISSION and not status.st_mode & stat.S_IRWXO
        if sealed and path.name not in reserved:
            (BUILT / path.name).symlink_to(path)
        else:
            subprocess.run(["mv", "-T", path, BUILT / path.name], check=True)


def drop_access_lists(path: Path) -> None:
    """An access control list would let in a user whom the mode keeps out."""
    for name in ("system.posix_acl_access", "system.posix_acl_default"):
        with contextlib.suppress(OSError):
            os.removexattr(path, name, follow_symlinks=False)


def restrict(path: Path, group: int, mode: int) -> None:
    os.chown(path, 0, group)
    path.chmod(mode)


def unpack(archive: Path) -> None:
    with tarfile.open(archive) as tar:
        members = tar.getmembers()
        for member in members:
            name = Path(member.name)
            is_source = "eval" in name.parts[:1] and re.fullmatch(r"(conftest|test_.*|.*_test)\.py", name.name)
            member.uid, member.gid = 0, HARNESS
            member.mode = 0o660 if is_source else 0o775 if member.isdir() or member.mode & 0o100 else 0o664
        # The archive is the task's own; newer Pythons would otherwise drop the owners set above.
        trusted: dict[str, Any] = {"filter": "fully_trusted"} if hasattr(tarfile, "data_filter") else {}
        tar.extractall(WORKSPACE, members, numeric_owner=True, **trusted)
    for path, text, mode in ((REPORT, "", 0o660), (WORKSPACE / "executable", launcher(), 0o755)):
        remove(path)
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        restrict(path, HARNESS, mode)


def launcher() -> str:
    tools = {name: tool(name) for name in ("env", "setpriv", "bash")}
    return LAUNCHER.format(**tools, group=SUBMISSION, built=BUILT, libraries=LIBRARIES)


def run_branch(branch: str, archive: Path) -> None:
    kept = LOGS / "branches" / branch
    kept.mkdir(parents=True)
    submitted = set(WORKSPACE.iterdir())
    unpack(archive)
    tester = as_user(TESTER, HARNESS, "--inh-caps=+setgid", "--ambient-caps=+setgid")
    script = "exec ./eval/run.sh" if os.access(WORKSPACE / "eval/run.sh", os.X_OK) else "exec bash eval/run.sh"
    if run(TESTER, [*tester, "bash", "-c", script], BRANCH_SECONDS, kept / "run.log") is None:
        print(f"{branch}: stopped after {BRANCH_SECONDS} seconds")
    if REPORT.is_file() and not REPORT.is_symlink() and REPORT.stat().st_size:
        shutil.copyfile(REPORT, kept / "results.xml")
    shared = [folder for folder in map(Path, ("/tmp", "/var/tmp", "/dev/shm")) if folder.is_dir()]
    temporary = [path for folder in shared for path in folder.iterdir() if path.lstat().st_uid == TESTER]
    remove(*(set(WORKSPACE.iterdir()) - submitted), *temporary)


def top_level_names(archive: Path) -> set[str]:
    with tarfile.open(archive) as tar:
        return {part for name in tar.getnames() for part in Path(name).parts[:1]}


def run_branches(catalog: dict[str, Any]) -> None:
    archives = {path.name[: -len(".tar.gz")]: path for path in sorted(TESTS.glob("branches/*.tar.gz"))}
    archives = {branch: path for branch, path in archives.items() if not catalog.get(branch, {}).get("ignored")}
    reserved = PYTEST_FILES.union({"eval", "executable"}, *map(top_level_names, archives.values()))
    try:
        if not build():
            return
        set_aside(reserved)
    except (OSError, RecursionError, subprocess.CalledProcessError) as error:
        print(f"the submission can't be built: {error}")
        return
    for branch, archive in archives.items():
        run_branch(branch, archive)


def outcomes(branch: str) -> dict[str, bool]:
    """Whether each reported test passed. One that is reported twice must pass twice."""
    try:
        cases = ElementTree.parse(LOGS / "branches" / branch / "results.xml").iter("testcase")
    except (OSError, ElementTree.ParseError):
        return {}
    passed: dict[str, bool] = {}
    for case in cases:
        name = ".".join(filter(None, (case.get("classname"), case.get("name"))))
        passed[name] = passed.get(name, True) and not any(
            child.tag in ("failure", "error", "skipped") for child in case
        )
    return passed


def score(catalog: dict[str, Any]) -> float:
    passes = total = 0
    for branch, listing in sorted(catalog.items()):
        if listing.get("ignored"):
            continue
        active = set(listing.get("tests") or []) - {test["name"] for test in listing.get("ignored_tests") or []}
        reported = outcomes(branch)
        passed = sum(reported.get(name, False) for name in active)
        print(f"{branch}: {passed} of {len(active)} active tests pass")
        passes += passed
        total += len(active)
    return passes / total if total else 0.0


def main() -> None:
    if os.getuid() != 0:
        sys.exit('the grader must start as root, to run the submission as other users: set [verifier] user = "root"')
    os.umask(0o022)
    listed = TESTS / "tests.json"
    catalog = json.loads(listed.read_text(encoding="utf-8-sig"))["branches"] if listed.exists() else {}
    TESTS.chmod(0o700)
    logs_mode = LOGS.stat().st_mode
    LOGS.chmod(0o755)
    remove(*(LOGS / name for name in ("reward.json", "reward.txt", "compile.log", "branches")))
    run_branches(catalog)
    if not catalog:
        print("there is no catalog, so nothing scores: run `programgen record` on this task")
    reward = score(catalog)
    (LOGS / "reward.txt").write_text(f"{reward}\n")
    LOGS.chmod(logs_mode)
    print(f"reward: {reward}")


if __name__ == "__main__":
    main()
