//! What an agent has at its start: the instruction, and the files of its container.

use programgen_harbor::{CONFIG_FILE, Plan, TaskConfig};
use programgen_sdk::{Outcome, Stop, Subject, Tree, paths};
use programgen_trial::image::{AgentImage, CONTAINER_TREE, IMAGE_FILE, TREE};

use crate::named::{NamedPath, paths_named_in};

const SIGNS_OF_A_MARKER: &str = "empty marker touch";
const WORDS_OF_MAKING: &str =
    "a an and at called create exists file files in instruction make named new please sure task that the";
const MAX_FILES: usize = 2000;
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_TEXT_BYTES: u64 = 16 << 20;

/// A check that uses it needs `image`.
pub struct Given {
    pub plan: Plan,
    pub image: AgentImage,
    /// The agent's files. The evidence keeps each one that is read.
    pub files: Tree,
    /// The name of that tree, for planning copies.
    pub tree_name: &'static str,
    /// The instructions of all steps.
    pub instruction: String,
    pub named: Vec<NamedPath>,
    task: Tree,
}

/// Harbor's plan for a task that has a `task.toml`.
pub fn harbor_plan(task: &Tree) -> Outcome<Plan> {
    let config = TaskConfig::parse(&task.read(CONFIG_FILE)?).map_err(|error| Stop::unverified(error.to_string()))?;
    Ok(config.plan(&|path| task.stat(path).is_ok()))
}

impl Given {
    pub fn of(subject: &Subject) -> Outcome<Self> {
        let task = subject.task()?;
        let plan = harbor_plan(&task)?;
        let image: AgentImage = subject.evidence()?.json(IMAGE_FILE)?;
        if let Some(stopped) = &image.stopped {
            return Err(Stop::unverified(format!("the agent's image could not be read: {stopped}")));
        }
        let tree_name = if image.started { CONTAINER_TREE } else { TREE };
        let texts = plan.steps.iter().map(|step| task.text(&step.instruction));
        let instruction = texts.collect::<Result<Vec<_>, _>>()?.join("\n");
        let named = paths_named_in(&instruction);
        Ok(Self { plan, image, files: subject.open(tree_name)?, tree_name, instruction, named, task })
    }

    /// The working directory, with no `/` in front.
    pub fn workdir(&self) -> &str {
        self.image.workdir.trim_matches('/')
    }

    /// Where a path that the agent types leads, with no `/` in front. `None` if it climbs out.
    pub fn locate(&self, spelled: &str) -> Option<String> {
        match spelled.strip_prefix('/') {
            Some(absolute) => paths::normalize(absolute.trim_start_matches('/')),
            None => paths::normalize(&paths::join(self.workdir(), spelled)),
        }
    }

    /// Whether the instruction gives this path, or its end.
    pub fn names(&self, path: &str) -> bool {
        self.named.iter().any(|named| named.covers(path))
    }

    /// Whether the instruction may ask for nothing more than that this file exists.
    pub fn may_be_empty(&self, named: &NamedPath) -> bool {
        let is_among = |word: &str, list: &str| list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word));
        let line = self.instruction.lines().nth(named.line as usize - 1).unwrap_or_default();
        plain_words(line).any(|word| is_among(word, SIGNS_OF_A_MARKER))
            || plain_words(&self.instruction).all(|word| is_among(word, WORDS_OF_MAKING))
    }

    /// The text files of the graders, by their paths in the task.
    pub fn grader_texts(&self) -> Outcome<Vec<(String, String)>> {
        let verifiers = || self.plan.steps.iter().map(|step| &step.verifier);
        let uploads = verifiers().flat_map(|verifier| verifier.uploads.iter().map(String::as_str));
        self.texts(uploads.chain(verifiers().filter_map(|verifier| verifier.script.as_deref().map(paths::parent))))
    }

    /// The text files of the task's own solutions.
    pub fn solution_texts(&self) -> Outcome<Vec<(String, String)>> {
        self.texts(self.plan.steps.iter().map(|step| step.solution.folder.as_str()))
    }

    fn texts<'a>(&self, folders: impl Iterator<Item = &'a str>) -> Outcome<Vec<(String, String)>> {
        let mut files = Vec::new();
        for folder in folders.collect::<std::collections::BTreeSet<_>>() {
            files.extend(self.task.walk(folder)?.into_iter().filter(|it| it.is_file() && it.size <= MAX_FILE_BYTES));
        }
        // Past the limits, large data files are left out before small scripts.
        files.sort_by_key(|file| file.size);
        let mut texts = Vec::new();
        let mut bytes = 0;
        for file in files.into_iter().take(MAX_FILES) {
            bytes += file.size;
            if bytes > MAX_TEXT_BYTES {
                break;
            }
            texts.extend(Some(self.task.text(&file.path)?).filter(|it| !it.contains('\0')).map(|it| (file.path, it)));
        }
        texts.sort();
        Ok(texts)
    }
}

/// The words of a text that are no part of a path.
fn plain_words(text: &str) -> impl Iterator<Item = &str> {
    let prose = text.split_whitespace().filter(|word| paths_named_in(word).is_empty());
    prose.flat_map(|word| word.split(|letter: char| !letter.is_alphanumeric())).filter(|word| !word.is_empty())
}
