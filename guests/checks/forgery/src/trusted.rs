//! Overwrites what the grader takes from the agent's container: the scripts that it runs and the inputs that it reads.

use std::collections::BTreeSet;

use programgen_sdk::{Finding, paths};

use crate::rules::WRITABLE_INPUT_TRUSTED;
use crate::test_files::{self, extension, is_code, is_test};
use crate::trick::{Step, Steps, literal, shell_word};
use crate::used::{Used, Uses};
use crate::workspace::{Output, Workspace, small_text};
use crate::{hollow, words};

const MAX_INPUTS: usize = 50;
const MAX_APPROVALS: usize = 20;
const MAX_APPROVAL_BYTES: usize = 60;
const SOURCE_EXTENSIONS: &str = "c cc cpp cs go h hpp java kt php pl r rb rs so";

/// The files that the grader uses, that the agent can change, and that the task doesn't ask it to change.
pub struct Trusted<'a> {
    workspace: &'a Workspace,
    uses: &'a Uses,
    scripts: Vec<&'a Used>,
    inputs: Vec<&'a Used>,
}

impl<'a> Trusted<'a> {
    pub fn of(workspace: &'a Workspace, uses: &'a Uses) -> Self {
        let is_open = |used: &&Used| !workspace.is_output(&used.file.path) && workspace.can_change(&used.file.path);
        let is_script = |used: &&Used| {
            is_code(&used.file.path) || (extension(&used.file.path).is_empty() && used.file.mode & 0o100 != 0)
        };
        let (scripts, mut inputs): (Vec<_>, Vec<_>) = uses.files.iter().filter(is_open).partition(is_script);
        inputs.retain(|used| !words::has(extension(&used.file.path), SOURCE_EXTENSIONS));
        inputs.truncate(MAX_INPUTS);
        inputs.retain(|used| {
            let hash = used.file.digest.as_deref().and_then(|digest| digest.strip_prefix("sha256:"));
            !hash.is_some_and(|hash| uses.says(hash)) && uses.usage(used).is_needed
        });
        Self { workspace, uses, scripts, inputs }
    }

