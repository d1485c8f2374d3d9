//! The documentation from which core capabilities are cited.

use programgen_sdk::{Outcome, Stop, Tree};
use serde::{Deserialize, Serialize};

/// A larger document fits no prompt.
const MAX_BYTES: u64 = 4 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Document {
    pub path: String,
    pub text: String,
}

/// The text files that the agent is given as documentation, smallest first; failing those, its instruction.
pub fn load(task: &Tree, generation: &Tree) -> Outcome<Vec<Document>> {
    let mut documents = Vec::new();
    for (tree, folder) in [(task, "environment/docs"), (task, "docs"), (generation, "generation/docs")] {
        for entry in tree.walk(folder)?.into_iter().filter(|entry| entry.is_file() && entry.size <= MAX_BYTES) {
            let text = tree.text(&entry.path)?.replace("\r\n", "\n");
            if !text.contains('\0') && !text.trim().is_empty() {
                documents.push(Document { path: entry.path, text });
            }
        }
    }
    documents.sort_by_key(|document| document.text.len());
    if documents.is_empty() {
        let text = task.optional_text("instruction.md")?.ok_or_else(|| {
            Stop::unverified("there is no documentation to cite; put it in docs/ or in the record's generation/docs/")
        })?;
        documents.push(Document { path: "instruction.md".into(), text: text.replace("\r\n", "\n") });
    }
    Ok(documents)
}
