"""Recorded downloads: a replay against the same trial online, the memory for a large body, and a batch's requests."""

import json
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_network
from pathlib import Path

from measure import REPOSITORY, Row, at_most, faster, medians, timed, usage

HOST = "http://files.example.test"
# A trial of Terminal-Bench's usual grader makes about this many requests, for about this many bytes.
REQUESTS, BYTES = 25, 30_000_000
ROUND_TRIP_SECONDS = 0.03
BYTES_PER_SECOND = 100e6 / 8
CHUNK = 1 << 18

GRADER = """#!/bin/bash
python3 - <<'END' && echo 1 >/logs/verifier/reward.txt
import urllib.request
for url in {urls}:
    response = urllib.request.urlopen(url)
    while response.read(1 << 20):
        pass
END
"""


class Origin(BaseHTTPRequestHandler):
    """Serves `/near/BYTES/NAME` at once, and `/far/BYTES/NAME` as a distant server would."""

    requests = 0

    def do_GET(self) -> None:
        Origin.requests += 1
        _, distance, length, name = self.path.split("/")
        time.sleep(2 * ROUND_TRIP_SECONDS if distance == "far" else 0)
        self.send_response(200)
        self.send_header("Content-Length", length)
        self.end_headers()
        chunk = name.encode().ljust(CHUNK)
        for sent in range(0, int(length), CHUNK):
            part = chunk[: int(length) - sent]
            self.wfile.write(part)
            time.sleep(len(part) / BYTES_PER_SECOND if distance == "far" else 0)

    def log_message(self, *_: object) -> None:
        pass


def write_task(folder: Path, urls: list[str]) -> Path:
    files = {
        "task.toml": "",
        "instruction.md": f"Do {folder.name}.",
        "environment/Dockerfile": "FROM programgen-fixtures:1\n",
        "solution/solve.sh": "#!/bin/bash\n",
        "tests/test.sh": GRADER.format(urls=urls),
    }
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def address_on_bridge() -> str:
    """This machine's address as an online container sees it."""
    inspect = ["docker", "network", "inspect", "bridge", "--format", "{{(index .IPAM.Config 0).Subnet}}"]
    return str(ip_network(subprocess.check_output(inspect, text=True).strip())[1])


def run(programgen: Path, scratch: Path, quick: bool) -> list[Row]:
    timed([REPOSITORY / "fixtures/base-image"])
    server = ThreadingHTTPServer((address_on_bridge(), 0), Origin)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    origin = f"http://{address_on_bridge()}:{server.server_port}"
    policy = scratch / "policy.toml"
    policy.write_text(f'downloads.mirror = {{ "{HOST}" = "{origin}" }}\n')

    def gold(tasks: Path, *flags: str | Path) -> tuple[float, float, Path]:
        evidence = Path(tempfile.mkdtemp(dir=scratch), "evidence")
        command = [programgen, "verify", tasks, "--only", "gold", "--config", policy, "--evidence", evidence, *flags]
        used = usage(command, statuses=(3,))
        for result in evidence.rglob("result.json"):
            [check] = (check for check in json.loads(result.read_text())["checks"] if check["id"] == "gold")
            if check["status"] != "passed":
                raise RuntimeError(f"gold did not pass: {check['reason']}")
        return used.seconds, used.peak_mb, evidence

    paths = [f"/far/{BYTES // REQUESTS}/{number}" for number in range(REQUESTS)]
    recorded = write_task(scratch / "recorded", [HOST + path for path in paths])
    online = write_task(scratch / "online", [origin + path for path in paths])
    *_, first = gold(recorded)
    replayed, direct = medians(
        1 if quick else 5, lambda: gold(recorded, "--downloads", first)[0], lambda: gold(online, "--allow-network")[0]
    )

    _, peak_mb, _ = gold(write_task(scratch / "large", [f"{HOST}/near/{10**7 if quick else 10**9}/large"]))

    for number in range(2 if quick else 20):
        write_task(scratch / f"batch/{number}", [f"{HOST}/near/1000000/{file}" for file in range(5)])
    Origin.requests = 0
    gold(scratch / "batch")
    server.shutdown()
    return [
        faster("a replayed trial, seconds, against the same trial online", replayed, direct, times=1),
        at_most("recording and replaying 1 GB, peak MB", peak_mb, 100),
        at_most("requests for 20 tasks, against those of one", Origin.requests, 5),
    ]
