//! What an instruction says: its words, the signatures that it spells and the imports that it shows.

mod descriptions;
mod imports;
mod markdown;
mod parameters;
mod spellings;

use std::collections::BTreeSet;

pub use imports::ShownImport;
pub use spellings::{Form, Spelling};

use self::markdown::Block;
use crate::{Files, Language};

pub struct Instruction {
    blocks: Vec<Block>,
    /// The Markdown source and then its rendered text, since each hides words that the other shows.
    text: String,
    words: BTreeSet<String>,
}

impl Instruction {
    /// The names in the starter files count as mentioned, since the agent can read them too.
    pub fn read(source: &str, starter: &Files) -> Self {
        let source = source.replace("\r\n", "\n").replace('\r', "\n");
        let blocks = markdown::blocks(&source);
        let text = blocks.iter().fold(source, |text, block| text + "\n" + &block.text);
        let text = starter
            .iter()
            .fold(text, |text, (path, bytes)| text + "\n" + path + "\n" + &String::from_utf8_lossy(bytes));
        let words: BTreeSet<&str> = text.split(|letter| !is_word(letter)).collect();
        Self { words: words.into_iter().map(str::to_owned).collect(), blocks, text }
    }

    /// Whether a name occurs other than as part of a longer one.
    pub fn mentions(&self, name: &str) -> bool {
        if name.chars().all(is_word) {
            return self.words.contains(name);
        }
        self.text.match_indices(name).any(|(at, _)| {
            let (before, rest) = self.text.split_at(at);
            !before.ends_with(is_word) && !rest.split_at(name.len()).1.starts_with(is_word)
        })
    }

    /// Each place where one of the names has a list of parameters or arguments.
    pub fn spellings(&self, language: Language, names: &BTreeSet<&str>) -> Vec<Spelling> {
        let mut found: Vec<_> = self.blocks.iter().flat_map(|block| spellings::find(block, language, names)).collect();
        let lines: Vec<&str> = self.text.lines().collect();
        for Spelling { form, line, .. } in found.iter_mut().filter(|_| language == Language::Python) {
            let Form::Declared(signature) = form else { continue };
            let below = lines.get(*line as usize..).unwrap_or_default();
            // Once a parameter may be left out, so may those after it.
            let first = signature
                .parameters
                .iter()
                .position(|it| !it.optional && descriptions::calls_optional(below, &it.name));
            signature.parameters.iter_mut().skip(first.unwrap_or(usize::MAX)).for_each(|it| it.optional = true);
        }
        found
    }

    pub fn imports(&self) -> Vec<ShownImport> {
        self.blocks.iter().flat_map(imports::find).collect()
    }
}

/// Only ASCII, because Chinese and Japanese text runs into names with no space.
fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn leading_word(text: &str) -> &str {
    text.split(|letter| !is_word(letter)).next().unwrap_or_default()
}

fn trailing_word(text: &str) -> &str {
    text.rsplit(|letter| !is_word(letter)).next().unwrap_or_default()
}
