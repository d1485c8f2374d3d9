//! All that the agent can learn from. Its files are read only once the instruction has left a question open.

use std::cell::OnceCell;

use programgen_inquiry::Given;
use programgen_sdk::{Tree, paths};

use crate::given_files::{GivenFiles, is_document};
use crate::words;

const MAX_DOCUMENTS: usize = 5;
const MAX_DOCUMENT_BYTES: u64 = 64 << 10;

/// Every text in it is in lower case.
pub struct Told<'a> {
    given: &'a Given,
    task: Tree,
    pub instruction: String,
    /// The Dockerfile and the Compose file. The agent sees only what they do.
    pub recipe: String,
    /// The values of the agent's variables.
    variables: String,
    files: OnceCell<GivenFiles>,
    flattened: OnceCell<String>,
}

impl<'a> Told<'a> {
    pub fn new(task: Tree, given: &'a Given) -> Self {
        let environment = &given.plan.environment;
        let text = |path: &str| task.text(path).unwrap_or_default().to_lowercase();
        let dockerfile = text(&paths::join(&environment.folder, "Dockerfile"));
        let compose = environment.compose.as_deref().map(text).unwrap_or_default();
        let continued = dockerfile.replace("\\\r\n", " ").replace("\\\n", " ");
        let set = continued.lines().filter(|line| line.trim_start().starts_with("env "));
        let variables: Vec<_> =
            set.chain(environment.config.env.values().map(String::as_str)).chain([&*compose]).collect();
        Self {
            given,
            instruction: given.instruction.to_lowercase().replace("\\_", "_"),
            variables: variables.join("\n").to_lowercase(),
            recipe: dockerfile + &compose,
            files: OnceCell::new(),
            flattened: OnceCell::new(),
            task,
        }
    }

    pub fn files(&self) -> &GivenFiles {
        self.files.get_or_init(|| GivenFiles::read(&self.task, self.given))
    }

    /// Whether the instruction, a variable or a given file passes this test.
    pub fn any(&self, test: impl Fn(&str) -> bool) -> bool {
        test(&self.instruction) || test(&self.variables) || self.files().read.iter().any(|file| test(&file.text))
    }

    /// Whether these words are told in this order, whatever their case and punctuation.
    pub fn has_phrase(&self, phrase: &str) -> bool {
        let phrase = words::flatten(phrase);
        let of_files = || {
            let texts = self.files().read.iter().flat_map(|file| [&file.path, &file.text]);
            texts.chain([&self.variables]).map(|text| words::flatten(text)).collect()
        };
        words::flatten(&self.instruction).contains(&phrase) || self.flattened.get_or_init(of_files).contains(&phrase)
    }

    /// Whether the agent has other containers, which may tell it anything.
    pub fn has_services(&self) -> bool {
        let environment = &self.given.plan.environment;
        environment.compose.is_some() || !environment.config.mcp_servers.is_empty()
    }

    /// The instruction, and the documents to which it refers.
    pub fn specification(&self) -> String {
        let named = self.given.named.iter().filter_map(|named| self.given.locate(&named.spelled));
        // A `.txt` file that the instruction names is usually an input.
        let documents = named.filter(|path| is_document(path) && !path.ends_with(".txt"));
        let small = documents.filter(|path| self.given.files.stat(path).is_ok_and(|it| it.size <= MAX_DOCUMENT_BYTES));
        let texts = small.take(MAX_DOCUMENTS).filter_map(|path| self.given.files.text(&path).ok());
        texts.fold(self.instruction.clone(), |all, text| all + "\n\n" + &text.to_lowercase())
    }
}
