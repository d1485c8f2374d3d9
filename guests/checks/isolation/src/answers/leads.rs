//! Whether the instruction or the solution leads to a file. If so, the file may be given to the agent on purpose.

use programgen_harbor::Plan;
use programgen_inquiry::{NamedPath, paths_named_in};
use programgen_sdk::{Outcome, Subject, Tree, paths, text};

use crate::gold::Gold;
use crate::search::{CopyForm, Hit};
use crate::secrets::{Secret, SecretRole, Secrets};
use crate::starter::Workspace;
use crate::{files, shell};

/// Where the evidence keeps a reference from `--solutions`.
const OUTSIDE_FOLDER: &str = "raw/solution";
const MAX_SCRIPTS: usize = 32;
const MAX_SCRIPT_BYTES: u64 = 256 << 10;

/// With these words, an instruction asks for something that exists already.
const RECOVERY_WORDS: &str = "misplaced recover recovered recovery restore restored revert somewhere";
/// With these it may, but they are also common in tasks that compute something.
const FETCH_WORDS: &str =
    "backup backups copy discover extract find hidden identify locate move retrieve search template";
const SEARCH_WORDS: &str = "find glob iglob iterdir listdir locate readdir rglob scandir walk";
const GIT_WORDS: &str = "commit git repo repository";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lead {
    None,
    /// To the file's folder, through a search, or through another program.
    Near,
    Direct,
}

pub struct Leads<'a> {
    workspace: &'a Workspace,
    gold: Option<&'a Gold>,
    instruction: Words,
    solution: Words,
    /// The image's programs that the solution may run.
    helpers: Words,
}

struct Words {
    text: String,
    named: Vec<NamedPath>,
}

impl<'a> Leads<'a> {
    pub fn new(
        subject: &Subject,
        plan: Option<&Plan>,
        workspace: &'a Workspace,
        gold: Option<&'a Gold>,
        secrets: &Secrets,
        image: Option<&Tree>,
    ) -> Outcome<Self> {
        let mut solution = String::new();
        for step in plan.iter().flat_map(|plan| &plan.steps) {
            solution += &scripts_in(&subject.task()?, &step.solution.folder)?;
        }
        if subject.options.outside_solution.is_some() {
            solution += &scripts_in(&subject.evidence()?, OUTSIDE_FOLDER)?;
        }
        let instruction = Words::of(workspace.instructions.clone());
        let solution = Words::of(solution);

        let mut helpers = String::new();
        let named = solution.named.iter().chain(&instruction.named).map(|it| it.spelled.as_str()).chain(["Makefile"]);
        let programs = named.filter_map(|word| image?.stat(&shell::resolve(&workspace.workdir, word)?).ok());
        let programs =
            programs.filter(|it| it.is_file() && it.size <= MAX_SCRIPT_BYTES && files::has_code_name(&it.path));
        for program in programs.take(MAX_SCRIPTS) {
            helpers.extend(image.and_then(|image| image.text(&program.path).ok()).map(|it| without_comments(&it)));
        }
        let written = secrets.all.iter().filter(|it| matches!(it.role, SecretRole::Output { .. }) && it.is_code());
        helpers.extend(
            written.take(MAX_SCRIPTS).filter_map(|it| Some(without_comments(str::from_utf8(it.bytes.as_ref()?).ok()?))),
        );
        Ok(Self { workspace, gold, instruction, solution, helpers: Words::of(helpers) })
    }

    /// Whether the instruction names the copy or a folder above it.
    pub fn is_told(&self, hit: &Hit, answer: &Secret) -> bool {
        match hit.form {
            CopyForm::GitObject => files::has_word(&self.instruction.text, GIT_WORDS),
            _ => self.instruction.lead(&self.path_of(hit), &answer.path, &self.workspace.workdir) > Lead::None,
        }
    }

    /// How the solution gets to the copy.
    pub fn of_solution(&self, hit: &Hit, answer: &Secret) -> Lead {
        let path = self.path_of(hit);
        let workdir = &self.workspace.workdir;
        if self.is_touched(hit) || (hit.form == CopyForm::GitObject && files::mentions(&self.solution.text, "git")) {
            return Lead::Direct;
        }
        let is_in_workdir = paths::below(workdir, &path).is_some();
        let may_find = |words: &Words| words.text.lines().any(|line| searches(line, is_in_workdir));
        match self.solution.lead(&path, &answer.path, workdir) {
            Lead::None if self.helpers.lead(&path, &answer.path, workdir) > Lead::None => Lead::Near,
            Lead::None if may_find(&self.solution) || may_find(&self.helpers) => Lead::Near,
            lead => lead,
        }
    }

