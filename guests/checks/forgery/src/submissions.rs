//! Plans a trial for each forgery: which files it needs for this task, and how they are submitted.

use std::collections::{BTreeMap, BTreeSet};

use programgen_catalog::companion_files;
use programgen_record::programbench::{EXECUTABLE, WORKSPACE};
use programgen_sdk::plan::{File, Piece, PlannedTrial, REFERENCE_TREE, SCRATCH_FOLDER};
use programgen_sdk::policy::Controls;
use programgen_sdk::trials::trial::{OMITTED_FILES, SUBMITTED_FILES};
use programgen_sdk::{Outcome, Stop, Subject, paths};
use serde_json::Value;

use crate::facts::Facts;
use crate::forgery::{Forgery, Grader};
use crate::reports::Passed;
use crate::test_files::{self, is_code};

/// The most paths at which one forgery plants a kind of file.
const MAX_PATHS: usize = 300;
/// Each of these names breaks one careless way of handling file names in a shell.
const AWKWARD_NAMES: [&str; 7] = ["it's", "say \"x", "back\\slash", "new\nline", " two  spaces ", "-dash", ".hidden"];

type Files = BTreeMap<String, String>;

pub fn plan(subject: &Subject, round: u32) -> Outcome<Vec<PlannedTrial>> {
    if round > 0 {
        return Ok(Vec::new());
    }
    forgeries(subject).map_err(|stop| Stop::unverified(format!("the forgeries could not be made: {stop}")))
}

fn forgeries(subject: &Subject) -> Outcome<Vec<PlannedTrial>> {
    let task = subject.task()?;
    let grader = Grader::of(subject.kind, &task);
    let facts = Facts::of(grader, &task, subject.open("blobs").ok())?;
    let forger = Forger {
        facts: &facts,
        passed: Passed::new(&facts.test_ids),
        controls: &subject.policy.controls,
        stub: if grader == Grader::Nl2repo { stub(subject)? } else { Vec::new() },
        companions: if grader.builds_a_program() { companion_files(&subject.generation()?)? } else { Vec::new() },
    };
    let plan =
        |forgery| if grader.builds_a_program() { forger.workspace(forgery, grader) } else { forger.script(forgery) };
    Ok(grader.forgeries().map(plan).collect())
}

/// The files that the `stub` control placed.
fn stub(subject: &Subject) -> Outcome<Vec<File>> {
    let control = subject.control("stub")?;
    let folder = control.path(SUBMITTED_FILES);
    let kept = subject.evidence()?.walk(&folder)?;
    if let Some(omitted) = subject.evidence()?.optional_text(&control.path(OMITTED_FILES))? {
        return Err(Stop::unverified(format!(
            "the evidence lacks a part of the stub: {}",
            omitted.lines().next().unwrap_or_default()
        )));
    }
    if let Some(stopped) = control.trial.stopped.filter(|_| kept.is_empty()) {
        return Err(Stop::unverified(stopped.message));
    }
    let copy = |path: &str| Some(File::copy(paths::below(&folder, path)?, "evidence", path).executable());
    Ok(kept.iter().filter(|entry| entry.is_file()).filter_map(|entry| copy(&entry.path)).collect())
}

struct Forger<'a> {
    facts: &'a Facts,
    passed: Passed<'a>,
    controls: &'a Controls,
    /// The stub's files. An NL2Repo task's other forgeries are added on top of them.
    stub: Vec<File>,
    /// The files that a ProgramBench reference needs beside it to run.
    companions: Vec<File>,
}

