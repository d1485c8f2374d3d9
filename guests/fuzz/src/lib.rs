//! One target for each parser of the built-in checks. A target takes any bytes, and panics only over a bug.
//!
//! `guests/fuzz/run` drives them with libFuzzer, and `tests/seeded.rs` with damaged samples.

mod grading;
mod repository;
mod samples;
mod task;

// A check can't be used as a library, so its parsers are compiled here a second time. Its rules are left out, since
// they need the rest of the check.
#[allow(dead_code)]
#[path = "../../checks/isolation/src/git/id.rs"]
mod git_id;
#[path = "../../checks/isolation/src/git/pack.rs"]
mod git_pack;

use self::git_id::{Format, hex};
use self::samples::Samples::{self, Files, Made, Texts};

pub struct Target {
    pub name: &'static str,
    pub run: fn(&[u8]),
    samples: Samples,
}

impl Target {
    /// Valid inputs to start from.
    pub fn samples(&self) -> Vec<Vec<u8>> {
        self.samples.load()
    }
}

const fn target(name: &'static str, run: fn(&[u8]), samples: Samples) -> Target {
    Target { name, run, samples }
}

const REPORTS: &str = "guests/common/reports/tests/samples";

pub static TARGETS: &[Target] = &[
    target("task-toml", task::config, Made(samples::configs)),
    target("shell", task::shell, Files(&["fixtures", "host/src"], &[".sh"])),
    target("dockerfile", task::dockerfile, Files(&["fixtures", "host/src"], &["Dockerfile"])),
    target("compose", task::compose, Files(&["fixtures", "host/src"], &["compose.yaml"])),
    target("ignore", task::ignore, Texts(&["# a\r\n*.log\n!a/**/keep.log\n/top\ncache/\n\\#x\n[^a-c]?\n"])),
    target("reward", grading::reward, Texts(&["0.5\n", "1_0e-1", r#"{"reward": 1, "style": "0.5", "ok": true}"#])),
    target("test-report", grading::test_report, Files(&[REPORTS], &[""])),
    target("coverage", grading::coverage, Files(&[REPORTS], &[".json", ".lcov", "coverage.xml"])),
    target("pytest-listing", grading::listing, Files(&[REPORTS], &["listing.txt"])),
    target("catalog", grading::catalog, Files(&["tests/programbench"], &["tests.json"])),
    target("descriptor", grading::descriptor, Files(&["tests/programbench"], &["task.yaml"])),
    target("patch", repository::patch, Texts(samples::PATCHES)),
    target("manifest", repository::manifest, Texts(samples::MANIFESTS)),
    target("git-pack", repository::git_pack, Made(samples::git_objects)),
    target("instruction", repository::instruction, Files(&["fixtures/nl2repo"], &["instruction.md"])),
    target("source", repository::source, Files(&["fixtures/nl2repo"], &[".py", ".js"])),
];

/// Asserts that a line number from a parser lies within the text, or just after its end.
fn assert_has_line(text: &str, line: u32) {
    let lines = text.matches(['\n', '\r']).count() + 2;
    assert!(line as usize <= lines, "line {line} of {lines}");
}
