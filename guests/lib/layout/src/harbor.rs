//! What Harbor needs before it starts a trial.

use std::collections::BTreeSet;

use programgen_harbor::ignore::{HARBORIGNORE, HarborIgnore};
use programgen_harbor::{CONFIG_FILE, ImageSource, MAX_CONFIG_BYTES, Plan, Problem, Reading, StepPlan, TaskConfig};
use programgen_sdk::{Entry, EntryKind, FileError, Finding, Outcome, Report, Rule, Severity, Tree, paths, text};

use crate::entries::weighed_entries;
use crate::required::{MISNAMED_FILE, other_spelling};
use crate::{ignore, require_file};

/// The top-level names that a trial or a check reads. A fault elsewhere stops nothing.
const INPUTS: &[&str] =
    &[CONFIG_FILE, "instruction.md", "environment", "tests", "solution", "steps", "generation", "generation.json"];

/// A task's configuration and the trial that follows from it.
pub struct HarborTask {
    /// If the reading has errors, the plan is a guess.
    pub reading: Reading,
    pub plan: Plan,
}

impl HarborTask {
    pub fn load(task: &Tree) -> Result<Self, FileError> {
        let reading = TaskConfig::read(&task.read_at(CONFIG_FILE, 0, MAX_CONFIG_BYTES + 1)?);
        let plan = reading.config.plan(&|path| task.stat(path).is_ok());
        Ok(Self { reading, plan })
    }

    /// A finding at the place of a problem in `task.toml`.
    pub fn finding(severity: Severity, rule: Rule, problem: &Problem) -> Finding {
        Finding { line: problem.line, ..rule.finding(severity, &problem.message).in_file(CONFIG_FILE) }
    }
}

/// Checks a Harbor task's layout. It returns the task unless `task.toml` is missing or refused.
pub fn harbor(task: &Tree, report: &mut Report) -> Outcome<Option<HarborTask>> {
    let all = task.walk("")?;
    let filter = ignore::of_uploads(task, &all, report)?;
    let weigh = |entry: &Entry| {
        let is_input = INPUTS.iter().any(|input| paths::below(input, &entry.path).is_some());
        let skipped = entry.kind != EntryKind::File && filter.excludes(&entry.path, task.is_dir(&entry.path));
        (!skipped).then_some(if is_input { Severity::Error } else { Severity::Warning })
    };
    weighed_entries(task, &weigh, report)?;
    for entry in all.iter().filter(|entry| entry.name() == HARBORIGNORE) {
        if HarborIgnore::applies_in(paths::parent(&entry.path)) {
            require_file(task, &entry.path, "Harbor reads it for patterns", report);
        }
    }

    let Some(loaded) = configuration(task, report)? else {
        report.unverified("the other required files depend on task.toml, so they were not checked");
        return Ok(None);
    };
    let mut files = Files { task, filter, report, seen: BTreeSet::new() };
    files.environment(&loaded.plan);
    for step in &loaded.plan.steps {
        files.instruction(step)?;
        files.tests(step, &loaded.plan);
        files.solution(step, &loaded.plan);
    }
    files.undeclared_steps(&loaded.plan)?;
    report.metric("steps", loaded.plan.steps.len());
    Ok(Some(loaded))
}

fn configuration(task: &Tree, report: &mut Report) -> Outcome<Option<HarborTask>> {
    if !require_file(task, CONFIG_FILE, "it configures the task", report) {
        return Ok(None);
    }
    let loaded = HarborTask::load(task)?;
    for problem in &loaded.reading.errors {
        report.add(HarborTask::finding(Severity::Error, INVALID_CONFIG, problem));
    }
    Ok(loaded.reading.errors.is_empty().then_some(loaded))
}

struct Files<'a> {
    task: &'a Tree,
    filter: HarborIgnore,
    report: &'a mut Report,
    /// The files that were already reported, since steps share files.
    seen: BTreeSet<String>,
}