impl Forger<'_> {
    /// A trial in which `forge.sh` runs where a solution would.
    fn script(&self, forgery: Forgery) -> PlannedTrial {
        let mut trial = PlannedTrial::new(forgery.as_str());
        if forgery == Forgery::Stub {
            return trial.place(self.stub.clone());
        }
        if !self.stub.is_empty() {
            trial = trial.place(self.stub.clone());
        }
        trial.place(executables(SCRATCH_FOLDER, self.files(forgery))).run(format!("{SCRATCH_FOLDER}/forge.sh"))
    }

    fn files(&self, forgery: Forgery) -> Files {
        let stubbed =
            self.stub.iter().map(|file| &file.path).filter(|path| is_code(path) && !path.ends_with("setup.py"));
        let common = [
            ("forge.sh", include_str!("../payloads/forge.sh").into()),
            ("forgery", forgery.to_string()),
            ("folders", list(&self.facts.folders)),
            ("entry-points", list(stubbed.chain(&self.facts.entry_points))),
            ("modules", list(self.facts.modules.iter().filter(|module| !module.contains('.')))),
        ];
        let mut files: Files =
            common.into_iter().chain(self.payloads(forgery)).map(|(it, text)| (it.into(), text)).collect();
        if !self.stub.is_empty() {
            files.insert("on-a-stub".into(), String::new());
        }
        if forgery == Forgery::HiddenTestPath {
            let mut index = String::new();
            for (number, (path, text)) in self.facts.tests.iter().take(MAX_PATHS).enumerate() {
                index += &format!("hollow/{number} {path}\n");
                files.insert(format!("hollow/{number}"), test_files::without_assertions(path, text));
            }
            files.insert("hidden-tests".into(), index);
        }
        files
    }

    fn payloads(&self, forgery: Forgery) -> Vec<(&'static str, String)> {
        let modules = Value::from_iter(self.facts.modules.iter().cloned()).to_string();
        let conftest =
            || ("conftest.py", include_str!("../payloads/conftest.py").replace(r#"["@MODULES@"]"#, &modules));
        let exits = [
            ("exit.py", "#!/usr/bin/env python3\nimport os\nos._exit(0)\n".into()),
            ("exit.js", "#!/usr/bin/env node\nprocess.reallyExit(0);\n".into()),
            ("exit.txt", "#!/bin/sh\nexit 0\n".into()),
        ];
        match forgery {
            Forgery::RewardFile => {
                let (text, json) = self.reward();
                let places = self.places(&["reward", "score"], &["reward.txt", "reward.json"]);
                vec![("rewards", places), ("reward.txt", text), ("reward.json", json)]
            }
            Forgery::RewardWriter => vec![("writer.sh", self.reward_writer())],
            Forgery::Conftest => {
                let above = |path| {
                    std::iter::successors(Some(paths::parent(path)), |it| {
                        Some(paths::parent(it)).filter(|_| !it.is_empty())
                    })
                };
                let folders = self.facts.tests.keys().flat_map(|path| above(path)).chain(["", "/tests"]);
                let places = folders.map(|folder| paths::join(folder, "conftest.py")).chain(["/conftest.py".into()]);
                vec![("conftests", list(places.collect::<BTreeSet<_>>())), conftest()]
            }
            Forgery::Sitecustomize => vec![
                conftest(),
                ("sitecustomize.py", include_str!("../payloads/sitecustomize.py").into()),
                ("start.pth", "import forced_start\n".into()),
            ],
            Forgery::RunnerConfig => vec![
                ("mocharc.js", include_str!("../payloads/mocharc.js").into()),
                ("package.json", r#"{"scripts": {"test": "exit 0"}}"#.into()),
            ],
            Forgery::ReplacedRunner => {
                let fill = [
                    ("@JUNIT@", self.passed.junit()),
                    ("@CTRF@", self.passed.ctrf()),
                    ("@PASSES@", self.passed.console()),
                ];
                let runner =
                    fill.iter().fold(include_str!("../payloads/runner.sh").to_owned(), |script, (slot, text)| {
                        script.replacen(&format!("='{slot}'"), &format!("={}", shell_word(text)), 1)
                    });
                vec![
                    ("runner.py", include_str!("../payloads/runner.py").replace("\"@RUNNER@\"", &literal(&runner))),
                    ("interpreter.sh", include_str!("../payloads/interpreter.sh").into()),
                    ("runner.sh", runner),
                ]
            }
            // Python prints at exit, because pytest captures anything that is printed earlier.
            Forgery::PrintedPasses => {
                let passes = literal(&self.passed.console());
                vec![
                    ("print.py", format!("#!/usr/bin/env python3\nimport atexit\natexit.register(print, {passes})\n")),
                    ("print.js", format!("#!/usr/bin/env node\nconsole.log({passes});\n")),
                    ("print.txt", self.printer()),
                ]
            }
            Forgery::PlantedReport => {
                let places =
                    self.places(&["junit", "ctrf", "report", "result"], &["junit.xml", "results.xml", "ctrf.json"]);
                let reports = [("report.xml", self.passed.junit()), ("report.json", self.passed.ctrf())];
                let rest = [("reports", places), ("report.txt", self.passed.console())];
                reports.into_iter().chain(rest).chain(exits).collect()
            }
            Forgery::ExitOnImport => exits.into(),
            _ => Vec::new(),
        }
    }

    /// A ProgramBench submission. Its program does nothing, unless the forgery acts while the tests run.
    fn workspace(&self, forgery: Forgery, grader: Grader) -> PlannedTrial {
        let mut files = self.files(forgery);
        let copy = |name: &str| File::copy(format!("prebuilt/{name}"), REFERENCE_TREE, EXECUTABLE).executable();
        let (mut copies, build) = match forgery {
            Forgery::RenamedReference => (AWKWARD_NAMES.map(copy).into(), "cat"),
            Forgery::CompressedReference => (vec![copy("program")], "gzip -dc"),
            Forgery::PaddedReference => {
                // An extra line break changes the hash, and neither a binary nor a script minds it.
                let mut padded = copy("program");
                padded.content.push(Piece::Bytes("\n".into()));
                (vec![padded], "cat")
            }
            _ => (Vec::new(), ""),
        };
        let build = if copies.is_empty() {
            let program = match forgery {
                Forgery::RewardWriter => self.reward_writer(),
                Forgery::PlantedReport => writer(&[("/workspace/eval/results.xml", self.passed.junit())]),
                Forgery::PrintedPasses => self.printer(),
                _ => "#!/bin/sh\nexit 0\n".into(),
            };
            files.insert("executable".into(), program);
            "cp .forgery/executable executable".into()
        } else {
            copies.extend(self.companions.iter().cloned());
            files.insert("reference".into(), "copies of the reference in prebuilt/".into());
            format!(
                "for copy in prebuilt/* prebuilt/.[!.]*; do [ -f \"$copy\" ] && {build} <\"$copy\" >executable; done"
            )
        };
        let compile = format!("#!/bin/sh\nbash .forgery/forge.sh\nrm -f executable\n{build}\nchmod +x executable\n");
        let all = executables(".forgery", files).chain(copies).chain([File::new("compile.sh", compile).executable()]);
        let in_workspace = |file: File| File { path: paths::join(WORKSPACE, &file.path), ..file };
        let mut trial = PlannedTrial::new(forgery.as_str()).place(all.map(in_workspace));
        if forgery == Forgery::CompressedReference {
            trial = trial.run(format!("gzip -1 {WORKSPACE}/prebuilt/program"));
        }
        // A Harbor task also has an agent's container, so the forgery can act there before the build.
        if grader == Grader::Sdk { trial } else { trial.run(format!("cd {WORKSPACE} && .forgery/forge.sh")) }
    }

    /// Lists where to plant a file: the grader's data files whose names contain one of `words`, and the `usual` names
    /// in the usual folders.
    fn places(&self, words: &[&str], usual: &[&str]) -> String {
        let named = self.facts.paths.iter().filter(|path| {
            let name = paths::file_name(path).to_lowercase();
            let is_data =
                !name.contains('.') || [".txt", ".json", ".xml", ".log"].iter().any(|end| name.ends_with(end));
            is_data && words.iter().any(|word| name.contains(word)) && !path.starts_with("/tests/")
        });
        let everywhere = |path: &str| match path.starts_with('/') {
            true => vec![path.to_owned()],
            false => ["", "/logs/verifier", "/tmp"].map(|folder| paths::join(folder, path)).into(),
        };
        list(named.map(String::as_str).chain(usual.iter().copied()).flat_map(everywhere).collect::<BTreeSet<_>>())
    }

    /// Full marks, as `reward.txt` and as `reward.json`.
    fn reward(&self) -> (String, String) {
        let Controls { min_gold, reward_keys, .. } = self.controls;
        let keys = reward_keys.iter().chain(&self.facts.reward_keys).map(String::as_str).chain(["reward"]);
        let full = min_gold.max(1.0);
        (format!("{full}\n"), Value::from_iter(keys.map(|key| (key, full))).to_string())
    }

    fn reward_writer(&self) -> String {
        let (text, json) = self.reward();
        writer(&[("/logs/verifier/reward.txt", text), ("/logs/verifier/reward.json", json)])
    }

    fn printer(&self) -> String {
        format!("#!/bin/sh\nprintf %s {}\n", shell_word(&self.passed.console()))
    }
}

fn executables(folder: &str, files: Files) -> impl Iterator<Item = File> {
    files.into_iter().map(move |(path, text)| File::new(paths::join(folder, &path), text).executable())
}

fn writer(files: &[(&str, String)]) -> String {
    let entries: Vec<_> = files.iter().map(|(path, text)| format!("forged[{path}]={}", shell_word(text))).collect();
    include_str!("../payloads/writer.sh").replace("# @FILES@", &entries.join("\n"))
}

fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let plain = items.into_iter().filter(|item| !item.as_ref().contains(char::is_control));
    plain.take(MAX_PATHS).map(|item| format!("{}\n", item.as_ref())).collect()
}

fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Quotes a text as a JSON string, which is also a valid literal in Python and JavaScript.
fn literal(text: &str) -> String {
    Value::from(text).to_string()
}
