use super::build::explanation;

/// The log of a build whose last step runs `command`, prints `output` and ends for `reason`.
fn build(earlier: &str, command: &str, output: &str, reason: &str) -> String {
    let error = format!("executor failed running [/bin/sh -c {command}]: {reason}");
    format!("#1 [1/3] FROM base\n{earlier}\n#3 [3/3] RUN {command}\n{output}\n#3 ERROR: {error}\n{error}\n")
}

fn after(output: &str) -> Option<String> {
    explanation(&build("", "make", output, "exit code: 1"))
}

#[track_caller]
fn says(cause: Option<String>, words: &str) {
    assert!(cause.as_ref().is_some_and(|cause| cause.contains(words)), "{cause:?} lacks {words}");
}

/// What each client prints when a server answers with a status; `STATUS` and `WORDS` stand for it.
const ANSWERS: &[&str] = &[
    "E: Failed to fetch http://m/d/a.deb  STATUS  WORDS [IP: 127.0.0.1 80]",
    "  ERROR: HTTP error STATUS while getting http://m/a-1-py3-none-any.whl",
    "  cause: HTTP status server error (STATUS WORDS) for url (http://m/simple/a/)",
    "npm error code ESTATUS",
    "  failed to get successful HTTP response from `http://m/config.json` (127.0.0.1), got STATUS",
    "go: m/a@v1.0.0: reading http://m/m/a/@v/v1.0.0.info: STATUS WORDS",
    "curl: (22) The requested URL returned error: STATUS",
    "HTTP request sent, awaiting response... STATUS WORDS",
    "fatal: unable to access 'http://m/a.git/': The requested URL returned error: STATUS",
    "CondaHTTPError: HTTP STATUS WORDS for url <http://m/c/linux-64/repodata.json>",
    "    Transfer finalized, status: STATUS [http://m/c/noarch/repodata.json] 367 bytes",
    "urllib.error.HTTPError: HTTP Error STATUS: WORDS",
];

#[test]
fn a_mirror_in_trouble_is_the_machines_fault_and_a_missing_file_is_the_tasks() {
    for answer in ANSWERS {
        let line = |status, words| answer.replace("STATUS", status).replace("WORDS", words);
        for (status, words) in
            [("429", "Too Many Requests"), ("500", "Internal Server Error"), ("504", "Gateway Timeout")]
        {
            says(after(&line(status, words)), line(status, words).trim());
        }
        let (absent, busy) = (line("404", "Not Found"), line("503", "Service Unavailable"));
        assert_eq!(after(&format!("{busy}\n{absent}")), None, "{absent}");
        assert_eq!(after(&line("403", "Forbidden")), None);
    }
}

#[test]
fn a_dropped_connection_is_the_machines_fault() {
    for line in [
        "E: Failed to fetch http://m/d/a.deb  Connection failed [IP: 127.0.0.1 80]",
        "WARNING: Retrying (Retry(total=0)) after connection broken by 'ProtocolError('Connection aborted.'",
        "RetryError: Max retries exceeded with url: /a.whl (Caused by ResponseError('too many 503 error responses'))",
        "  cause: connection closed before message completed",
        "ERROR: Wheel 'a' located at /tmp/pip-unpack-x/a-1-py3-none-any.whl is invalid.",
        "npm error code ECONNRESET",
        "  [18] Transferred a partial file (end of response with 99998 bytes missing)",
        "go: m/a@v1.0.0: Get \"http://m/m/a/@v/v1.0.0.info\": EOF",
        "curl: (52) Empty reply from server",
        "curl: (7) Failed to connect to m port 443 after 1 ms: Couldn't connect to server",
        "HTTP request sent, awaiting response... No data received.",
        "fatal: unable to access 'http://m/a.git/': transfer closed with 99998 bytes remaining to read",
        "CondaHTTPError: HTTP 000 CONNECTION FAILED for url <http://m/c/linux-64/repodata.json>",
    ] {
        says(after(line), line.trim());
    }
    for line in [
        "a.c:503: error: expected ';'",
        "Downloading a.whl (503 kB)",
        "curl: (7) Failed to connect to localhost port 80",
    ] {
        assert_eq!(after(line), None, "{line}");
    }
}

#[test]
fn pip_is_believed_only_if_the_index_answered() {
    let none = "ERROR: Could not find a version that satisfies the requirement a==9 (from versions: none)";
    says(after(none), "pip -vv");
    assert_eq!(after(&none.replace("none", "1.0, 1.1")), None);
    for proof in ["Could not fetch URL http://m/simple/a/: 404 Client Error: Not Found", "Looking in links: /wheels"] {
        assert_eq!(after(&format!("{proof}\n{none}")), None, "{proof}");
    }
}

#[test]
fn an_earlier_outage_counts_only_if_something_is_then_missing() {
    let failed = "#2 [2/3] RUN apt-get update\nW: Failed to fetch http://m/InRelease  503  Service Unavailable\nReading package lists...";
    let install = |earlier, output| explanation(&build(earlier, "apt-get install a", output, "exit code: 100"));
    let unlisted = "E: Unable to locate package a";
    says(install(failed, unlisted), "an earlier step");
    assert_eq!(install(failed, "E: Sub-process /usr/bin/dpkg returned an error code (1)"), None);
    assert_eq!(install("#2 [2/3] RUN apt-get update\nReading package lists...", unlisted), None);
    says(install("#2 [2/3] RUN apt-get update", unlisted), "--rebuild");
}

#[test]
fn the_engines_faults_are_told_from_the_steps() {
    let ended = |command, output, reason| explanation(&build("", command, output, reason));
    let runtime = "runc run failed: unable to start container process: ";
    let cgroup = format!("{runtime}unable to apply cgroup configuration");
    let shell = format!("{runtime}exec: \"/bin/sh\": stat");
    says(ended("true", "", "network bridge not found"), "network bridge not found");
    says(ended("true", &cgroup, "exit code: 1"), "cgroup");
    says(ended("make", "", "exit code: 137"), "killed");
    says(ended("make", "cc: write error: No space left on device", "exit code: 2"), "disk is full");
    says(ended("wget -q http://m/a", "", "exit code: 8"), "wget does not say why");
    assert_eq!(ended("true", &shell, "exit code: 1"), None);
    assert_eq!(ended("true", "", "unable to find user stranger: no matching entries in passwd file"), None);
    assert_eq!(ended("false 503 Service Unavailable, input/output error", "", "exit code: 1"), None);
    assert_eq!(ended("curl -fS http://m/a", "curl: (22) The requested URL returned error: 404", "exit code: 22"), None);

    let newer = |reason| {
        let error = format!("process \"/bin/sh -c [ -e a ]: b\" did not complete successfully: {reason}");
        explanation(&format!("#5 [2/2] RUN [ -e a ]: b\n#5 ERROR: {error}\n{error}\n"))
    };
    says(newer("network bridge not found"), ": network bridge not found");
    assert_eq!(newer("exit code: 1"), None);
}
