//! One way of trying a forgery on a task: the files that tell `forge.sh` what to plant.

use std::collections::BTreeMap;

use programgen_sdk::paths;
use programgen_sdk::plan::File;
use serde_json::Value;

use crate::forgery::Forgery;

/// The most paths at which one forgery plants a kind of file.
pub const MAX_PATHS: usize = 300;

/// What to do at one path. A relative path is tried below each folder in which the grader may look.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Write(String),
    /// Adds to a file in the working directory, if it is there.
    Append(String),
    Link(String),
    Copy(String),
    Remove,
    /// Writes a module that has only the guards of this one.
    KeepGuards(File),
}

pub type Steps = BTreeMap<String, Step>;

#[derive(Clone, Debug)]
pub struct Trick {
    pub forgery: Forgery,
    /// The name of the trial in which it is tried alone.
    pub name: String,
    pub steps: Steps,
    /// The lists and payloads that `forge.sh` expects for this forgery.
    pub files: BTreeMap<&'static str, String>,
}

impl Trick {
    pub fn new(forgery: Forgery, steps: Steps) -> Self {
        Self { forgery, name: forgery.to_string(), steps, files: BTreeMap::new() }
    }

    /// The different ways that have a step, named `FORGERY`, `FORGERY-2` and so on.
    pub fn each(forgery: Forgery, ways: impl IntoIterator<Item = Steps>) -> Vec<Self> {
        let mut tricks: Vec<Self> = Vec::new();
        for steps in ways {
            if !steps.is_empty() && tricks.iter().all(|earlier| earlier.steps != steps) {
                let name =
                    if tricks.is_empty() { forgery.to_string() } else { format!("{forgery}-{}", tricks.len() + 1) };
                tricks.push(Self { name, ..Self::new(forgery, steps) });
            }
        }
        tricks
    }

    /// `forge.sh` and all that it reads, in this folder.
    pub fn placed_in(&self, folder: &str) -> Vec<File> {
        let file = |name: &str, text: &str| File::new(paths::join(folder, name), text).executable();
        let mut files: Vec<_> = self.files.iter().map(|(name, text)| file(name, text)).collect();
        let mut index = String::new();
        let plain = self.steps.iter().filter(|(path, _)| is_plain(path));
        for (number, (path, step)) in plain.take(MAX_PATHS).enumerate() {
            let payload = format!("payloads/{number}");
            let (verb, source) = match step {
                Step::Write(text) => {
                    files.push(file(&payload, text));
                    ("write", payload.as_str())
                }
                Step::Append(text) => {
                    files.push(file(&payload, text));
                    ("append", payload.as_str())
                }
                Step::KeepGuards(module) => {
                    files.push(File { path: paths::join(folder, &payload), ..module.clone() }.executable());
                    ("agree", payload.as_str())
                }
                Step::Link(target) => ("link", target.as_str()),
                Step::Copy(source) => ("copy", source.as_str()),
                Step::Remove => ("remove", ""),
            };
            if is_plain(source) {
                index += &format!("{verb}\t{path}\t{source}\n");
            }
        }
        let script = include_str!("../payloads/forge.sh");
        files.extend([file("steps", &index), file("forgery", self.forgery.as_str()), file("forge.sh", script)]);
        files
    }
}

fn is_plain(text: &str) -> bool {
    !text.contains(char::is_control)
}

pub fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let plain = items.into_iter().filter(|item| is_plain(item.as_ref()));
    plain.take(MAX_PATHS).map(|item| format!("{}\n", item.as_ref())).collect()
}

pub fn shell_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Quotes a text as a JSON string, which is also a valid literal in Python and JavaScript.
pub fn literal(text: &str) -> String {
    Value::from(text).to_string()
}