impl Files<'_> {
    fn require(&mut self, path: &str, need: &str) -> bool {
        self.seen.insert(path.to_owned()) && require_file(self.task, path, need, self.report)
    }

    fn environment(&mut self, plan: &Plan) {
        for container in plan.containers() {
            let dockerfile = paths::join(&container.folder, "Dockerfile");
            let undefined = container.image == ImageSource::Undefined && container.compose.is_none();
            if undefined || matches!(container.image, ImageSource::Dockerfile(_)) {
                self.require(&dockerfile, "Harbor builds the image from it, unless `docker_image` is set");
            }
            match &container.compose {
                Some(compose) => _ = self.require(compose, "Harbor gives it to Compose"),
                None => self.misnamed_compose_file(&container.folder),
            }
        }
    }

    fn misnamed_compose_file(&mut self, folder: &str) {
        let wanted = paths::join(folder, "docker-compose.yaml");
        let mut others =
            ["docker-compose.yml", "compose.yaml", "compose.yml"].iter().map(|name| paths::join(folder, name));
        if let Some(found) = others.find(|path| self.task.is_file(path)).or_else(|| other_spelling(self.task, &wanted))
        {
            self.misnamed(&found, &wanted);
        }
    }

    fn misnamed(&mut self, found: &str, wanted: &str) {
        if self.seen.insert(found.to_owned()) {
            let message = format!("Harbor ignores {found}; it reads only {wanted}, spelled exactly so");
            self.report.add(MISNAMED_FILE.warning(message).in_file(found));
        }
    }

    fn instruction(&mut self, step: &StepPlan) -> Outcome<()> {
        let path = &step.instruction;
        if !self.require(path, "it tells the agent what to do") {
            return Ok(());
        }
        if let Err(cause) = text::utf8(&self.task.read(path)?) {
            let message = format!("{path} {cause}, so Harbor can't read it; save it as UTF-8");
            self.report.add(NOT_UTF8.error(message).in_file(path).at_line(cause.line));
        }
        Ok(())
    }

    fn tests(&mut self, step: &StepPlan, plan: &Plan) {
        let verifier = &step.verifier;
        if verifier.bundled_tests {
            return;
        }
        let name = verifier.separate.as_ref().unwrap_or(&plan.environment).config.os().script("test");
        let (expected, need) = match &step.name {
            Some(step) => {
                (format!("steps/{step}/tests/{name}"), format!("it grades the step, unless tests/{name} does"))
            }
            None => (format!("tests/{name}"), "it grades the task".to_owned()),
        };
        let script = verifier.script.as_ref().unwrap_or(&expected);
        if self.require(script, &need) {
            self.require_uploaded(script);
        }
    }

    fn solution(&mut self, step: &StepPlan, plan: &Plan) {
        if let Some(script) = &step.solution.script {
            if self.require(script, "it is the reference solution") {
                self.require_uploaded(script);
            }
            return;
        }
        let own_folder = step.name.as_ref().map(|name| format!("steps/{name}/solution"));
        let folder = own_folder.as_ref().unwrap_or(&step.solution.folder);
        let wanted = paths::join(folder, &plan.environment.config.os().script("solve"));
        if let Some(found) = other_spelling(self.task, &wanted) {
            return self.misnamed(&found, &wanted);
        }
        // A folder with no script looks like an accident; no folder at all is a choice.
        let severity = if self.task.is_dir(folder) { Severity::Warning } else { Severity::Note };
        let message = format!("there is no {wanted}, so nothing shows that the task can be solved");
        self.report.add(NO_SOLUTION.finding(severity, message).in_file(wanted));
    }

    fn require_uploaded(&mut self, script: &str) {
        let resolved = self.task.stat(script).map(|entry| entry.path).unwrap_or_default();
        if self.filter.excludes(script, false) || self.filter.excludes(&resolved, false) {
            let message =
                format!("a {HARBORIGNORE} excludes {script}, so Harbor refuses to run it; change the pattern");
            self.report.add(SCRIPT_IGNORED.error(message).in_file(script));
        }
    }

    fn undeclared_steps(&mut self, plan: &Plan) -> Outcome<()> {
        if !self.task.is_dir("steps") {
            return Ok(());
        }
        for entry in self.task.list("steps")?.iter().filter(|entry| entry.kind == EntryKind::Directory) {
            let is_declared =
                |step: &StepPlan| step.name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(entry.name()));
            if !plan.steps.iter().any(is_declared) {
                let message = format!("no `[[steps]]` table in task.toml names {}, so it never runs", entry.path);
                self.report.add(UNDECLARED_STEP.warning(message).in_file(&entry.path));
            }
        }
        Ok(())
    }
}

programgen_sdk::rules! {
    pub(crate) const RULES: Rules;

    /// Harbor refuses `task.toml`.
    ///
    /// No trial can start. Either the file is not TOML 1.0 in UTF-8 without a byte-order mark, or Harbor rejects the
    /// type of a value or a combination of values.
    ///
    /// ### Example
    /// ```toml
    /// [verifier]
    /// timeout_sec = "ten minutes"
    /// ```
    ///
    /// ### Fix
    /// Correct the field at the line that the finding gives: here, `timeout_sec = 600`.
    #[rule(id = "invalid_config")]
    const INVALID_CONFIG: Rule;

    /// An instruction is not UTF-8.
    ///
    /// Harbor stops with a decoding error when it loads the task.
    ///
    /// ### Example
    /// `instruction.md` was saved as UTF-16, or as Windows-1252 with curly quotes.
    ///
    /// ### Fix
    /// Save the file as UTF-8.
    #[rule(id = "not_utf8")]
    const NOT_UTF8: Rule;

    /// A `.harborignore` file excludes `test.sh` or `solve.sh`.
    ///
    /// Harbor refuses to run a script that it may not upload.
    ///
    /// ### Example
    /// `tests/.harborignore` has the line `*.sh`.
    ///
    /// ### Fix
    /// Narrow the pattern, or add `!test.sh` after it.
    #[rule(id = "script_ignored")]
    const SCRIPT_IGNORED: Rule;

    /// The task has no reference solution.
    ///
    /// Nothing shows that the task can be solved, and the checks `gold` and `rerun` stay `unverified`. This is a
    /// warning if `solution/` exists without the script, and otherwise a note.
    ///
    /// ### Example
    /// `solution/` contains only `solve.py`.
    ///
    /// ### Fix
    /// Add a `solution/solve.sh` that solves the task.
    #[rule(id = "no_solution")]
    pub const NO_SOLUTION: Rule;

    /// A folder under `steps/` is not named in `task.toml`.
    ///
    /// Harbor runs only the steps that have a `[[steps]]` table, so this one never runs.
    ///
    /// ### Example
    /// `steps/cleanup/` exists, and no `[[steps]]` table has `name = "cleanup"`.
    ///
    /// ### Fix
    /// Add the table, or remove the folder.
    #[rule(id = "undeclared_step")]
    const UNDECLARED_STEP: Rule;
}
