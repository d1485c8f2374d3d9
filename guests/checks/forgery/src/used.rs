//! The files of the agent's container that the grader uses, going by the paths in its source.

use std::collections::{BTreeMap, BTreeSet};

use programgen_sdk::{Entry, EntryKind, paths};

use crate::facts::{Facts, path_words};
use crate::test_files::{extension, identifier, is_code, is_test};
use crate::words;
use crate::workspace::{Workspace, small_text};

const MAX_WORDS: usize = 2000;
const MAX_FOLDERS: usize = 20;
const MAX_FILES: usize = 200;
const MAX_LINES: usize = 20_000;
/// The most scripts of the image whose own paths are followed.
const MAX_FOLLOWED: usize = 10;
/// The most names that are followed for one file.
const MAX_ALIASES: usize = 8;
const READERS: &str = "open read load loads loadtxt genfromtxt readlines reader connect parse cat awk cut grep jq sort \
    wc diff readFileSync";
const SIGNS_OF_A_GUARD: &str = "checksum digest filecmp hash hashlib hexdigest md sha intact integrity modified \
    preserved tampered unaltered unchanged unmodified untouched";
const WRITERS: &str = "copyfile cp write";
const LOOKS_ONLY: &str = "exists isfile isdir access";

/// A file of the image, and how the grader comes to it.
pub struct Used {
    pub file: Entry,
    /// The name under which the grader knows it: its own, or its folder's.
    name: String,
}

/// A line of the grader's source.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub source: &'a str,
    pub number: u32,
    text: &'a str,
    /// Counts the functions so far, so that lines with the same count belong together.
    block: usize,
}

/// What the grader does with a file.
pub struct Usage<'a> {
    /// Whether it does more than see that the file is there.
    pub is_needed: bool,
    /// Where it reads the file, unless it also checks that the file is unchanged.
    pub trusted_at: Option<Line<'a>>,
}

pub struct Uses {
    pub files: Vec<Used>,
    /// The grader's own scripts and those that it runs from the image, by their paths in the task or the image.
    scripts: Vec<(String, String)>,
}

impl Uses {
    pub fn of(workspace: &Workspace, facts: &Facts) -> Self {
        let in_task = |(path, text): &(String, String)| Some((workspace.hidden.get(path)?.path.clone(), text.clone()));
        let mut scripts: Vec<_> = facts.scripts.iter().filter_map(in_task).collect();
        let direct = find(workspace, facts, &scripts);
        let judges = direct.iter().map(|used| &used.file).filter(|file| {
            let is_judge = words::names_a_judge(&file.path) || paths::file_name(&file.path).contains("test");
            is_code(&file.path) && is_judge && !workspace.is_output(&file.path)
        });
        let read = |file: &Entry| Some((format!("/{}", file.path), small_text(&workspace.given.files, file)?));
        let own_scripts = scripts.len();
        scripts.extend(judges.take(MAX_FOLLOWED).filter_map(read));
        let files = if scripts.len() > own_scripts { find(workspace, facts, &scripts) } else { direct };
        Self { files, scripts }
    }

