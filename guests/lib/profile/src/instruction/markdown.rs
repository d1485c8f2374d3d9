//! Markdown as blocks of plain text.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// A code block, or a paragraph, heading, list item or table cell with its code spans still in backticks.
pub struct Block {
    pub text: String,
    pub first_line: u32,
    pub is_code: bool,
}

pub fn blocks(source: &str) -> Vec<Block> {
    let source = &close_fences(source);
    let mut blocks: Vec<Block> = Vec::new();
    let line_starts: Vec<usize> = source.match_indices('\n').map(|(offset, _)| offset + 1).collect();
    let mut is_code = false;
    let mut continues = false;
    for (event, range) in Parser::new_ext(source, Options::ENABLE_TABLES).into_offset_iter() {
        let text = match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => text.into_string(),
            Event::Code(code) => format!("`{code}`"),
            Event::SoftBreak | Event::HardBreak => "\n".into(),
            // Markdown reads `__init__` as bold text, but it is a name.
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong)
                if source.as_bytes().get(range.start) == Some(&b'_') =>
            {
                "__".into()
            }
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. })
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => continue,
            other => {
                (is_code, continues) = (matches!(other, Event::Start(Tag::CodeBlock(_))), false);
                continue;
            }
        };
        match blocks.last_mut().filter(|_| continues) {
            Some(block) => block.text += &text,
            None => {
                let line = line_starts.partition_point(|start| *start <= range.start) + 1;
                blocks.push(Block { text, first_line: u32::try_from(line).unwrap_or(u32::MAX), is_code });
            }
        }
        continues = true;
    }
    blocks
}

/// Ends each code block that its author left open, at the blank line before the next heading. Lines keep their numbers.
fn close_fences(source: &str) -> String {
    let mut lines: Vec<&str> = source.split('\n').collect();
    let fences: Vec<(usize, bool)> = (lines.iter().enumerate())
        .filter_map(|(index, line)| Some((index, line.trim().strip_prefix("```")?)))
        .filter(|(_, language)| !language.contains('`'))
        .map(|(index, language)| (index, !language.is_empty()))
        .collect();
    let mut open = None;
    for (index, opens) in fences.into_iter().chain([(lines.len(), true)]) {
        let unclosed = open.filter(|_| opens).and_then(|start| lines.get_mut(start..index)).unwrap_or_default();
        let before_heading =
            |pair: &[&str]| matches!(pair, [blank, next] if blank.trim().is_empty() && next.starts_with("##"));
        if let Some(blank) = unclosed.windows(2).position(before_heading).and_then(|at| unclosed.get_mut(at)) {
            *blank = "```";
        }
        open = (opens || open.is_none()).then_some(index);
    }
    lines.join("\n")
}
