//! The operators and constants that can be changed without a parser.

use super::dialect::Functions;
use super::lexer::Kind;
use super::{File, Reader};
use crate::harmless::{self, listed};

const COMPARISONS: &str = "== != === !== <= >= < > eq ne ~=";

impl File<'_> {
    /// Whether a `*` follows the type of a declaration, as in `node * next`.
    fn declares_pointer(&self, star: usize) -> bool {
        let follows = self.before(star - 1);
        matches!(self.dialect.functions, Functions::C | Functions::Cpp)
            && (listed("; { } const struct static unsigned", follows)
                || listed("void char int long short float double FILE", self.before(star))
                || self.at(star + 2) == "=")
    }
}

impl Reader<'_, '_> {
    pub(super) fn operator(&mut self, index: usize) {
        let file = self.file;
        let dialect = file.dialect;
        let [before, token, after] = file.tokens.get(index.saturating_sub(1)..index + 2).unwrap_or_default() else {
            return;
        };
        if listed("min max Min Max", token.text) {
            // Elsewhere the file may define only one of the two.
            let is_library = listed("Math math std cmp", file.before(index - 1)) || dialect.title == "Rust";
            if is_library && listed(". ::", before.text) && after.text == "(" {
                self.sites.operator(token.span());
            }
            return;
        }
        let is_spaced = before.end() < token.start && token.end() < after.start;
        let is_tight = before.end() == token.start && token.end() == after.start;
        let starts_value = after.kind != Kind::Sign || listed("( ! - * & @", after.text);
        let is_type = after.text.starts_with(char::is_uppercase) && after.text.contains(char::is_lowercase);
        let has_text = before.kind == Kind::Text || after.kind == Kind::Text;
        let has_number = before.kind == Kind::Number || after.kind == Kind::Number;
        let has_no_generics = matches!(dialect.functions, Functions::C | Functions::Go);
        if !before.ends_value() || !starts_value || !(is_spaced || is_tight) {
            return;
        }
        let is_binary = match token.text {
            "==" => return self.sites.invert(token.span(), dialect.unequal),
            unequal if unequal == dialect.unequal => return self.sites.invert(token.span(), "=="),
            "===" | "!==" | "<=" | ">=" | "&&" | "||" => true,
            "<" | ">" => is_spaced || (has_no_generics && self.condition.contains(&index)),
            "+" | "-" | "+=" | "-=" => !(has_text || (is_type && dialect.title == "Rust")) && (is_spaced || has_number),
            "*" => !has_text && (has_number || (is_spaced && !file.declares_pointer(index))),
            "/" | "*=" | "/=" => !has_text && (is_spaced || has_number),
            "and" | "or" => !listed("Haskell OCaml", dialect.title) && after.text != "die",
            "eq" | "ne" => dialect.title == "Perl",
            _ => false,
        };
        if is_binary {
            self.sites.operator(token.span());
        }
    }

    pub(super) fn constant(&mut self, index: usize, is_code: bool) {
        let file = self.file;
        let token = &file.tokens[index];
        let (before, after) = (file.before(index), file.at(index + 1));
        let is_significant = before == "return" || listed(COMPARISONS, before);
        let is_value = match token.kind {
            Kind::Text => is_significant && (token.text.starts_with('"') || file.dialect.single_quotes),
            // Not the size of an array, a label or a field of a tuple.
            Kind::Number => {
                is_significant || listed("= := <- + - * / % += -=", before) || (is_code && self.is_argument(index))
            }
            // A loop that never runs may not compile.
            Kind::Name => listed("true false True False TRUE FALSE", token.text) && !self.condition.contains(&index),
            Kind::Keyword | Kind::Sign => false,
        };
        let in_type = token.within.is_some_and(|open| file.at(open) == "[" && !is_code) || listed("=> >", after);
        if is_value && !in_type && !self.is_setting(index) {
            self.sites.constant(token.span());
        }
    }

    fn is_argument(&self, index: usize) -> bool {
        let file = self.file;
        let call = file.tokens[index].within.filter(|open| file.at(*open) == "(");
        listed("( ,", file.before(index)) && call.is_some_and(|open| !harmless::is_incidental(file.before(open)))
    }

    /// As in `const TIMEOUT: u64 = 5 * 60`.
    fn is_setting(&self, index: usize) -> bool {
        let file = self.file;
        let line = (0..=index).rev().take(12).find(|index| file.starts_line(*index)).unwrap_or(index);
        let sign = (line..index).find(|index| listed("= := <-", file.at(*index)));
        sign.is_some_and(|sign| !file.text(line..sign).contains('[') && harmless::is_setting(file.text(line..sign)))
    }
}
