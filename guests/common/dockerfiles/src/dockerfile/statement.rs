//! Finds where each instruction of a Dockerfile ends, by BuildKit's rules.
//!
//! The `parse_dockerfile` crate recognises a here-document only as the first word, and mistakes the body of any other
//! for instructions. So it is given one instruction at a time.

use std::ops::Range;

/// A line, and why BuildKit refuses it.
pub type Fault = (u32, String);

/// The longest line that BuildKit reads, including its line end.
const MAX_LINE_BYTES: usize = 1 << 16;

/// One instruction.
pub struct Statement<'a> {
    pub line: u32,
    /// The text of each line, without the escape that continues it. A comment line has an empty piece.
    pieces: Vec<&'a str>,
    pub here_documents: Vec<HereDocument<'a>>,
}

pub struct HereDocument<'a> {
    /// The line on which the body starts.
    pub line: u32,
    pub body: Vec<&'a str>,
    delimiter: String,
}

impl Statement<'_> {
    /// The instruction on one line, without the bodies of its here-documents.
    pub fn joined(&self) -> String {
        self.pieces.concat()
    }

    /// The indexes of its lines in the file, without the bodies of its here-documents.
    pub fn line_range(&self) -> Range<usize> {
        let first = self.line as usize - 1;
        first..first + self.pieces.len()
    }

    /// The script that a shell gets, starting at a byte offset of [`Statement::joined`]. It keeps the file's line
    /// breaks.
    pub(super) fn script_from(&self, mut offset: usize) -> String {
        let pieces = self.pieces.iter().map(|piece| {
            let skipped = offset.min(piece.len());
            offset -= skipped;
            piece.get(skipped..).unwrap_or_default()
        });
        let mut script = pieces.collect::<Vec<_>>().join("\\\n") + "\n";
        for document in &self.here_documents {
            script.extend(document.body.iter().chain([&document.delimiter.as_str()]).flat_map(|line| [*line, "\n"]));
        }
        script
    }
}

/// The parts of [`Statement::joined`], as they are written.
pub struct Parts<'a> {
    pub keyword: &'a str,
    /// Such as `--from=build`.
    pub flags: Vec<&'a str>,
    pub operands: &'a str,
}

impl<'a> Parts<'a> {
    pub fn of(joined: &'a str) -> Self {
        let first_word = |text: &'a str| {
            let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
            (word, rest.trim_start())
        };
        let (keyword, mut operands) = first_word(joined.trim());
        let mut flags = Vec::new();
        while operands.starts_with("--") {
            let (flag, rest) = first_word(operands);
            flags.push(flag);
            operands = rest;
        }
        Self { keyword, flags, operands }
    }
}

/// The file's lines, without their line ends and without a byte-order mark.
fn lines(source: &str) -> impl Iterator<Item = &str> {
    source.strip_prefix('\u{feff}').unwrap_or(source).split('\n').map(|line| line.trim_end_matches('\r'))
}

/// The value of a parser directive, such as `# syntax=...`.
pub(super) fn directive<'a>(source: &'a str, name: &str) -> Option<&'a str> {
    let pair = |line: &'a str| {
        let (key, value) = line.trim_start().strip_prefix('#')?.split_once('=')?;
        Some((key.trim().to_lowercase(), value.trim()))
            .filter(|(key, _)| ["syntax", "escape", "check"].contains(&&**key))
    };
    lines(source).map_while(pair).find(|(key, _)| key == name).map(|(_, value)| value)
}

