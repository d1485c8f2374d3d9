//! Writes GitHub's Markdown, within the size of a comment.
//!
//! Text from a task goes only into code spans. GitHub finds no markup, link, mention or emoji there, whereas it finds
//! mentions and addresses even in escaped prose.

use programgen_model::Status;
use programgen_model::text::count;

use crate::system::text::one_line;

/// GitHub refuses a comment of more than 65,536 characters. The rest is room for the caller's own words.
const MAX_BYTES: usize = 60_000;
/// No table crowds out the later ones.
const TABLE_BYTES: usize = 14_000;
/// Room for the lines around the tables, and for the notes.
const RESERVED_BYTES: usize = 6_000;
const CELL_BYTES: usize = 240;
const NOTE_BYTES: usize = 400;
const MAX_NOTES: usize = 6;
pub const MAX_ROWS: usize = 30;

pub struct Page {
    text: String,
    notes: usize,
}

pub struct Table<'a> {
    pub title: &'a str,
    /// Whether a reader sees it without a click.
    pub is_open: bool,
    pub columns: &'a [&'a str],
    /// What a row is, and how many there are in all.
    pub total: (usize, &'a str),
}

impl Page {
    pub fn new(title: &str) -> Self {
        Self { text: format!("### {title}\n"), notes: 0 }
    }

    /// Adds a paragraph of our own words.
    pub fn say(&mut self, words: &str) {
        self.text += &format!("\n{words}\n");
    }

    /// Adds a sentence that may quote a task or a policy.
    pub fn note(&mut self, text: &str) {
        self.notes += 1;
        if self.notes <= MAX_NOTES {
            self.say(&format!("Note: {}", span(&one_line(text), NOTE_BYTES)));
        }
    }

    /// Adds the first rows that fit, and counts the others. Each cell is a number, our own words or from [`code`].
    pub fn table(&mut self, table: &Table, rows: impl IntoIterator<Item = Vec<String>>) {
        let (total, noun) = table.total;
        if total == 0 {
            return;
        }
        let open = if table.is_open { " open" } else { "" };
        self.say(&format!("<details{open}><summary><b>{}</b></summary>", table.title));
        self.say(&format!("| {} |\n|{}", table.columns.join(" | "), " --- |".repeat(table.columns.len())));
        let end = (self.text.len() + TABLE_BYTES).min(MAX_BYTES - RESERVED_BYTES);
        let mut shown = 0;
        for row in rows.into_iter().take(MAX_ROWS) {
            let line = format!("| {} |\n", row.join(" | "));
            if self.text.len() + line.len() > end {
                break;
            }
            self.text += &line;
            shown += 1;
        }
        if total > shown {
            self.say(&format!("And {}.", count(total - shown, &format!("more {noun}"))));
        }
        self.say("</details>");
    }

    /// Ends with an empty line, so that another summary can follow.
    pub fn finish(self) -> String {
        self.text + "\n"
    }
}

pub fn sign(status: Status) -> char {
    match status {
        Status::Passed => '✅',
        Status::Unverified => '❔',
        Status::Failed => '❌',
    }
}

/// Any text as a part of a table's cell.
pub fn code(text: &str) -> String {
    // Parsers disagree on an escaped bar that follows a backslash, so that bar is spelled out.
    span(&one_line(text).replace("\\|", "\\\\u{7c}"), CELL_BYTES).replace('|', "\\|")
}

/// Several texts in one cell, each on its own line.
pub fn codes<T: AsRef<str>>(texts: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut texts = texts.into_iter();
    let mut lines: Vec<_> = texts.by_ref().take(most).map(|text| code(text.as_ref())).collect();
    lines.extend(Some(texts.count()).filter(|rest| *rest > 0).map(|rest| format!("and {rest} more")));
    lines.join("<br>")
}

fn span(line: &str, most_bytes: usize) -> String {
    let kept = line[..line.floor_char_boundary(most_bytes)].trim();
    if kept.is_empty() {
        return String::new();
    }
    let cut = if line.len() > most_bytes { "…" } else { "" };
    // A span ends at a run of backticks as long as its first. Parsers give up on long ones, so the text's runs are split.
    let kept = kept.replace("``", "` `").replace("``", "` `");
    if kept.contains('`') { format!("`` {kept}{cut} ``") } else { format!("`{kept}{cut}`") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_leaves_its_span_or_its_cell() {
        for (text, written) in [
            ("@all #1 <b> [a](b) :x:", "`@all #1 <b> [a](b) :x:`"),
            ("a | b\n# c", r"`a \| b\n# c`"),
            (r"a\|b", r"`a\\u{7c}b`"),
            ("`a```", "`` `a` ` ` ``"),
            (" ", ""),
        ] {
            assert_eq!(code(text), written);
        }
        assert_eq!(code(&"é".repeat(500)), format!("`{}…`", "é".repeat(120)));
    }

    #[test]
    fn a_page_fits_in_a_comment_and_counts_what_it_leaves_out() {
        let mut page = Page::new("title");
        (0..100).for_each(|_| page.note(&"`".repeat(9000)));
        for _ in 0..8 {
            let table = Table { title: "title", is_open: true, columns: &["a", "b"], total: (100_000, "task") };
            page.table(&table, std::iter::repeat(vec![code(&"|".repeat(9000)); 2]));
        }
        let text = page.finish();
        assert!(text.len() <= MAX_BYTES, "{}", text.len());
        assert!(text.contains("And 99986 more tasks.") && text.contains("And 100000 more tasks."), "{text}");
    }
}
