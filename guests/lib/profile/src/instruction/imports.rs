//! Import statements in an instruction, cut out one by one so that broken code around them doesn't matter.

use super::markdown::Block;
use crate::Language;

/// The most lines that one statement may span.
const MAX_LINES: usize = 200;

pub struct ShownImport {
    pub language: Language,
    pub statement: String,
    pub line: u32,
}

pub fn find(block: &Block) -> Vec<ShownImport> {
    let lines: Vec<&str> = block.text.lines().collect();
    let mut found = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let number = block.first_line.saturating_add(u32::try_from(index).unwrap_or(u32::MAX));
        let spans = line.split('`').skip(1).step_by(2).map(str::to_owned);
        let starts =
            ["from ", "import ", "const ", "let ", "var "].iter().any(|word| unprompted(line).starts_with(word));
        let whole = (starts && block.is_code).then(|| statement(lines.iter().skip(index).copied()));
        for statement in spans.chain(whole) {
            found.extend(language(&statement).map(|language| ShownImport { language, statement, line: number }));
        }
    }
    found
}

fn unprompted(line: &str) -> &str {
    line.trim().trim_start_matches(">>> ").trim_start_matches("... ")
}

/// Joins lines until no bracket is left open.
fn statement<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let mut text = String::new();
    for line in lines.take(MAX_LINES).map(unprompted) {
        text = text + line + "\n";
        if text.matches(['(', '{']).count() <= text.matches([')', '}']).count() && !line.ends_with('\\') {
            break;
        }
    }
    text
}

fn language(statement: &str) -> Option<Language> {
    let quotes_module = ["from '", "from \"", "require('", "require(\""].iter().any(|it| statement.contains(it));
    match statement.split_whitespace().next()? {
        "import" | "const" | "let" | "var" if quotes_module => Some(Language::JavaScript),
        "from" | "import" => Some(Language::Python),
        _ => None,
    }
}