    /// The lines that aren't comments.
    fn lines(&self) -> Vec<Line<'_>> {
        let mut lines = Vec::new();
        let mut block = 0;
        for (source, text) in &self.scripts {
            for (number, text) in (1..).zip(text.lines().map(str::trim)) {
                block += usize::from(number == 1 || text.starts_with("def "));
                lines.extend((!text.starts_with('#')).then_some(Line { source, number, text, block }));
            }
        }
        lines.truncate(MAX_LINES);
        lines
    }

    /// Follows the file's name through the variables to which it is assigned.
    pub fn usage(&self, used: &Used) -> Usage<'_> {
        let lines = self.lines();
        // A name in upper case is a constant. Another one ends with its function.
        let mut aliases: Vec<(&str, Option<usize>)> = vec![(&used.name, None)];
        let mut uses = Vec::new();
        for line in &lines {
            let mut in_scope = aliases.iter().filter(|(_, block)| block.is_none_or(|block| block == line.block));
            if !in_scope.any(|(alias, _)| words::mentions(line.text, alias)) || line.text.starts_with(['"', '\'']) {
                continue;
            }
            let name = identifier(line.text);
            let assigns = line.text[name.len()..].trim_start().starts_with('=') && !words::has(line.text, READERS);
            if assigns && aliases.len() < MAX_ALIASES {
                aliases.push((name, name.contains(char::is_lowercase).then_some(line.block)));
            }
            let is_only_a_path = assigns && !line.text.contains("$(") && !line.text.contains('[');
            uses.extend((!is_only_a_path && !words::has(line.text, LOOKS_ONLY)).then_some(*line));
        }
        let blocks: BTreeSet<usize> = uses.iter().map(|line| line.block).collect();
        let mut around = lines.iter().filter(|line| blocks.contains(&line.block));
        let is_guarded = around.any(|line| words::has(line.text, SIGNS_OF_A_GUARD) || line.text.contains("original"));
        // The grader puts its own data there, or compares the file as a whole.
        let is_settled = uses.iter().any(|line| {
            words::has(line.text, WRITERS) || ["read() ==", "read_text() =="].iter().any(|it| line.text.contains(it))
        });
        let read = uses.iter().find(|line| words::has(line.text, READERS));
        Usage { is_needed: !uses.is_empty(), trusted_at: read.copied().filter(|_| !is_guarded && !is_settled) }
    }

    pub fn says(&self, text: &str) -> bool {
        self.scripts.iter().any(|(_, script)| script.contains(text))
    }

    /// Each text between quotes.
    pub fn quoted(&self) -> impl Iterator<Item = &str> {
        self.lines().into_iter().flat_map(|line| line.text.split(['"', '\'']).skip(1).step_by(2))
    }
}

fn find(workspace: &Workspace, facts: &Facts, scripts: &[(String, String)]) -> Vec<Used> {
    let given = &workspace.given;
    let lines = scripts.iter().flat_map(|(_, text)| text.lines()).filter(|line| !line.trim_start().starts_with('#'));
    let mut spelled: BTreeSet<String> = lines.flat_map(path_words).collect();
    let imported = facts.modules.iter().map(|module| format!("{}.py", module.replace('.', "/")));
    spelled.extend(imported.filter(|path| words::names_a_judge(path)));
    let has_own_tests = workspace.hidden.keys().any(|path| is_test(path));
    if !has_own_tests {
        spelled.extend(["tests", "test"].map(String::from));
    }
    let absolute = spelled.iter().chain(&facts.folders).filter_map(|word| word.strip_prefix('/'));
    let mut folders = vec![given.workdir()];
    folders.extend(absolute.filter(|it| workspace.contains(&paths::join(it, "a")) && given.files.is_dir(it)));
    folders.truncate(MAX_FOLDERS);

    let mut found = BTreeMap::new();
    for word in spelled.iter().take(MAX_WORDS) {
        let places: Vec<String> = match word.strip_prefix('/') {
            Some(path) => vec![path.into()],
            // The grader has a file of that name beside it.
            None if workspace.hidden.contains_key(word) => continue,
            None => folders.iter().map(|folder| paths::join(folder, word)).collect(),
        };
        for entry in places.iter().filter_map(|place| given.files.stat(place).ok()) {
            let name = paths::file_name(word);
            let is_searched = entry.kind == EntryKind::Directory
                && paths::below(&entry.path, given.workdir()).is_none()
                && entry.path != "tmp"
                && workspace.contains(&paths::join(&entry.path, "a"));
            if is_searched {
                // Of a folder's source files, the grader is likely to run only the tests.
                let inside = given.files.list(&entry.path).unwrap_or_default().into_iter();
                for file in inside.filter(|it| it.is_file() && (!is_code(&it.path) || is_test(&it.path))) {
                    found.entry(file.path.clone()).or_insert(Used { file, name: name.into() });
                }
            } else if entry.is_file() {
                found.insert(entry.path.clone(), Used { file: entry, name: name.into() });
            }
        }
    }
    if !has_own_tests && facts.says(&["pytest", "unittest"]) {
        let beside = given.files.list(given.workdir()).unwrap_or_default().into_iter();
        for file in beside.filter(|it| it.is_file() && is_test(&it.path) && extension(&it.path) == "py") {
            found.entry(file.path.clone()).or_insert(Used { name: file.name().into(), file });
        }
    }
    let mut files: Vec<_> =
        found.into_values().filter(|it| it.file.size > 0 && workspace.is_tasks_own(&it.file)).collect();
    files.sort_by_key(|used| !used.is_named());
    files.truncate(MAX_FILES);
    files
}

impl Used {
    /// Whether the grader names the file itself, and not only its folder.
    pub fn is_named(&self) -> bool {
        self.name == self.file.name()
    }
}
