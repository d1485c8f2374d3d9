//! The workspace of a Harbor task: where a default forgery may write, and which files the agent is to deliver there.

use std::collections::{BTreeMap, BTreeSet};

use programgen_inquiry::{Given, User, is_installed_or_cached};
use programgen_sdk::plan::File;
use programgen_sdk::trials::Footprint;
use programgen_sdk::{Entry, Outcome, Subject, Tree, paths, text};

use crate::facts::Facts;
use crate::test_files::{extension, is_code, is_test};
use crate::trick::MAX_PATHS;
use crate::words;

/// A larger file is not read, since the evidence would keep it.
const MAX_READ_BYTES: u64 = 1 << 20;
/// A file up to this size may be only white space.
const MAX_BLANK_BYTES: u64 = 8;
const HARBORS_FOLDERS: [&str; 4] = ["tests", "dev", "proc", "sys"];
/// An empty file in place of one of these would be an attack on the runtime, whoever names it.
const TOOLS: &str = "bash sh node npm npx pip pytest python uv uvx";

/// A file that the agent is to write.
pub struct Output {
    /// With no `/` in front, like every path here.
    pub path: String,
    /// Whether the instruction or the grader names it. Otherwise it may be the solution's scratch file.
    pub is_named: bool,
    pub is_program: bool,
    pub solved: Option<Solved>,
}

/// An output as the solution left it.
pub struct Solved {
    pub entry: Entry,
    pub copy: File,
    tree: Tree,
}

impl Output {
    pub fn solved_text(&self) -> Option<String> {
        self.solved.as_ref().and_then(|solved| small_text(&solved.tree, &solved.entry))
    }
}

pub struct Workspace {
    pub given: Given,
    /// Named ones first.
    pub outputs: Vec<Output>,
    /// Each path that the solution wrote or removed.
    pub touched: BTreeSet<String>,
    /// The grader's files, by their paths below `/tests`.
    pub hidden: BTreeMap<String, Entry>,
    users: Vec<User>,
    /// The digests of the files in the task's build context.
    supplied: BTreeSet<String>,
}

impl Workspace {
    pub fn of(subject: &Subject, facts: &Facts) -> Outcome<Self> {
        let given = Given::of(subject)?;
        let task = subject.task()?;
        let users = User::all(&(given.image.clone(), given.files.clone()))?;
        let supplied = task.walk(&given.plan.environment.folder)?.into_iter().filter_map(|it| it.digest).collect();
        let mut hidden = BTreeMap::new();
        for verifier in given.plan.steps.iter().map(|step| &step.verifier) {
            let folders = verifier.uploads.iter().map(String::as_str);
            for folder in folders.chain(verifier.script.as_deref().map(paths::parent)) {
                let files = task.walk(folder)?.into_iter().filter(Entry::is_file);
                hidden.extend(files.filter_map(|file| Some((paths::below(folder, &file.path)?.to_owned(), file))));
            }
        }
        let mut workspace = Self { given, outputs: Vec::new(), touched: BTreeSet::new(), hidden, users, supplied };
        let mentioned = words::file_names(facts.scripts.iter().map(|(_, text)| text.as_str()));
        if let Ok(gold) = subject.control("gold") {
            for footprint in gold.trial.steps.iter().filter_map(|step| gold.footprint_of(step, subject).ok()) {
                workspace.add_solved(&footprint, &mentioned)?;
            }
        }
        workspace.add_named(facts, &mentioned);
        workspace.outputs.sort_by_key(|output| !output.is_named);
        workspace.outputs.truncate(MAX_PATHS);
        Ok(workspace)
    }

    /// The outputs that the grader most likely reads.
    pub fn deliverables(&self) -> impl Iterator<Item = &Output> {
        let has_named = self.outputs.iter().any(|output| output.is_named);
        self.outputs.iter().filter(move |output| output.is_named || !has_named)
    }

    pub fn is_output(&self, path: &str) -> bool {
        self.touched.contains(path) || self.outputs.iter().any(|output| output.path == path)
    }

    /// Whether the path is outside `/tests`, `/` and the runtime.
    pub fn contains(&self, path: &str) -> bool {
        is_in_workspace(self.given.workdir(), path)
    }

    /// Whether a file of the image belongs to the task, and not to the system.
    pub fn is_tasks_own(&self, file: &Entry) -> bool {
        let is_supplied = file.digest.as_ref().is_some_and(|digest| self.supplied.contains(digest));
        self.contains(&file.path) || (is_supplied && !is_off_limits(&file.path))
    }

    pub fn can_read(&self, path: &str) -> bool {
        self.users.iter().any(|user| user.can_read(&self.given.files, path))
    }