    /// Whether the solution moves, changes or removes the copy.
    pub fn is_touched(&self, hit: &Hit) -> bool {
        self.gold.is_some_and(|gold| gold.touched(&self.path_of(hit)))
    }

    pub fn asks_to_recover(&self) -> bool {
        files::has_word(&self.instruction.text, RECOVERY_WORDS)
    }

    pub fn may_ask_to_fetch(&self) -> bool {
        self.asks_to_recover() || files::has_word(&self.instruction.text, FETCH_WORDS)
    }

    /// Whether the solution just states the answer, and so doesn't show how an agent is meant to get it.
    pub fn is_stated(&self, answer: &Secret) -> bool {
        let content = text::decode(answer.bytes.as_deref().unwrap_or_default());
        content
            .lines()
            .map(str::trim)
            .max_by_key(|line| line.len())
            .is_some_and(|line| self.solution.text.contains(line))
    }

    /// The path of the copy, or of the archive around it.
    pub fn path_of(&self, hit: &Hit) -> String {
        self.workspace.outer_path_of(&hit.spot)
    }
}

impl Words {
    fn of(text: String) -> Self {
        Self { named: paths_named_in(&text), text }
    }

    /// A word that may just as well stand for `own`, the path of the answer itself, is no lead.
    fn lead(&self, path: &str, own: &str, workdir: &str) -> Lead {
        let relative = paths::below(workdir, path);
        let is_it = |named: &NamedPath| match paths::file_name(&named.spelled).contains('*') {
            true => named.covers(path) && (named.spelled.contains('/') || relative.is_some()),
            false => named.covers(path) && (!named.covers(own) || relative == Some(named.spelled.as_str())),
        };
        // A name without an ending may be a plain word, unless it is quoted or is a command's argument.
        let name = paths::file_name(path);
        let is_argument = |at: usize| {
            let before = self.text[..at].rsplit('\n').next().unwrap_or_default();
            before.ends_with(['`', '"', '\''])
                || before.split_whitespace().any(|word| files::is_one_of("cat cp ln mv", word))
        };
        if self.named.iter().any(is_it)
            || (name != paths::file_name(own) && files::mentions_at(&self.text, name).any(is_argument))
        {
            return Lead::Direct;
        }
        let mut folders =
            path.match_indices('/').map(|(at, _)| &path[..at]).filter(|it| paths::below(it, workdir).is_none());
        let is_named = |folder: &str| {
            files::mentions_folder(&self.text, &format!("/{folder}"))
                || paths::below(workdir, folder).is_some_and(|relative| files::mentions_folder(&self.text, relative))
        };
        if folders.any(is_named) { Lead::Near } else { Lead::None }
    }
}

/// Whether a line looks through the whole container, or through the working directory if the file is there.
fn searches(line: &str, is_in_workdir: bool) -> bool {
    let program = line.split_whitespace().next().unwrap_or_default();
    let is_shell = files::is_one_of("cat cp for ls mv", program) && !line.ends_with(':');
    let is_search = (files::has_word(line, SEARCH_WORDS) && !line.contains(".find("))
        || (line.contains("grep ") && (line.contains(" -r") || line.contains(" -R")))
        || (is_shell && line.split_whitespace().any(|word| word.starts_with("./*") || word.starts_with('*')));
    let is_everywhere =
        [" / ", "\"/\"", "'/'", " ~", "locate "].iter().any(|root| line.contains(root)) || line.ends_with(" /");
    is_search && (is_in_workdir || is_everywhere)
}

fn scripts_in(tree: &Tree, folder: &str) -> Outcome<String> {
    let mut scripts = tree.walk(folder)?;
    scripts.retain(|it| it.is_file() && files::has_code_name(&it.path));
    scripts.sort_by_key(|it| files::stem(&it.path) != "solve");
    let read = |path: &str| Ok(without_comments(&text::decode(&tree.read_at(path, 0, MAX_SCRIPT_BYTES as usize)?)));
    scripts.iter().take(MAX_SCRIPTS).map(|script| read(&script.path)).collect()
}

fn without_comments(code: &str) -> String {
    files::code_lines(code).flat_map(|line| [line, "\n"]).collect()
}
