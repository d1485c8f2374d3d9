//! Tells whether a failed build is the machine's fault or the task's.

use programgen_trial::is_fault_of_image;

use super::{full_disk, outage};
use crate::trials::log::Log;

/// What a step prints when an earlier step failed to fetch something but still exited with 0.
const MISSING: &[&str] =
    &["no installation candidate", "no module named", "no such file", ": not found", "command not found", UNLISTED];
const UNLISTED: &str = "unable to locate package";
/// How the engine's message ends if the step's command was run.
const RAN: &[&str] = &["exit code: ", "runc did not terminate"];
const RUNTIME: &[&str] = &["runc run failed", "container_linux.go:", "oci runtime"];
/// Faults of the engine in a step that runs no command.
const ENGINE: &[&str] = &[
    "cannot allocate memory",
    "context canceled",
    "context deadline exceeded",
    "error reading from server",
    "failed to mount",
    "failed to prepare",
    "input/output error",
    "no active session",
    "read-only file system",
    "too many open files",
];

/// A build's log, split at the step that failed.
#[derive(Default)]
struct Failed<'a> {
    /// What earlier steps printed.
    earlier: String,
    /// The step's instruction, such as `[2/3] RUN make`.
    step: &'a str,
    output: String,
    /// The engine's message, without the command that it repeats.
    reason: &'a str,
}

impl<'a> Failed<'a> {
    fn parse(log: &'a str) -> Self {
        let lines: Vec<_> = log.lines().map(|line| (line, heading(line))).collect();
        let error = |heading: Option<(&'a str, &'a str)>| Some((heading?.0, heading?.1.strip_prefix("ERROR: ")?));
        let Some((end, (number, said))) =
            lines.iter().enumerate().rev().find_map(|(index, (_, heading))| Some((index, error(*heading)?)))
        else {
            return Self { reason: log.lines().last().unwrap_or_default(), ..Self::default() };
        };
        let start = lines.iter().position(|(_, heading)| heading.is_some_and(|(own, _)| own == number)).unwrap_or(end);
        // The last output of a step can arrive after its error.
        let printed = |lines: &[(&'a str, Option<(&str, &str)>)]| {
            let own = lines.iter().filter(|(line, heading)| heading.is_none() && !line.ends_with(said));
            own.map(|(line, _)| *line).collect::<Vec<_>>().join("\n")
        };
        let after_command = ["]: ", "did not complete successfully: "].iter().find_map(|words| {
            let is_run = said.contains("executor failed running [") == (*words == "]: ");
            Some(said.rsplit_once(words).filter(|_| is_run)?.1)
        });
        Self {
            earlier: printed(&lines[..start]),
            step: lines[start].1.map_or("", |(_, name)| name),
            output: printed(&lines[start..]),
            reason: after_command.unwrap_or(said),
        }
    }

    fn runs(&self, program: &str) -> bool {
        self.step.split(|letter: char| !letter.is_ascii_alphanumeric()).any(|word| word == program)
    }

    fn engine_fault(&self, output: &Log) -> Option<String> {
        let reason = Log::new(self.reason);
        let not_started = self.step.contains("] RUN ") && !reason.has(RAN);
        if self.reason.ends_with("exit code: 137") {
            Some("a step of the build was killed, perhaps for want of memory on this machine".into())
        } else if reason.has(ENGINE) || (not_started && !is_tasks_own(self.reason)) {
            Some(format!("the engine could not run a step of the build: {}", self.reason))
        } else {
            let line = output.lines_with(RUNTIME).find(|line| !is_fault_of_image(line.lower()))?;
            Some(format!("the engine could not run a step of the build: {}", line.quote()))
        }
    }

    /// Recognises a failed download by its exit status, which is all that `curl -s` and `wget -q` leave.
    fn quiet_download(&self, output: &Log) -> Option<String> {
        let status: u8 = self.reason.strip_prefix("exit code: ")?.parse().ok()?;
        let tool = ["curl", "wget"].into_iter().find(|tool| self.runs(tool))?;
        let failed = match (tool, status) {
            ("curl", 5..=7 | 18 | 22 | 28 | 35 | 52 | 56) => !output.has(&["curl: ("]),
            ("wget", 4 | 8) => !output.has(&["awaiting response", "connecting to", " error 4"]),
            _ => false,
        };
        let unpacked_error_page = output.has(&["not in gzip format", "gzip: stdin: unexpected end of file"]);
        (failed || (unpacked_error_page && !outage::says_absent(output))).then(|| {
            format!("a download failed in the build, and {tool} does not say why; use `curl -fsS` or `wget -nv`")
        })
    }

    /// Finds a failed download in an earlier step. `apt-get update` and `curl … | sh` exit with 0 even then.
    fn earlier_outage(&self, output: &Log) -> Option<String> {
        let earlier = Log::new(if output.has(MISSING) { self.earlier.as_str() } else { "" });
        let line = outage::last_failure(&earlier)?;
        Some(format!("an earlier step of the build needs a host that this machine can't reach: {}", line.quote()))
    }
}

/// The number and the rest of a line such as `#6 [3/3] RUN make`.
fn heading(line: &str) -> Option<(&str, &str)> {
    let (number, rest) = line.strip_prefix('#')?.split_once(' ')?;
    number.parse::<u32>().is_ok().then_some((number, rest))
}

/// Whether the engine's refusal is the task's fault, such as an unknown user or a `RUN --mount` of something missing.
fn is_tasks_own(reason: &str) -> bool {
    is_fault_of_image(reason)
        || ["failed to compute cache key", "secret ", "ssh ", "entitlement", "is not allowed"]
            .iter()
            .any(|words| reason.contains(words))
}

/// Why the machine, and not the task, may have made a build fail.
pub fn explanation(log: &str) -> Option<String> {
    let failed = Failed::parse(log);
    let output = Log::new(format!("{}\n{}", failed.output, failed.reason));
    if let Some(line) = full_disk(&output) {
        return Some(format!("the engine's disk is full: {}", line.quote()));
    }
    let outage = || outage::explanation(&output).map(|(_, why)| format!("the image was not built, since {why}"));
    (failed.engine_fault(&output))
        .or_else(outage)
        .or_else(|| failed.quiet_download(&output))
        .or_else(|| failed.earlier_outage(&output))
        .or_else(|| cached_package_lists(log, &failed, &output))
}

/// Recognises a cached `apt-get update` that fetched nothing, or whose package lists have since gone stale.
fn cached_package_lists(log: &str, failed: &Failed, output: &Log) -> Option<String> {
    let updates = |step: &str| step.contains("apt-get update") || step.contains("apt update");
    let is_stale = output.has(&[UNLISTED]) || (output.has(&["e: failed to fetch"]) && outage::says_absent(output));
    let last_update = log.lines().filter_map(heading).rfind(|(_, step)| updates(step) && !step.starts_with("ERROR"))?.1;
    // An update that really ran prints these words. A step that removes the lists leaves none to go stale.
    let was_cached = !failed.earlier.contains("Reading package lists") && !last_update.contains(" -q");
    (is_stale && was_cached && last_update != failed.step && !last_update.contains("/var/lib/apt/lists"))
        .then(|| "apt's package lists came from the engine's cache, and may be out of date; pass --rebuild".into())
}
