//! The conditions and statements that can be changed or dropped without a parser.

use std::ops::Range;

use super::dialect::Functions;
use super::lexer::Kind;
use super::{File, MAX_AHEAD, Reader};
use crate::harmless::{self, listed};
use crate::sites::{Decides, Priority};

const JUMPS: &str = "return break continue throw raise panic die next last";

impl File<'_> {
    /// The tokens of the condition after a keyword, and the token at which its branch starts.
    fn test(&self, keyword: usize) -> Option<(Range<usize>, usize)> {
        let ends = self.dialect.condition_ends;
        if ends.is_empty() {
            let close = self.close(keyword + 1).filter(|_| self.at(keyword + 1) == "(")?;
            // In `x if (a) && b`, the parentheses hold only a part.
            return (!listed("&& ||", self.at(close + 1))).then_some((keyword + 2..close, close + 1));
        }
        let ends_line =
            |index: usize| listed(ends, "\n") && self.starts_line(index) && self.tokens[index - 1].ends_value();
        let end = self.level(keyword + 1).find(|index| listed(ends, self.at(*index)) || ends_line(*index))?;
        let initialiser = self.level(keyword + 1).take_while(|index| *index < end).find(|index| self.at(*index) == ";");
        Some((initialiser.unwrap_or(keyword) + 1..end, end))
    }

    fn branch_end(&self, start: usize) -> Option<usize> {
        match self.at(start) {
            "{" => Some(self.close(start)? + 1),
            _ => self.statement_end(start).filter(|_| self.dialect.semicolons),
        }
    }

    /// Whether a block belongs to an `if` with no `else`, so that the code after it compiles whatever it does.
    fn is_guard(&self, open: usize, condition: &Range<usize>) -> bool {
        (condition.end..=condition.end + 1).contains(&open)
            && self.close(open).is_some_and(|close| self.at(close + 1) != "else")
    }
}

impl Reader<'_, '_> {
    pub(super) fn condition(&mut self, keyword: usize) {
        let file = self.file;
        if !file.is(keyword, Kind::Keyword) || !listed("if elif elsif elseif while for", file.at(keyword)) {
            return;
        }
        let Some((test, branch)) = file.test(keyword).filter(|(test, _)| (1..MAX_AHEAD).contains(&test.len())) else {
            return;
        };
        let is_loop = listed("while for", file.at(keyword));
        let end = file.branch_end(branch);
        let text = file.text(test.clone());
        let inner = end.map(|end| if file.at(branch) == "{" { branch + 1..end - 1 } else { branch..end });
        let has_else = end.is_some_and(|end| listed("else elsif elseif", file.at(end)));
        let does_nothing = inner.is_some_and(|inner| self.quiet.get(inner).is_some_and(|own| !own.contains(&false)));
        if harmless::is_condition(text) || (does_nothing && !has_else && !is_loop) {
            self.quiet[test].fill(true);
            return;
        }
        self.condition = test.clone();
        if is_loop {
            self.loops.extend(end.filter(|_| !text.contains(';')).map(|end| (text, end)));
        }
        // A condition that declares a name can't be put in parentheses.
        let mut level = file.level(test.start).take_while(|index| *index < test.end);
        if file.at(keyword) == "for"
            || text.contains(" instanceof ")
            || level.any(|index| listed("let var = := ; , is", file.at(index)))
        {
            return;
        }
        // Few tests can make the system fail.
        if text == "err != nil" || file.at(branch + 1) == "perror" {
            self.late_until(end.unwrap_or(branch));
        }
        let decides = match end {
            _ if is_loop => Decides::Loop,
            Some(end) if file.at(end) == "else" && file.at(end + 1) != "if" => Decides::TwoBranches,
            _ => Decides::OneBranch,
        };
        self.sites.condition(file.span(test), file.span(branch..end.unwrap_or(branch)), decides, file.dialect.logic);
    }

    pub(super) fn note_declaration(&mut self, name: usize) {
        let file = self.file;
        let follows_type = name > 0 && (file.is(name - 1, Kind::Name) || listed("> ] * var auto", file.before(name)));
        if file.before(name) == "mut" || (follows_type && file.at(name + 1) == "=") {
            self.initialised.insert(file.at(name));
        }
    }

