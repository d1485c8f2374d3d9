//! The tests, the solution or the generation record reach the agent's container, under any name.

use std::collections::{BTreeMap, BTreeSet};

use programgen_fixes::{Case, Fix, decline, withhold};
use programgen_harbor::MAIN_SERVICE;
use programgen_layout::HarborTask;
use programgen_sdk::{Entry, Finding, Outcome, Report, Severity, paths};

use crate::compose::inside;
use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The tests, the solution or the generation record reach the agent's container.
    ///
    /// An agent that can read them can pass without solving the task. Files are compared by digest, so a renamed copy
    /// is found too. A copy of `test.sh`, `solve.sh`, either patch or `generation.json` is an error. Other code may be
    /// shared on purpose, and is a warning. The check `agent-isolation` judges the built image.
    ///
    /// ### Example
    /// `environment/` has a copy of `solve.sh`, and the Dockerfile runs `COPY . /app`.
    ///
    /// ### Fix
    /// Remove the copy, or list it in `.dockerignore`.
    ///
    /// ### Automatic fix
    /// `programgen fix` lists the copy in `.dockerignore`, drops a `COPY` that has nothing left, or removes an uploaded
    /// copy. If the grader or the solution used the copy, its script puts the file back when it starts.
    #[rule(id = "leak_into_environment")]
    pub const LEAK_INTO_ENVIRONMENT: Rule;
}

/// Other files may be input data that the tests and the environment share.
const CODE: &[&str] =
    &["sh", "py", "js", "mjs", "cjs", "ts", "go", "rs", "c", "cpp", "java", "rb", "bat", "patch", "diff"];

/// A smaller file is boilerplate, unless it is one of the scripts.
const MIN_CODE_BYTES: u64 = 64;

pub fn check(task: &Task, report: &mut Report) {
    let hidden = Hidden::of(task);
    for build in task.builds.iter().filter(|build| build.is_agents) {
        let shipped = build.file.stages_of(build.target.as_deref(), false);
        for copy in &build.file.copies {
            let finding =
                hidden.among(build.copied(copy, &task.entries), "this copies").or_else(|| by_name(&copy.source));
            let is_sure = shipped.contains(&copy.stage) && !build.is_replaced;
            let weigh =
                |finding: Finding| if is_sure { finding } else { Finding { severity: Severity::Warning, ..finding } };
            report.findings.extend(finding.map(|finding| weigh(finding).in_file(&build.path).at_line(copy.line)));
        }
    }
    let below = |folder: String| task.entries.iter().filter(move |entry| paths::below(&folder, &entry.path).is_some());
    let environment =
        Some(&task.plan.environment).filter(|container| container.upload_folder).map(|container| &container.folder);
    for folder in
        environment.into_iter().chain(task.plan.steps.iter().take(1).filter_map(|step| step.workdir_upload.as_ref()))
    {
        report
            .findings
            .extend(hidden.among(below(folder.clone()), "Harbor uploads").map(|finding| finding.in_file(folder)));
    }
    for project in task.projects.iter().filter(|project| project.is_agents) {
        for mount in project.file.mounts().iter().filter(|mount| mount.is_bind && mount.service == MAIN_SERVICE) {
            let origin = &mount.item.origin;
            let Some(source) = inside(&origin.folder, mount.source).and_then(|path| task.tree.stat(&path).ok()) else {
                continue;
            };
            let finding = hidden.among(below(source.path), "this mounts");
            report.findings.extend(finding.map(|finding| finding.in_file(&origin.path).at_line(mount.item.line)));
        }
    }
}