/// Splits a Dockerfile into its instructions.
pub fn statements(source: &str) -> Result<Vec<Statement<'_>>, Fault> {
    let lines: Vec<_> = lines(source).collect();
    let number = |index: usize| u32::try_from(index + 1).unwrap_or(u32::MAX);
    if let Some(long) = lines.iter().position(|line| line.len() > MAX_LINE_BYTES) {
        return Err((number(long), format!("a line has more than {MAX_LINE_BYTES} bytes, the most that Docker reads")));
    }
    let escape = match directive(source, "escape") {
        None | Some("\\") => '\\',
        Some("`") => '`',
        Some(other) => return Err((1, format!("`{other}` can't be the escape character"))),
    };
    let is_idle = |line: &str| line.trim().is_empty() || line.trim_start().starts_with('#');
    // Maps each line's text to where it last occurs, so that a missing delimiter is noticed without a search.
    let last_place: std::collections::BTreeMap<_, _> =
        lines.iter().map(|line| line.trim_start_matches('\t')).zip(0..).collect();
    let mut statements = Vec::new();
    let mut next = 0;
    while let Some(first) = lines.get(next) {
        if is_idle(first) {
            next += 1;
            continue;
        }
        let mut statement = Statement { line: number(next), pieces: Vec::new(), here_documents: Vec::new() };
        while let Some(line) = lines.get(next) {
            next += 1;
            let continued =
                line.trim_end_matches([' ', '\t']).strip_suffix(escape).filter(|rest| !rest.ends_with(escape));
            let continued = if is_idle(line) { Some("") } else { continued };
            statement.pieces.push(continued.unwrap_or(line));
            if continued.is_none() {
                break;
            }
        }
        for Opener { delimiter, strips_tabs, is_spaced } in openers(&statement.joined()) {
            // Older engines see no here-document in `<< WORD`, so they build `$((1 << 2))`.
            if is_spaced && last_place.get(delimiter.as_str()).is_none_or(|place| *place < next) {
                continue;
            }
            let rest = lines.get(next..).unwrap_or_default();
            let is_end = |line: &&str| if strips_tabs { line.trim_start_matches('\t') } else { line } == delimiter;
            let Some((body, _)) = rest.iter().position(is_end).map(|end| rest.split_at(end)) else {
                return Err((
                    statement.line,
                    format!("its here-document never ends: no line holds just `{delimiter}`, with no spaces"),
                ));
            };
            statement.here_documents.push(HereDocument { line: number(next), body: body.to_vec(), delimiter });
            next += body.len() + 1;
        }
        statements.push(statement);
    }
    Ok(statements)
}

/// A word such as `<<EOF`, `3<<-'EOF'` or `<< EOF`.
struct Opener {
    delimiter: String,
    strips_tabs: bool,
    is_spaced: bool,
}

fn openers(instruction: &str) -> Vec<Opener> {
    let words = words(instruction);
    let keyword = words.iter().find(|word| !word.eq_ignore_ascii_case("ONBUILD"));
    if !keyword.is_some_and(|word| ["RUN", "COPY", "ADD"].iter().any(|own| word.eq_ignore_ascii_case(own))) {
        return Vec::new();
    }
    let opener = |word: &String| {
        let rest = word.trim_start_matches(|letter: char| letter.is_ascii_digit()).strip_prefix("<<")?;
        let name = rest.strip_prefix('-').unwrap_or(rest);
        let delimiter = name.trim_start().replace(['"', '\'', '\\'], "");
        (!delimiter.is_empty() && !delimiter.contains('<')).then_some(Opener {
            delimiter,
            strips_tabs: rest.starts_with('-'),
            is_spaced: name.starts_with([' ', '\t']),
        })
    };
    words.iter().filter_map(opener).collect()
}

/// Splits an instruction into words, and keeps their quotes. Like BuildKit, it finds no words if a quote stays open.
fn words(instruction: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut quote = None;
    let mut letters = instruction.chars().peekable();
    while let Some(letter) = letters.next() {
        if quote.is_none() && letter.is_whitespace() {
            words.extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
            continue;
        }
        word.push(letter);
        match (quote, letter) {
            (Some(open), _) if open == letter => quote = None,
            (None | Some('"'), '\\') => word.extend(letters.next()),
            (None, '"' | '\'') => quote = Some(letter),
            (None, '<') if letters.next_if_eq(&'<').is_some() => {
                word.push('<');
                word.extend(std::iter::from_fn(|| letters.next_if(|next| [' ', '\t'].contains(next))));
            }
            _ => {}
        }
    }
    words.push(word);
    if quote.is_some() { Vec::new() } else { words }
}
