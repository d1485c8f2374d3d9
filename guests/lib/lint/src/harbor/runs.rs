//! Which of the task's Python files a grader's commands run.

use std::collections::BTreeMap;

use programgen_pytest::Suite;
use programgen_sdk::{Tree, paths};
use programgen_shell::{Call, Grader, Python, is_known};

/// pytest's options, and its common plugins', whose value is the next word.
const VALUED: [&str; 27] = [
    "-k",
    "-m",
    "-p",
    "-c",
    "-o",
    "-W",
    "-n",
    "-r",
    "--basetemp",
    "--color",
    "--confcutdir",
    "--cov",
    "--ctrf",
    "--deselect",
    "--durations",
    "--ignore",
    "--ignore-glob",
    "--import-mode",
    "--json-report-file",
    "--junit-xml",
    "--junitxml",
    "--log-level",
    "--maxfail",
    "--override-ini",
    "--rootdir",
    "--tb",
    "--timeout",
];
const SKIPPED_FOLDERS: [&str; 4] = ["build", "dist", "node_modules", "venv"];
const CONFIGURATION: [&str; 5] = ["conftest.py", "pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"];
/// Settings and hooks that change which files and functions pytest collects.
const COLLECTION_WORDS: [&str; 10] = [
    "collect_ignore",
    "ignore_collect",
    "collect_file",
    "pycollect",
    "norecursedirs",
    "testpaths",
    "python_files",
    "python_functions",
    "python_classes",
    "--ignore",
];
/// Programs that may repair or fill in a file before it runs.
const EDITORS: [&str; 6] = ["2to3", "envsubst", "iconv", "patch", "perl", "sed"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runner {
    Pytest,
    Unittest,
    Script,
}

/// One command that runs Python files of the task.
pub struct Run<'c> {
    pub call: &'c Call,
    pub runner: Runner,
    /// Paths in the task.
    pub files: Vec<String>,
    /// Whether the command runs exactly these files, as they are, by pytest's default rules.
    pub is_exact: bool,
    /// Whether it surely needs each of these files to parse.
    pub is_certain: bool,
}

pub struct Finder<'a> {
    pub task: &'a Tree,
    pub suite: &'a Suite,
    pub grader: &'a Grader<'a>,
    pub calls: &'a [Call],
}