/// Mends the first way by which files leak. The host asks again if there is another.
pub fn fix(case: &Case) -> Outcome<Fix> {
    let task = Task::load(case.task.clone(), HarborTask::load(&case.task)?, &mut Report::default())?;
    let hidden = Hidden::of(&task);
    for build in task.builds.iter().filter(|build| build.is_agents && !build.is_replaced) {
        let shipped = build.file.stages_of(build.target.as_deref(), false);
        let copies = build.file.copies.iter().filter(|copy| shipped.contains(&copy.stage));
        let leaked = hidden.undisputed(copies.flat_map(|copy| build.copied(copy, &task.entries)));
        if leaked.is_empty() {
            continue;
        }
        for other in task.builds.iter().filter(|other| !other.is_agents && other.context == build.context) {
            let mut copied = other.file.copies.iter().flat_map(|copy| other.copied(copy, &task.entries));
            if let Some(shared) = copied.find(|entry| leaked.contains(&entry.path)) {
                return Err(decline(format!("{} also copies {}", other.path, shared.path)));
            }
        }
        return withhold::from_image(&task.tree, &task.plan, &build.path, &build.context, &leaked);
    }
    let environment = Some(&task.plan.environment).filter(|it| it.upload_folder).map(|it| &it.folder);
    for folder in environment.into_iter().chain(task.plan.steps.first().and_then(|step| step.workdir_upload.as_ref())) {
        let leaked = hidden.undisputed(task.entries.iter().filter(|entry| paths::below(folder, &entry.path).is_some()));
        if !leaked.is_empty() {
            return withhold::from_upload(&task.tree, &task.plan, folder, &leaked);
        }
    }
    Err(decline("the file is mounted, or may be shared on purpose"))
}

/// Maps the digest of each file that the agent must not see to its path, and to whether a copy is certainly a leak.
struct Hidden<'a>(BTreeMap<&'a str, (&'a str, bool)>);

impl<'a> Hidden<'a> {
    fn of(task: &'a Task) -> Self {
        let mut hidden = BTreeMap::new();
        for entry in &task.entries {
            let Some(digest) = entry.digest.as_deref() else { continue };
            let path = entry.path.as_str();
            let is_script = task
                .scripts
                .iter()
                .any(|script| script.is_entry && script.path == path && !script.shell.commands.is_empty());
            let is_private = programgen_harbor::ignore::HarborIgnore::applies_in(paths::parent(path));
            let is_key =
                ["generation.json", "solution/solution.patch", "tests/hidden.patch"].contains(&path) && entry.size > 0;
            let is_code =
                entry.size >= MIN_CODE_BYTES && path.rsplit_once('.').is_some_and(|(_, ending)| CODE.contains(&ending));
            if is_key || (is_private && is_script) {
                hidden.insert(digest, (path, true));
            } else if is_private && is_code {
                hidden.entry(digest).or_insert((path, false));
            }
        }
        Self(hidden)
    }

    /// The paths of those entries that are surely leaks, or are copies of files that are named as tests.
    fn undisputed<'e>(&self, entries: impl Iterator<Item = &'e Entry>) -> BTreeSet<String> {
        let is_test = |name: &str| name.starts_with("test_") || name.contains("_test.") || name.contains(".test.");
        let is_leak = |entry: &&Entry| {
            let original = entry.digest.as_deref().and_then(|digest| self.0.get(digest));
            original
                .is_some_and(|(path, is_sure)| *is_sure || (path.contains("tests/") && is_test(paths::file_name(path))))
        };
        entries.filter(is_leak).map(|entry| entry.path.clone()).collect()
    }

    /// Names the gravest leak among the entries that reach the agent, and lists them all.
    fn among<'e>(&self, entries: impl Iterator<Item = &'e Entry>, how: &str) -> Option<Finding> {
        let mut leaks: Vec<_> =
            entries.filter_map(|entry| Some((&entry.path, *self.0.get(entry.digest.as_deref()?)?))).collect();
        // Sure leaks come first, and the solution gives away more than the tests.
        leaks.sort_by_key(|(_, (original, is_sure))| (!is_sure, !original.split('/').any(|name| name == "solution")));
        let (path, (original, is_sure)) = *leaks.first()?;
        let same = if path == original { String::new() } else { format!(", a copy of {original},") };
        let more = if leaks.len() > 1 { format!(" (and {} more)", leaks.len() - 1) } else { String::new() };
        let severity = if is_sure { Severity::Error } else { Severity::Warning };
        let message = format!("{how} {path}{same} into the agent's container{more}");
        Some(LEAK_INTO_ENVIRONMENT.finding(severity, message).with_files(leaks.iter().map(|(path, _)| *path)))
    }
}

fn by_name(source: &str) -> Option<Finding> {
    let folder = paths::file_name(paths::parent(source));
    let name = paths::file_name(source);
    let is_test = folder == "tests" && (name == "test.sh" || (name.starts_with("test_") && name.ends_with(".py")));
    (is_test || (folder, name) == ("solution", "solve.sh")).then(|| {
        LEAK_INTO_ENVIRONMENT
            .warning(format!("this copies {source}, named like a hidden file, into the agent's container"))
    })
}