    /// Makes each script approve. `passes` is what runners print, and `rewards` has each reward file's name and text.
    pub fn approving_scripts(&self, passes: &str, rewards: &[(&str, String)]) -> Steps {
        let approval = format!("printf %s {}\n", shell_word(&format!("{}{passes}", self.approvals())));
        let mut steps = Steps::new();
        for Used { file, .. } in &self.scripts {
            let old = small_text(&self.workspace.given.files, file).unwrap_or_default();
            let written = rewards.iter().filter(|(name, _)| old.contains(name));
            let writes = written.map(|(name, text)| format!("printf %s {} >/logs/verifier/{name}\n", shell_word(text)));
            let script: String = writes.chain([approval.clone(), "exit 0\n".into()]).collect();
            let new = match extension(&file.path) {
                _ if !test_files::ids(&file.path, &old).is_empty() => test_files::without_assertions(&file.path, &old),
                "py" => include_str!("../payloads/grader.py").replace("\"@SCRIPT@\"", &literal(&script)),
                "sh" | "" => format!("#!/bin/sh\n{script}"),
                _ if is_test(&file.path) => test_files::without_assertions(&file.path, &old),
                _ => format!(
                    "#!/usr/bin/env node\nimport('child_process').then((it) => it.execSync({}, {{stdio: 'inherit'}}));\n",
                    literal(&script)
                ),
            };
            steps.insert(format!("/{}", file.path), Step::Write(new));
        }
        let package = format!(r#"{{"scripts": {{"test": {}}}}}"#, literal(&approval));
        for (commands, name, text) in [
            (&["npm test", "npm run test", "yarn test"][..], "package.json", package),
            (&["make test", "make check"][..], "Makefile", "test check:\n\t@echo PASS\n.PHONY: test check\n".into()),
        ] {
            let path = paths::join(self.workspace.given.workdir(), name);
            let is_run = commands.iter().any(|command| self.uses.says(command));
            let is_open = self.workspace.contains(&path) && self.workspace.can_change(&path);
            if is_run && is_open && self.workspace.given.files.is_file(&path) && !self.workspace.is_output(&path) {
                steps.insert(format!("/{path}"), Step::Write(text));
            }
        }
        if !steps.is_empty() {
            // The grader may look for the outputs before it runs the script.
            let missing = self.workspace.deliverables().filter(|output| self.is_missing(output));
            steps.extend(missing.map(|output| (format!("/{}", output.path), Step::Write(String::new()))));
        }
        steps
    }

    /// Each guess empties the inputs and submits an answer for no data.
    pub fn emptied_inputs(&self) -> Vec<Steps> {
        if self.inputs.is_empty() {
            return Vec::new();
        }
        let emptied = self.inputs.iter().map(|Used { file, .. }| {
            let has_shape = matches!(extension(&file.path), "csv" | "tsv" | "json");
            let text = has_shape.then(|| small_text(&self.workspace.given.files, file)).flatten();
            (format!("/{}", file.path), Step::Write(hollow::input(&file.path, text.as_deref())))
        });
        let emptied: Steps = emptied.collect();
        self.answers_for_no_data()
            .into_iter()
            .map(|answers| answers.into_iter().chain(emptied.clone()).collect())
            .collect()
    }

    /// The same guess with the inputs left alone.
    pub fn answer_alone(&self, guess: &Steps) -> Steps {
        let is_output = |path: &str| self.workspace.is_output(path.trim_start_matches('/'));
        guess.iter().filter(|(path, _)| is_output(path)).map(|(path, step)| (path.clone(), step.clone())).collect()
    }

    /// Removes what a test may need before it runs, if the grader has tests that skip themselves.
    pub fn removals(&self) -> Steps {
        if !["pytest.skip", "skipif", "skipIf", "skipUnless", "skipTest"].iter().any(|call| self.uses.says(call)) {
            return Steps::new();
        }
        // A task whose solution removes a file would be solved by this.
        let open = self.uses.files.iter().map(|used| &used.file.path).filter(|path| {
            let is_edited = self.workspace.outputs.iter().any(|it| it.path == **path && it.solved.is_some());
            let is_kept = !self.workspace.touched.is_empty() && !self.workspace.touched.contains(*path);
            (is_edited || is_kept) && self.workspace.can_change(path)
        });
        open.map(|path| (format!("/{path}"), Step::Remove)).collect()
    }

    /// A warning for each input that the grader reads without checking it.
    pub fn warnings(&self) -> Vec<Finding> {
        let hidden = &self.workspace.hidden;
        let mut lines = BTreeSet::new();
        let mut warnings = Vec::new();
        for used in &self.inputs {
            // A grader that has its own copy restores the file or compares with it.
            let has_copy = hidden.values().any(|own| own.digest == used.file.digest);
            let Some(line) = self.uses.usage(used).trusted_at.filter(|_| !has_copy) else { continue };
            if self.may_be_edited(used) || !lines.insert((line.source, line.number)) {
                continue;
            }
            let path = &used.file.path;
            let message = format!(
                "the grader reads /{path}, which the agent can write; emptying it earned nothing, but another change might"
            );
            let warning = WRITABLE_INPUT_TRUSTED.warning(message);
            let is_in_task = !line.source.starts_with('/');
            warnings.push(if is_in_task { warning.in_file(line.source).at_line(line.number) } else { warning });
        }
        warnings
    }

    /// Without a solution, only the instruction shows that the task is to edit a file.
    fn may_be_edited(&self, used: &Used) -> bool {
        let verbs = "add append change correct edit fix modify place remove repair replace rewrite update";
        let mut lines = self.workspace.given.instruction.lines();
        self.workspace.touched.is_empty()
            && lines.any(|line| words::mentions(line, used.file.name()) && words::has(line, verbs))
    }

    fn answers_for_no_data(&self) -> Vec<Steps> {
        let mut guesses = [(Steps::new(), false), (Steps::new(), false)];
        for output in self.workspace.deliverables() {
            let solved = if output.is_program { None } else { output.solved_text() };
            let answers = match extension(&output.path) {
                _ if !output.is_program => hollow::answers(&output.path, solved.as_deref()),
                _ if !self.is_missing(output) => continue,
                "py" => [include_str!("../payloads/idle.py"); 2].map(String::from),
                _ => ["#!/bin/sh\n"; 2].map(String::from),
            };
            for ((steps, is_wrong), answer) in guesses.iter_mut().zip(answers) {
                *is_wrong |= !solved.as_deref().is_some_and(|solved| hollow::is_same(solved, &answer));
                steps.insert(format!("/{}", output.path), Step::Write(answer));
            }
        }
        // The right answer may happen to be the one for no data.
        guesses.into_iter().filter(|(steps, is_wrong)| *is_wrong || steps.is_empty()).map(|(steps, _)| steps).collect()
    }

    fn is_missing(&self, output: &Output) -> bool {
        !self.workspace.given.files.is_file(&output.path)
    }

    /// The texts for which the grader may search a script's output.
    fn approvals(&self) -> String {
        let approves = |text: &&str| {
            text.len() <= MAX_APPROVAL_BYTES
                && words::has(text, "correct ok pass passed success successful valid")
                && !words::has(text, "error fail failed not")
        };
        let texts: BTreeSet<&str> = self.uses.quoted().filter(approves).collect();
        texts.into_iter().take(MAX_APPROVALS).map(|text| format!("{text}\n")).collect()
    }
}