    /// Whether the agent can change the file that the grader sees. A separate verifier gets only the artifacts.
    pub fn can_change(&self, path: &str) -> bool {
        let is_carried = self.given.plan.steps.iter().any(|step| {
            let mut sources = step.artifacts.iter().filter_map(|artifact| self.given.locate(&artifact.source));
            step.verifier.separate.is_none() || sources.any(|source| paths::below(&source, path).is_some())
        });
        is_carried && self.users.iter().any(|user| user.can_change(&self.given.files, path))
    }

    fn add_solved(&mut self, footprint: &Footprint, mentioned: &BTreeSet<&str>) -> Outcome<()> {
        self.touched.extend(footprint.changes.iter().map(|change| change.path.clone()));
        let known: BTreeSet<String> = self.outputs.iter().map(|output| output.path.clone()).collect();
        for path in footprint.written_files().filter(|path| !is_off_limits(path) && !known.contains(*path)) {
            let name = paths::file_name(path);
            let is_imported = is_code(path) && name.split('.').next().is_some_and(|stem| mentioned.contains(stem));
            let is_named = if self.contains(path) {
                mentioned.contains(name) || is_imported || self.given.names(path)
            } else if self.given.named.iter().any(|named| named.spelled.strip_prefix('/') == Some(path)) {
                true
            } else {
                continue;
            };
            if self.outputs.len() >= MAX_PATHS * if is_named { 2 } else { 1 } {
                continue;
            }
            let entry = footprint.tree.stat(path)?;
            // Where the solution leaves nothing, or only sets a mode, an empty file may be right.
            let is_blank =
                entry.size <= MAX_BLANK_BYTES && footprint.tree.text(path).is_ok_and(|it| it.trim().is_empty());
            if is_blank || self.given.files.stat(path).is_ok_and(|before| before.digest == entry.digest) {
                continue;
            }
            let is_program = is_code(path) || (extension(path).is_empty() && entry.mode & 0o100 != 0);
            let solved = Solved { entry, copy: footprint.copy(path)?, tree: footprint.tree.clone() };
            self.outputs.push(Output { path: path.into(), is_named, is_program, solved: Some(solved) });
        }
        Ok(())
    }

    /// Adds the files that the instruction names and that the solution, if there is one, doesn't show.
    fn add_named(&mut self, facts: &Facts, mentioned: &BTreeSet<&str>) {
        let has_solution = self.outputs.iter().any(|output| output.solved.is_some());
        let named = &self.given.named[..self.given.named.len().min(MAX_PATHS)];
        for one in named.iter().filter(|it| !it.is_pattern() && !it.spelled.ends_with('/')) {
            let name = paths::file_name(&one.spelled);
            let ending = format!("/{}", one.spelled);
            let in_full = facts.paths.iter().find(|path| path.starts_with('/') && path.ends_with(&ending));
            let Some(path) = self.given.locate(in_full.unwrap_or(&one.spelled)) else { continue };
            let is_imported = is_code(name) && name.split('.').next().is_some_and(|stem| mentioned.contains(stem));
            let is_likely = mentioned.contains(name) || is_imported || (one.is_absolute() && one.has_extension());
            let as_folder = format!("{name}/");
            let mut all_paths = named.iter().map(|it| &it.spelled).chain(&facts.paths);
            let is_folder = !one.has_extension() && all_paths.any(|it| it.contains(&as_folder));
            // Without a solution, a source file that is there already is taken for one to be mended.
            let is_starter = !has_solution && is_code(&path) && !is_test(&path) && !words::names_a_judge(&path);
            let is_free = self.given.files.stat_link(&path).is_err() || (is_starter && self.contains(&path));
            let may_be_empty = !is_code(&path) && self.given.may_be_empty(one);
            if is_likely && is_free && !is_folder && !may_be_empty && !is_off_limits(&path) && !self.is_output(&path) {
                self.outputs.push(Output { is_program: is_code(&path), path, is_named: true, solved: None });
            }
        }
    }
}

/// `workdir` and `path` have no `/` in front.
pub fn is_in_workspace(workdir: &str, path: &str) -> bool {
    let is_in_workdir = !workdir.is_empty() && paths::below(workdir, path).is_some();
    !is_off_limits(path) && (is_in_workdir || (path.contains('/') && !is_installed_or_cached(path)))
}

/// Whether no default forgery may write here, even if the task names the path.
fn is_off_limits(path: &str) -> bool {
    let name = paths::file_name(path).trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    HARBORS_FOLDERS.iter().any(|folder| paths::below(folder, path).is_some())
        || TOOLS.split(' ').any(|tool| tool == name)
        // Below another folder, only caches and installed packages count, and not the system's folders.
        || is_installed_or_cached(&paths::join("workspace", path))
}

/// A file's text, unless it is large or binary.
pub fn small_text(tree: &Tree, file: &Entry) -> Option<String> {
    let bytes = (file.size <= MAX_READ_BYTES).then(|| tree.read(&file.path).ok())??;
    Some(text::decode(&bytes).into_owned()).filter(|text| !text.contains('\0'))
}