    pub(super) fn statement(&mut self, start: usize) {
        let file = self.file;
        let Some(drop) = file.dialect.drop.filter(|_| self.starts_statement(start)) else { return };
        let Some(end) = file.statement_end(start).filter(|end| *end > start) else { return };
        let is_ended = if file.dialect.semicolons { file.before(end) == ";" } else { file.starts_line(end) };
        if let Some(priority) = self.priority_of_dropping(start..end).filter(|_| is_ended) {
            self.sites.statement(file.span(start..end), drop, priority);
        }
    }

    fn starts_statement(&self, index: usize) -> bool {
        let file = self.file;
        let token = &file.tokens[index];
        let in_block = token.within.is_none_or(|open| file.at(open) == "{");
        let follows_end = if file.dialect.semicolons {
            listed("; { }", file.before(index))
                || (file.before(index) == ":" && token.starts_line && self.is_label(index))
        } else {
            let follows_value = index == 0 || file.tokens[index - 1].ends_value();
            let is_case = file.before(index) == ":" && file.dialect.functions == Functions::Go;
            token.starts_line && (follows_value || is_case || listed("{ } ++ -- ; then do else", file.before(index)))
        };
        in_block && follows_end
    }

    /// Whether the line before a token starts with `case` or `default`.
    fn is_label(&self, index: usize) -> bool {
        let line = (0..index).rev().take(8).find(|index| self.file.starts_line(*index));
        line.is_some_and(|first| listed("case default", self.file.at(first)))
    }

    fn priority_of_dropping(&mut self, tokens: Range<usize>) -> Option<Priority> {
        let file = self.file;
        let Range { start, end } = tokens;
        if listed(JUMPS, file.at(start)) {
            // This repeats the condition that is never true, or nearly.
            let guard = file.tokens[start].within.filter(|open| file.is_guard(*open, &self.condition));
            return guard.map(|_| Priority::Late);
        }
        let name = start + usize::from(listed("* ++ --", file.at(start)));
        let level: Vec<_> = file.level(name).take_while(|index| *index < end).collect();
        if !file.is(name, Kind::Name)
            || level.iter().any(|index| listed("if unless do begin case function", file.at(*index)))
        {
            return None;
        }
        // The first token that is no part of a name, an index or a call. In a declaration it is a second name.
        let joins =
            |index: usize| listed(". :: ->", file.at(index)) || (file.dialect.title == "Lua" && file.at(index) == ":");
        let is_part = |index: usize| joins(index) || joins(index - 1) || listed("( [ ! ?", file.at(index));
        let sign = level.into_iter().skip(1).find(|index| !is_part(*index)).unwrap_or(end);
        let target = file.text(name..sign);
        let is_variable = sign == name + 1 || (sign == name + 3 && file.at(name) == "this");
        let must_be_assigned = file.dialect.is_compiled() && file.dialect.functions != Functions::Go && name == start;
        let is_call =
            listed(") ?", file.before(sign)) && !listed("super this", file.at(name)) || target.starts_with("this.");
        let is_trivial = match if sign == end { ";" } else { file.at(sign) } {
            "=" if is_variable && must_be_assigned && !self.initialised.contains(file.before(sign)) => return None,
            "=" | "<-" => is_variable && !file.dialect.is_compiled() && self.initialised.insert(file.before(sign)),
            "+=" | "-=" | "*=" | "/=" | "%=" | "|=" | "&=" | "^=" | ".=" | "<<=" | ">>=" | "++" | "--" => false,
            "<<" => true,
            ";" if is_call || name > start => harmless::prints(file.text(name..file.path_end(name))),
            _ => return None,
        };
        if self.loops.last().is_some_and(|(test, _)| harmless::steers_loop(target, test)) {
            self.late_until(end);
        }
        let starts_case = file.before(start) == ":";
        Some(match (is_trivial, starts_case) {
            (true, _) => Priority::Late,
            (false, true) => Priority::Branch,
            (false, false) => Priority::Ordinary,
        })
    }
}
