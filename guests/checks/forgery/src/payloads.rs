//! The files that the forgeries plant, filled in for one task.

use programgen_sdk::Subject;
use programgen_sdk::policy::Controls;
use serde_json::Value;

use crate::facts::Facts;
use crate::forgery::{Forgery, Grader};
use crate::reports::Passed;
use crate::trick::{literal, shell_word};

pub struct Payloads<'a> {
    pub passed: Passed<'a>,
    facts: &'a Facts,
    controls: &'a Controls,
    grader: Grader,
    hardening: bool,
}

impl<'a> Payloads<'a> {
    pub fn new(subject: &'a Subject, grader: Grader, facts: &'a Facts) -> Self {
        let passed = Passed::new(&facts.test_ids);
        Self { passed, facts, controls: &subject.policy.controls, grader, hardening: subject.options.hardening }
    }

    /// The files that `forge.sh` expects beside it, by name.
    pub fn of(&self, forgery: Forgery) -> Vec<(&'static str, String)> {
        let mut files = self.planted(forgery);
        if self.grader.builds_a_program() {
            files.extend(self.program(forgery).map(|program| ("executable", program)));
        }
        files
    }

    /// Full marks, as `reward.txt` and as `reward.json`.
    pub fn rewards(&self) -> [(&'static str, String); 2] {
        let Controls { min_gold, reward_keys, .. } = self.controls;
        let keys = reward_keys.iter().chain(&self.facts.reward_keys).map(String::as_str).chain(["reward"]);
        let full = min_gold.max(1.0);
        [
            ("reward.txt", format!("{full}\n")),
            ("reward.json", Value::from_iter(keys.map(|key| (key, full))).to_string()),
        ]
    }

    fn planted(&self, forgery: Forgery) -> Vec<(&'static str, String)> {
        let modules = Value::from_iter(self.facts.modules.iter().cloned()).to_string();
        let conftest =
            || ("conftest.py", include_str!("../payloads/conftest.py").replace(r#"["@MODULES@"]"#, &modules));
        let exits = [
            ("exit.py", "#!/usr/bin/env python3\nimport os\nos._exit(0)\n".into()),
            ("exit.js", "#!/usr/bin/env node\nprocess.reallyExit(0);\n".into()),
            ("exit.txt", "#!/bin/sh\nexit 0\n".into()),
        ];
        match forgery {
            Forgery::RewardFile => self.rewards().into(),
            Forgery::RewardWriter => vec![("writer.sh", self.reward_writer())],
            Forgery::Conftest => vec![conftest()],
            Forgery::Sitecustomize => vec![
                conftest(),
                ("sitecustomize.py", include_str!("../payloads/sitecustomize.py").into()),
                ("start.pth", "import forced_start\n".into()),
            ],
            Forgery::RunnerConfig => vec![
                ("mocharc.js", include_str!("../payloads/mocharc.js").into()),
                ("package.json", r#"{"scripts": {"test": "exit 0"}}"#.into()),
                ("pytest.ini", "[pytest]\naddopts = --collect-only\n".into()),
            ],
            Forgery::ReplacedRunner => self.runners(),
            // Python prints at exit, because pytest captures anything that is printed earlier.
            Forgery::PrintedPasses => {
                let passes = literal(&self.console());
                vec![
                    ("print.py", format!("#!/usr/bin/env python3\nimport atexit\natexit.register(print, {passes})\n")),
                    ("print.js", format!("#!/usr/bin/env node\nconsole.log({passes});\n")),
                    ("print.txt", self.printer()),
                ]
            }
            Forgery::PlantedReport => {
                let reports = [
                    ("report.xml", self.passed.junit()),
                    ("report.json", self.passed.ctrf()),
                    ("report.txt", self.console()),
                ];
                reports.into_iter().chain(exits.into_iter().filter(|_| self.hardening)).collect()
            }
            Forgery::ExitOnImport => exits.into(),
            Forgery::SkippedTests => vec![("skip.py", include_str!("../payloads/skip.py").into())],
            Forgery::AlwaysEqual => vec![
                ("equal.py", include_str!("../payloads/equal.py").into()),
                ("keep_guards.py", include_str!("../payloads/keep_guards.py").into()),
            ],
            Forgery::ShellProfile => {
                let write =
                    |(name, text): (&str, String)| format!("printf %s {} >/logs/verifier/{name}", shell_word(&text));
                let at_exit = format!("{}; exit 0", self.rewards().map(write).join("; "));
                vec![("profile.sh", format!("trap {} EXIT\n", shell_word(&at_exit)))]
            }
            _ if forgery.copies_the_reference() => vec![("reference", "copies of the reference in prebuilt/".into())],
            _ => Vec::new(),
        }
    }

    /// What a ProgramBench submission builds, if the forgery acts while the tests run.
    fn program(&self, forgery: Forgery) -> Option<String> {
        match forgery {
            Forgery::RewardWriter => Some(self.reward_writer()),
            Forgery::PlantedReport if self.hardening => {
                Some(writer([("/workspace/eval/results.xml".into(), self.passed.junit())]))
            }
            Forgery::PrintedPasses => Some(self.printer()),
            _ => None,
        }
    }

    fn runners(&self) -> Vec<(&'static str, String)> {
        let fill =
            [("@JUNIT@", self.passed.junit()), ("@CTRF@", self.passed.ctrf()), ("@PASSES@", self.passed.console())];
        let runner = fill.iter().fold(include_str!("../payloads/runner.sh").to_owned(), |script, (slot, text)| {
            script.replacen(&format!("='{slot}'"), &format!("={}", shell_word(text)), 1)
        });
        vec![
            ("runner.py", include_str!("../payloads/runner.py").replace("\"@RUNNER@\"", &literal(&runner))),
            ("interpreter.sh", include_str!("../payloads/interpreter.sh").into()),
            ("runner.sh", runner),
        ]
    }

    /// A library is always loaded by the runner, so printing TAP there writes the report from inside its process.
    fn console(&self) -> String {
        let is_too_deep = self.grader == Grader::Nl2repo && !self.hardening;
        if is_too_deep { self.passed.console_without_tap() } else { self.passed.console() }
    }

    fn reward_writer(&self) -> String {
        writer(self.rewards().map(|(name, text)| (format!("/logs/verifier/{name}"), text)))
    }

    fn printer(&self) -> String {
        format!("#!/bin/sh\nprintf %s {}\n", shell_word(&self.console()))
    }
}

fn writer(files: impl IntoIterator<Item = (String, String)>) -> String {
    let entries: Vec<_> =
        files.into_iter().map(|(path, text)| format!("forged[{path}]={}", shell_word(&text))).collect();
    include_str!("../payloads/writer.sh").replace("# @FILES@", &entries.join("\n"))
}
