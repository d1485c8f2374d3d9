//! Snapshots of what the command line prints for people. After a deliberate change, write them again with
//! `INSTA_UPDATE=always tests/run fast -- output::`, and read the difference.

use programgen_test_support::{Programgen, Scratch, sound_task};
use regex_automata::meta::Regex;

/// What differs between machines, runs or builds, and what stands for it in a snapshot.
const UNSTABLE: [(&str, &str); 2] = [("[0-9a-f]{64}", "[HASH]"), ("runs/[0-9]+-[0-9a-f]+", "runs/[RUN]")];

/// Calls of programgen in one scratch folder, each with its output and its exit status.
struct Transcript {
    folder: Scratch,
    text: String,
}

impl Transcript {
    /// The folder starts with a sound task in `task`.
    fn new() -> Self {
        let folder = Scratch::new();
        sound_task(&folder, "task");
        Self { folder, text: String::new() }
    }

    /// Runs programgen, with the arguments split at spaces, and returns its standard output.
    fn run(&mut self, arguments: &str) -> String {
        let mut call = Programgen::new(arguments.split_whitespace()).current_dir(&self.folder);
        call.0.env_remove("CLICOLOR_FORCE").env("COLUMNS", "100");
        let output = call.env("DOCKER_HOST", format!("unix://{}/no-engine.sock", self.folder.display())).run();
        self.text += &format!("$ programgen {arguments}\n{}", output.stdout);
        if !output.stderr.is_empty() {
            self.text += &format!("[stderr]\n{}", output.stderr);
        }
        self.text += &format!("[exit status {}]\n\n", output.code);
        output.stdout
    }

    #[track_caller]
    fn assert_matches(&self, snapshot: &str) {
        let mut text = self.text.replace(self.folder.to_str().unwrap(), "[FOLDER]");
        for (pattern, mark) in UNSTABLE {
            let found: Vec<_> = Regex::new(pattern).unwrap().find_iter(&text).collect();
            found.iter().rev().for_each(|found| text.replace_range(found.range(), mark));
        }
        insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(snapshot, text);
        });
    }
}

/// The names under "Commands:" in a help text.
fn subcommands(help: &str) -> Vec<&str> {
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !name.is_empty() && *name != "help").collect()
}

#[test]
fn the_help_of_every_command() {
    let mut transcript = Transcript::new();
    let mut waiting = vec!["--help".to_owned()];
    while let Some(call) = waiting.pop() {
        let help = transcript.run(&call);
        waiting.extend(subcommands(&help).iter().rev().map(|name| call.replace("--help", &format!("{name} --help"))));
    }
    transcript.assert_matches("help");
}

#[test]
fn a_task_that_passes() {
    let mut transcript = Transcript::new();
    transcript.run("verify task --level layout");
    transcript.run("verify task --level quality --evidence evidence");
    transcript.assert_matches("verify-passed");
}

#[test]
fn a_task_that_fails() {
    let mut transcript = Transcript::new();
    transcript.folder.replace("task/tests/test.sh", "\n", "\r\n").remove("task/instruction.md");
    transcript.run("verify task --level quality --evidence evidence");
    transcript.assert_matches("verify-failed");
}

#[test]
fn a_task_that_is_unverified_for_want_of_docker() {
    let mut transcript = Transcript::new();
    transcript.run("verify task --evidence evidence");
    transcript.assert_matches("verify-unverified");
}

#[test]
fn a_dataset() {
    let mut transcript = Transcript::new();
    sound_task(&transcript.folder, "set/sound");
    sound_task(&transcript.folder, "set/no-instruction").remove("instruction.md");
    for name in ["set/crlf-1", "set/crlf-2"] {
        sound_task(&transcript.folder, name).replace("solution/solve.sh", "\n", "\r\n");
    }
    transcript.folder.link("set/gone", "../nowhere");
    transcript.run("verify set --level quality --jobs 1 --evidence evidence");
    transcript.assert_matches("dataset");
}

#[test]
fn audits_that_pass_and_fail() {
    let mut transcript = Transcript::new();
    programgen_test_support::run(&transcript.folder, "verify task --level quality --evidence evidence").exits(0);
    transcript.run("audit evidence --task task");
    transcript.folder.append("task/instruction.md", "More.").write("task/tests/new.txt", "");
    transcript.run("audit evidence --task task");
    transcript.assert_matches("audit");
}

#[test]
fn the_pages_of_a_rule_and_of_a_check() {
    let mut transcript = Transcript::new();
    transcript.run("explain script_crlf");
    transcript.run("explain rerun");
    transcript.assert_matches("explain");
}

#[test]
fn the_list_of_checks() {
    let mut transcript = Transcript::new();
    transcript.run("checks list");
    transcript.assert_matches("checks-list");
}

#[test]
fn wrong_calls() {
    let mut transcript = Transcript::new();
    transcript.folder.write("taken/file", "").write("typo.toml", "[tests]\nmin_activ = 1\n");
    for call in [
        "verfiy task",
        "verify",
        "verify absent",
        "verify task --level fast",
        "verify task --only glod",
        "verify task --evidence taken",
        "verify task --config typo.toml",
        "audit taken",
        "audit taken --task task",
        "explain script_crfl",
    ] {
        transcript.run(call);
    }
    transcript.assert_matches("wrong-calls");
}
