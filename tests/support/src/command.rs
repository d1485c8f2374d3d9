use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::{Folder, Scratch};

/// A call of the real program. It sees none of the user's policy, and shares one cache with the other tests.
pub struct Programgen(pub Command);

impl Programgen {
    pub fn new<S: AsRef<OsStr>>(arguments: impl IntoIterator<Item = S>) -> Self {
        Self::through(Self::binary(), arguments)
    }

    /// A call of another program, such as a shell, that will start programgen.
    pub fn through<S: AsRef<OsStr>>(program: impl AsRef<OsStr>, arguments: impl IntoIterator<Item = S>) -> Self {
        let mut command = Command::new(program);
        let home = Self::home();
        command.args(arguments).stdin(Stdio::null()).env_remove("PROGRAMBENCH_BLOB_DIR").env_remove("RUST_BACKTRACE");
        command.envs(
            [("XDG_CACHE_HOME", "cache"), ("XDG_DATA_HOME", "data"), ("XDG_CONFIG_HOME", "config")]
                .map(|(variable, folder)| (variable, home.join(folder))),
        );
        Self(command)
    }

    pub fn binary() -> PathBuf {
        std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("programgen")
    }

    /// A folder that outlives a test, inside Cargo's build folder.
    pub fn home() -> PathBuf {
        Self::binary().with_file_name("test-home")
    }

    #[must_use]
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.0.arg(argument);
        self
    }

    #[must_use]
    pub fn args<S: AsRef<OsStr>>(mut self, arguments: impl IntoIterator<Item = S>) -> Self {
        self.0.args(arguments);
        self
    }

    #[must_use]
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    #[must_use]
    pub fn current_dir(mut self, folder: &Path) -> Self {
        self.0.current_dir(folder);
        self
    }

    pub fn run(mut self) -> Output {
        self.0.output().unwrap().into()
    }

    /// Finishes a `verify` call on one task: adds JSON output and a fresh folder of evidence, and runs it.
    #[track_caller]
    pub fn verified(self) -> Verification {
        let scratch = Scratch::new();
        let evidence = scratch.folder("evidence");
        let output = self.args(["--format", "json", "--evidence"]).arg(&evidence).run();
        let result = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("no result: {output:#?}"));
        Verification { result, evidence, output, _scratch: scratch }
    }
}

/// Runs programgen in a folder, with the arguments split at spaces.
pub fn run(folder: &Path, arguments: &str) -> Output {
    Programgen::new(arguments.split(' ')).current_dir(folder).run()
}

#[derive(Debug)]
pub struct Output {
    /// -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

impl Output {
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that stdout or stderr holds a text.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// One task's result, with its evidence.
pub struct Verification {
    pub result: Value,
    pub evidence: Folder,
    pub output: Output,
    _scratch: Scratch,
}

impl Verification {
    /// Runs `programgen verify TASK FLAGS`.
    #[track_caller]
    pub fn of(task: &Path, flags: &[&str]) -> Self {
        Programgen::new(["verify"]).arg(task).args(flags).verified()
    }

    #[track_caller]
    pub fn check(&self, id: &str) -> &Value {
        let found = self.result["checks"].as_array().unwrap().iter().find(|check| check["id"] == id);
        found.unwrap_or_else(|| panic!("{id} is not listed: {}", self.digest()))
    }

    /// Asserts the overall status, and the exit status that goes with it.
    #[track_caller]
    pub fn is(&self, status: &str) -> &Self {
        assert_eq!(self.result["status"], status, "{}", self.digest());
        self.output.exits([("passed", 0), ("failed", 1), ("unverified", 3)].iter().find(|s| s.0 == status).unwrap().1);
        self
    }

    #[track_caller]
    pub fn passed(&self, check: &str) -> &Self {
        assert_eq!(self.check(check)["status"], "passed", "{:#}", self.check(check));
        self
    }

    /// Asserts that a check failed with this rule, and returns the finding.
    #[track_caller]
    pub fn failed(&self, check: &str, rule: &str) -> &Value {
        assert_eq!(self.check(check)["status"], "failed", "{:#}", self.check(check));
        self.finding(check, rule)
    }

    /// Asserts that a check is unverified, for a reason that holds this text.
    #[track_caller]
    pub fn unverified(&self, check: &str, cause: &str) -> &Self {
        let check = self.check(check);
        assert!(check["status"] == "unverified" && check["reason"].as_str().unwrap().contains(cause), "{check:#}");
        self
    }

    #[track_caller]
    pub fn finding(&self, check: &str, rule: &str) -> &Value {
        let found = self.check(check)["findings"].as_array().unwrap().iter().find(|finding| finding["rule"] == rule);
        found.unwrap_or_else(|| panic!("no {rule} in {:#}", self.check(check)))
    }

    #[track_caller]
    pub fn rules(&self, check: &str) -> Vec<&str> {
        let findings = self.check(check)["findings"].as_array().unwrap();
        findings.iter().map(|finding| finding["rule"].as_str().unwrap()).collect()
    }

    fn digest(&self) -> String {
        let line = |check: &Value| format!("\n{} {} {}", check["status"], check["id"], check["reason"]);
        let checks: String = self.result["checks"].as_array().unwrap().iter().map(line).collect();
        format!("errors: {}{checks}", self.result["errors"])
    }
}
