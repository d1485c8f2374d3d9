//! Finds the tokens in which nothing is worth changing.

use super::File;
use super::lexer::Kind;
use crate::harmless::{self, listed};

impl File<'_> {
    pub(super) fn quiet_tokens(&self) -> Vec<bool> {
        let mut quiet = vec![false; self.tokens.len()];
        let mut index = 0;
        while index < quiet.len() {
            let end = self.quiet_end(index).filter(|end| *end > index).map(|end| end.min(quiet.len()));
            quiet[index..end.unwrap_or(index)].fill(true);
            index = end.unwrap_or(index + 1);
        }
        quiet
    }

    /// The token after the harmless code that starts at `start`, if any does.
    fn quiet_end(&self, start: usize) -> Option<usize> {
        let word = self.at(start);
        // The message of an exception, but not the throwing of it.
        if listed("throw raise die panic", self.before(start)) {
            return self.statement_end(start).map(|end| end - usize::from(self.before(end) == ";"));
        }
        if matches!((word, self.at(start + 1)), ("#", "[") | ("@", "Test")) {
            let end = self.close(start + 1).unwrap_or(start + 1) + 1;
            let is_test = listed("#[test] #[cfg(test)] @Test", self.text(start..end));
            let item = self.level(end).find(|index| matches!(self.at(*index), "{" | ";")).filter(|_| is_test);
            return Some(item.and_then(|body| self.close(body)).map_or(end, |close| close + 1));
        }
        if !(self.is(start, Kind::Name) || self.is(start, Kind::Keyword)) || listed(". :: ->", self.before(start)) {
            return None;
        }
        let end = self.path_end(start);
        let path = self.text(start..end);
        let starts_statement = self.starts_line(start) || listed("; { }", self.before(start));
        let open = end + usize::from(self.at(end) == "!");
        if let Some(close) = self.close(open).filter(|_| self.at(open) == "(" && word != "import") {
            let arguments = self.text(open..close + 1);
            let is_log_macro = open > end && path == "error";
            let is_harmless = match self.at(close + 1) {
                "{" => false,
                _ if starts_statement && (self.at(close + 1) == ";" || self.starts_line(close + 1)) => {
                    harmless::is_call_statement(path, arguments)
                }
                _ => harmless::is_call(path, arguments),
            };
            return (is_harmless || is_log_macro).then_some(close + 1 + usize::from(self.at(close + 1) == ";"));
        }
        let reports =
            listed("assert warn import use require using package typedef cerr clog std::cerr std::clog sleep", path)
                || path.starts_with("STDERR")
                || path.starts_with("$stderr")
                || self.at(end) == "STDERR";
        let is_tuned =
            listed("= := <- :", self.at(end)) && self.is(end + 1, Kind::Number) && harmless::is_setting(path);
        if is_tuned {
            return self.level(end + 1).find(|index| listed(", ; ) }", self.at(*index)) || self.starts_line(*index));
        }
        self.statement_end(start).filter(|_| reports && starts_statement)
    }
}