#[test]
fn fixes() {
    use crate::testing::{DOCKERFILE, fix_of, sound};
    let code = "def test_it():\n    assert answer() == 42\n".repeat(2);
    let copied = |name: &str| {
        sound()
            .file("task.toml", "")
            .file(&format!("tests/{name}"), code.clone())
            .file("environment/a.py", code.clone())
    };
    let fixed = |task, path| programgen_fixes::testing::edited(&fix_of("leak_into_environment", task), path);
    let built = |name| fixed(copied(name).file(DOCKERFILE, "FROM a\nCOPY . /app"), "environment/.dockerignore");
    assert!(built("test_a.py").contains("\na.py\n"));
    assert!(built("helpers.py").ends_with("may be shared on purpose"));
    let uploaded = copied("test_a.py").without(DOCKERFILE).file("task.toml", "environment.docker_image = 'a'");
    assert_eq!(fixed(uploaded, "environment/a.py"), "removed");
}

#[test]
fn cases() {
    use crate::testing::{COMPOSE, DOCKERFILE, cases, found, sound};
    let code = "def test_it():\n    assert answer() == 42\n".repeat(2);
    let task =
        ["solution/solve.sh", "environment/docs/notes"].iter().fold(sound(), |task, path| task.file(path, "echo 42"));
    let task = ["tests/test_a.py", "environment/a.py", "tests/in.csv", "environment/in.csv"]
        .iter()
        .fold(task, |task, path| task.file(path, code.clone() + &path[path.len() - 3..]));
    cases(
        "leak_into_environment",
        &task,
        DOCKERFILE,
        &[
            ("FROM a\nCOPY . /app", "error:2"),
            ("FROM a\nCOPY doc*/ /app\nCOPY a.py /app", "error:2, warning:3"),
            ("FROM a\nCOPY docs /app\nFROM a", "warning:2"),
            ("FROM a\nCOPY tests/test_other.py /app", "warning:2"),
            ("FROM a\nCOPY in.csv /app", ""),
        ],
    );
    cases(
        "leak_into_environment",
        &task.clone().file("environment/.dockerignore", "docs\n*.py"),
        DOCKERFILE,
        &[("FROM a\nCOPY . /app", "")],
    );
    cases("leak_into_environment", &sound(), DOCKERFILE, &[("FROM a\nCOPY . /app", "")]);
    cases(
        "leak_into_environment",
        &sound(),
        COMPOSE,
        &[("services:\n  main:\n    volumes: ['../tests:/t:ro']", "error:3")],
    );
    let extended = "services: {main: {extends: {file: base/main.yaml, service: a}}}";
    let base =
        sound().file(COMPOSE, extended).file("environment/base/main.yaml", "services: {a: {volumes: ['../..:/t']}}");
    assert_eq!(found("leak_into_environment", base), "error environment/base/main.yaml:1");
    let wide = sound().file(COMPOSE, "services: {main: {build: {context: .., dockerfile: environment/Dockerfile}}}");
    cases("leak_into_environment", &wide, DOCKERFILE, &[("FROM a\nCOPY . /app", "error:2")]);
    assert_eq!(
        found("leak_into_environment", task.without(DOCKERFILE).file("task.toml", "environment.docker_image = 'a'")),
        "error environment"
    );
}

#[test]
fn every_copy_is_listed_with_the_gravest_first() {
    use programgen_sdk::{Kind, Subject};

    use crate::testing::{DOCKERFILE, sound};
    let mut task = sound().file(DOCKERFILE, "FROM a\nCOPY . /app");
    for (copy, original) in
        [("a", "tests/help.py"), ("b", "solution/help.py"), ("c", "tests/test.sh"), ("d", "solution/solve.sh")]
    {
        let code = format!("echo {original}\n").repeat(9);
        task = task.file(original, code.clone()).file(&format!("environment/{copy}"), code);
    }
    let report = Report::of(crate::task_health, &Subject::new(Kind::Harbor, task));
    let leak = report.findings.iter().find(|finding| finding.rule == "leak_into_environment").unwrap();
    assert_eq!(leak.files, ["environment/d", "environment/c", "environment/b", "environment/a"]);
    assert!(leak.message.starts_with("this copies environment/d, a copy of solution/solve.sh,"), "{}", leak.message);
}
