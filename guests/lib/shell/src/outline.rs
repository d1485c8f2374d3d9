//! Where a script's statements and words are written, so that they can be edited in place.

use std::ops::Range;

use crate::call::launched;
use crate::parse;
use crate::syntax::{Chain, Command, Form, Part};

/// The parts of a script, up to its first syntax error.
#[derive(Default)]
pub struct Outline<'a> {
    /// Those that the script's own shell runs, and not a subshell.
    pub statements: Vec<Statement>,
    pub commands: Vec<Written<'a>>,
}

/// Pipelines that are joined by `&&` and `||`.
pub struct Statement {
    pub line: u32,
    pub span: Range<usize>,
    /// Whether the last pipeline has several commands.
    pub is_piped: bool,
    /// Whether the next statement keeps or tests this one's exit status.
    pub is_status_read: bool,
}

/// A simple command.
pub struct Written<'a> {
    pub line: u32,
    /// With its assignments and redirections.
    pub span: Range<usize>,
    /// Each word with its place. The text has no quotes around it, and the place leaves them out too.
    pub words: Vec<(Range<usize>, &'a str)>,
}

impl Written<'_> {
    /// The index of the program's word, after launchers such as `timeout` or `uv run`.
    pub fn program_index(&self) -> usize {
        self.words.len() - launched(self.words.iter().map(|(_, word)| (*word).to_owned()).collect()).len()
    }

    /// Whether any of these options is given, with or without `=VALUE`.
    pub fn has(&self, options: &[&str]) -> bool {
        self.words.iter().any(|(_, word)| options.contains(&word.split('=').next().unwrap_or_default()))
    }
}

impl<'a> Outline<'a> {
    pub fn of(source: &'a str) -> Self {
        let mut outline = Self::default();
        outline.add_list(source, &parse::script(source, 1).0, true);
        outline
    }

    fn add_list(&mut self, source: &'a str, list: &[Chain], is_own_shell: bool) {
        for (index, chain) in list.iter().enumerate() {
            let is_own_shell = is_own_shell && !chain.is_background;
            if let Some((line, span)) = place_of(chain).filter(|_| is_own_shell) {
                let next = list.get(index + 1).and_then(place_of).and_then(|(_, span)| source.get(span));
                let is_piped = chain.pipelines.last().is_some_and(|last| last.commands.len() > 1);
                self.statements.push(Statement {
                    line,
                    span,
                    is_piped,
                    is_status_read: next.is_some_and(reads_status),
                });
            }
            for pipeline in &chain.pipelines {
                for command in &pipeline.commands {
                    self.add_command(source, command, is_own_shell && pipeline.commands.len() == 1);
                }
            }
        }
    }

    fn add_command(&mut self, source: &'a str, command: &Command, is_own_shell: bool) {
        let lists: Vec<&[Chain]> = match &command.form {
            Form::Simple { assignments, words } => {
                let placed = command.word_spans.iter().filter_map(|span| unquoted(source, span.clone())).collect();
                let written = Written { line: command.line, span: command.span.clone(), words: placed };
                self.commands.extend(Some(written).filter(|it| !it.span.is_empty() && !it.words.is_empty()));
                for part in assignments.iter().map(|(_, value)| value).chain(words).flatten() {
                    if let Part::Substitution(list) = part {
                        self.add_list(source, list, false);
                    }
                }
                return;
            }
            Form::Subshell(list) => return self.add_list(source, list, false),
            Form::Function(_, body) => return self.add_command(source, body, is_own_shell),
            Form::If { branches, otherwise } => {
                let parts = branches.iter().flat_map(|(condition, body)| [condition, body]);
                parts.chain([otherwise]).map(Vec::as_slice).collect()
            }
            Form::While { condition, body, .. } => vec![condition, body],
            Form::For { body, .. } | Form::Group(body) => vec![body],
            Form::Case { arms, .. } => arms.iter().map(Vec::as_slice).collect(),
            Form::Arithmetic(_) => Vec::new(),
        };
        lists.into_iter().for_each(|list| self.add_list(source, list, is_own_shell));
    }
}

fn place_of(chain: &Chain) -> Option<(u32, Range<usize>)> {
    let first = chain.pipelines.first()?.commands.first()?;
    Some((first.line, first.span.start..chain.pipelines.last()?.commands.last()?.span.end))
}

/// Printing the status doesn't count, since the script then goes on as if nothing had failed.
fn reads_status(statement: &str) -> bool {
    let line = statement.lines().next().unwrap_or_default();
    ["$?", "${?}", "PIPESTATUS"].iter().any(|name| line.contains(name))
        && !["echo ", "printf ", "exit ", "return "].iter().any(|program| line.starts_with(program))
}

fn unquoted(source: &str, span: Range<usize>) -> Option<(Range<usize>, &str)> {
    let written = source.get(span.clone())?;
    let inside = |quote| written.strip_prefix(quote)?.strip_suffix(quote).filter(|text| !text.contains(quote));
    Some(
        inside('"')
            .or_else(|| inside('\''))
            .map_or((span.clone(), written), |text| (span.start + 1..span.end - 1, text)),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_ends_before_its_comment_and_its_document() {
        let source = "a \\\n  b >c  # d\nif [ $? = 0 ]; then e <<E | f ; fi\ntext\nE\n(g) # h\nx=`i`";
        let outline = Outline::of(source);
        let own = outline.statements.iter().map(|it| (&source[it.span.clone()], it.is_status_read));
        let expected = [
            ("a \\\n  b >c", true),
            ("if [ $? = 0 ]; then e <<E | f ; fi", false),
            ("[ $? = 0 ]", false),
            ("e <<E | f", false),
            ("(g)", false),
            ("x=`i`", false),
        ];
        assert_eq!(own.collect::<Vec<_>>(), expected);
        assert_eq!(outline.commands.iter().map(|it| it.words[0].1).collect::<String>(), "a[efg");
    }

    #[test]
    fn a_word_is_placed_inside_its_quotes() {
        let source = "out=$(A=1 timeout 5 \"pytest\" 2>&1 'é b')";
        let outline = Outline::of(source);
        let [command] = outline.commands.as_slice() else { panic!() };
        let words: Vec<_> = command.words.iter().map(|(span, _)| &source[span.clone()]).collect();
        assert_eq!((words, command.program_index()), (vec!["timeout", "5", "pytest", "é b"], 2));
    }
}