impl<'a> Finder<'a> {
    pub fn runs(&self) -> Vec<Run<'a>> {
        self.calls.iter().filter_map(|call| self.run(call)).filter(|run| !run.files.is_empty()).collect()
    }

    fn run(&self, call: &'a Call) -> Option<Run<'a>> {
        let mut run = Run { call, runner: Runner::Script, files: Vec::new(), is_exact: true, is_certain: true };
        match call.python().filter(|_| !call.program().starts_with("python2"))? {
            Python::Inline(..) => return None,
            Python::File(path) => self.add(&mut run, path, &[]),
            Python::Pytest(arguments) => {
                run.runner = Runner::Pytest;
                let ignored: Vec<_> =
                    values(arguments, "--ignore").filter_map(|path| self.grader.find(&call.locate(path))).collect();
                let named = operands(arguments, &VALUED);
                for target in named.iter().copied().chain(named.is_empty().then_some(".")) {
                    self.add(&mut run, target.split("::").next().unwrap_or_default(), &ignored);
                }
                let has = |start: &str| arguments.iter().any(|word| word.starts_with(start));
                run.is_certain &= !has("--continue-on-collection-errors") && !has("--ignore-glob");
                run.is_exact &= !has("--doctest") && !has("--cov-fail-under") && !self.overrides_collection(call);
                if has("--version") || has("--help") {
                    return None;
                }
            }
            Python::Unittest(arguments) => {
                run.runner = Runner::Unittest;
                let mut named = operands(arguments, &["-k", "-p", "-t"]);
                named.retain(|word| *word != "discover");
                let is_discovery = named.is_empty() || arguments.iter().any(|word| word == "discover");
                for target in named.iter().copied().chain(named.is_empty().then_some(".")) {
                    let is_path = is_discovery || target.ends_with(".py");
                    self.add(
                        &mut run,
                        &if is_path { target.to_owned() } else { target.replace('.', "/") + ".py" },
                        &[],
                    );
                }
                // Discovery has patterns of its own, and enters only packages.
                let is_plain = |path: &String| {
                    paths::file_name(path).starts_with("test") && self.grader.folders.contains(&paths::parent(path))
                };
                run.is_certain &=
                    !is_discovery || !arguments.iter().any(|word| word == "-p") && run.files.iter().all(is_plain);
                run.is_exact &= !is_discovery;
            }
        }
        let names_a_file =
            |word: &String| run.files.iter().any(|file| paths::file_name(file) == paths::file_name(word));
        let is_edited =
            self.calls.iter().any(|it| EDITORS.contains(&it.program()) && it.words.iter().any(names_a_file));
        run.is_certain &= !is_edited;
        run.is_exact &= run.is_certain;
        Some(run)
    }

    fn add(&self, run: &mut Run, target: &str, ignored: &[String]) {
        let path = run.call.locate(target);
        let name = paths::file_name(&path);
        if let Some((start, end)) = name.split_once('*') {
            let folder = self.grader.find(paths::parent(&path));
            run.is_exact &= folder.is_some() && !end.contains('*');
            let listed = folder.and_then(|folder| self.task.list(&folder).ok()).unwrap_or_default();
            let matches = |name: &str| name.starts_with(start) && name.ends_with(end) && name.ends_with(".py");
            run.files.extend(listed.into_iter().filter(|entry| matches(entry.name())).map(|entry| entry.path));
        } else if let Some(found) = self.grader.find(&path).or_else(|| self.copied_to(&path)) {
            if found.ends_with(".py") {
                run.is_exact &= run.runner != Runner::Pytest || !self.changes_collection(paths::parent(&found));
                run.files.push(found);
            } else if run.runner != Runner::Script {
                self.add_folder(run, &path, ignored);
            }
        } else {
            run.is_exact = false;
            // The image may set the variable, or the working directory, that leads to /tests.
            let guess = path.strip_prefix("\0/").filter(|rest| is_known(rest) && rest.ends_with(".py"));
            let guess =
                guess.filter(|_| !is_known(target)).and_then(|rest| self.grader.find(&format!("/tests/{rest}")));
            run.is_certain &= guess.is_none();
            run.files.extend(guess);
        }
    }

    fn add_folder(&self, run: &mut Run, path: &str, ignored: &[String]) {
        let Some(inside) = paths::below("/tests", path) else {
            run.is_exact = false;
            return;
        };
        let is_overridden = run.runner == Runner::Pytest && self.overrides_collection(run.call);
        let mut configured = BTreeMap::new();
        for folder in self.grader.folders.iter().map(|folder| paths::join(folder, inside)) {
            for file in self.suite.test_files() {
                let Some(rest) = paths::below(&folder, file) else { continue };
                let is_skipped =
                    paths::parent(rest).split('/').any(|it| it.starts_with('.') || SKIPPED_FOLDERS.contains(&it));
                let is_hidden = self.grader.find(&paths::join(path, rest)).is_none_or(|shown| shown != file);
                if is_skipped || is_hidden || ignored.iter().any(|path| paths::below(path, file).is_some()) {
                    continue;
                }
                let own = paths::parent(file);
                let is_configured =
                    *configured.entry(own).or_insert_with(|| self.changes_collection(own)) || is_overridden;
                let is_moved = self.calls.iter().any(|call| self.removes(call, file));
                run.is_certain &= !is_configured && !is_moved;
                run.files.extend((!is_configured || !rest.contains('/')).then(|| file.to_owned()));
            }
        }
    }

    fn removes(&self, call: &Call, file: &str) -> bool {
        let mut found = call.arguments().iter().filter_map(|word| self.grader.find(&call.locate(word)));
        ["rm", "mv"].contains(&call.program()) && found.any(|path| paths::below(&path, file).is_some())
    }

    /// Whether pytest's `-o` or `-c` may change what it collects.
    fn overrides_collection(&self, call: &Call) -> bool {
        let mut settings = ["-o", "--override-ini"].into_iter().flat_map(|option| values(call.arguments(), option));
        let mut files = values(call.arguments(), "-c").filter(|path| *path != "/dev/null");
        let text = |path| self.task.text(&self.grader.find(&call.locate(path))?).ok();
        settings.any(is_about_collection) || files.any(|path| text(path).is_none_or(|it| is_about_collection(&it)))
    }

    /// Whether a folder, or one above it, configures what pytest collects.
    fn changes_collection(&self, folder: &str) -> bool {
        let above = std::iter::successors(Some(folder), |it| Some(paths::parent(it)));
        let folders =
            above.take_while(|it| !it.is_empty()).chain(self.grader.folders.iter().copied().filter(|it| *it != folder));
        let files = folders.flat_map(|folder| self.task.list(folder).unwrap_or_default());
        let mut texts =
            files.filter(|it| CONFIGURATION.contains(&it.name())).filter_map(|it| self.task.text(&it.path).ok());
        texts.any(|text| is_about_collection(&text))
    }

    /// The task's file that `cp` puts at a path.
    fn copied_to(&self, path: &str) -> Option<String> {
        self.calls.iter().filter(|call| call.program() == "cp").find_map(|call| {
            let named = operands(call.arguments(), &[]);
            let (target, sources) = named.split_last()?;
            let target = call.locate(target);
            let mut sources = sources.iter().map(|source| call.locate(source));
            let source = sources.find(|it| target == path || paths::join(&target, paths::file_name(it)) == path)?;
            self.grader.find(&source).filter(|found| found.ends_with(".py"))
        })
    }
}

fn is_about_collection(settings: &str) -> bool {
    COLLECTION_WORDS.iter().any(|word| settings.contains(word))
}

/// The words that are neither options nor their values.
fn operands<'w>(arguments: &'w [String], valued: &[&str]) -> Vec<&'w str> {
    let before = std::iter::once("").chain(arguments.iter().map(String::as_str));
    let pairs = before.zip(arguments).filter(|(before, word)| !word.starts_with('-') && !valued.contains(before));
    pairs.map(|(_, word)| word.as_str()).collect()
}

fn values<'w>(arguments: &'w [String], option: &'w str) -> impl Iterator<Item = &'w str> {
    let before = std::iter::once("").chain(arguments.iter().map(String::as_str));
    before.zip(arguments).filter_map(move |(before, word)| match word.strip_prefix(option) {
        Some(rest) => rest.strip_prefix('='),
        None => (before == option).then_some(word.as_str()),
    })
}
