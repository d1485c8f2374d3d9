//! Finds spellings: the places where an instruction gives a name with parentheses, in code, prose, headings or tables.

use std::collections::BTreeSet;

use super::markdown::Block;
use super::{is_word, leading_word, parameters, trailing_word};
use crate::Language;
use crate::signature::{Arguments, Signature};

/// How much of a line before a name is looked at.
const CONTEXT_CHARS: usize = 120;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// A definition, or a list with annotations. It claims to be complete.
    Declared(Signature),
    /// Names in running text, which often leave out keywords and defaults.
    Sketched(Signature),
    /// A call. It shows what works, and rules nothing out.
    Example(Arguments),
    /// Cut short with an ellipsis, or not valid in the language.
    Unreadable,
}

#[derive(Clone, Debug)]
pub struct Spelling {
    pub name: String,
    /// The class in whose body the spelling stands.
    pub class: Option<String>,
    /// The word before the dot in `word.name(…)`, empty for any other expression.
    pub qualifier: Option<String>,
    pub has_receiver: bool,
    pub form: Form,
    pub line: u32,
}

pub fn find(block: &Block, language: Language, names: &BTreeSet<&str>) -> Vec<Spelling> {
    let mut found = Vec::new();
    let mut class: Option<(&str, usize)> = None;
    let mut line_start = 0;
    for (line, number) in block.text.split_inclusive('\n').zip(block.first_line..u32::MAX) {
        let code = line.trim_start();
        let indent = line.len() - line.trim_start().len();
        if code.starts_with(is_word) {
            class =
                opened_class(code, language).map(|name| (name, indent)).or(class.filter(|(_, outer)| indent > *outer));
        }
        let mut at = 0;
        let mut in_span = false;
        for piece in line.split_inclusive(|letter| !is_word(letter)) {
            let name = leading_word(piece);
            if names.contains(name) {
                let before = line.split_at(at).0;
                let cut = before.char_indices().nth_back(CONTEXT_CHARS).map_or(0, |(cut, _)| cut);
                let after = block.text.split_at(line_start + at + name.len()).1;
                let site = Site { before: before.split_at(cut).1, after, in_span, in_code: block.is_code, language };
                found.extend(site.form().map(|(form, has_receiver)| {
                    Spelling {
                        name: name.to_owned(),
                        class: (site.go_receiver())
                            .or(class.filter(|(_, outer)| indent > *outer && site.defines()).map(|(name, _)| name))
                            .map(str::to_owned),
                        qualifier: site.qualifier().map(str::to_owned),
                        has_receiver,
                        form,
                        line: number,
                    }
                }));
            }
            at += piece.len();
            in_span ^= piece.ends_with('`');
        }
        line_start += line.len();
    }
    found
}

/// The class, interface, trait or implementation whose body starts on a line.
fn opened_class(line: &str, language: Language) -> Option<&str> {
    let rest = match language {
        Language::Python | Language::JavaScript => {
            line.trim_start_matches("export ").trim_start_matches("default ").strip_prefix("class ")?
        }
        Language::Go => line.strip_prefix("type ")?,
        Language::Rust => match line.strip_prefix("impl") {
            Some(rest) => {
                rest.split_once(" for ").map_or(after_generics(rest, ('<', '>'))?, |(_, typ)| typ).trim_start()
            }
            None => line.trim_start_matches("pub ").strip_prefix("trait ")?,
        },
    };
    Some(leading_word(rest))
}

/// Skips the type parameters that the text starts with, if any.
fn after_generics(text: &str, (open, close): (char, char)) -> Option<&str> {
    if !text.starts_with(open) {
        return Some(text);
    }
    let mut depth = 0;
    let mut letters = text.char_indices().take(CONTEXT_CHARS);
    let (end, _) = letters.find(|(at, letter)| {
        let is_arrow = text.split_at(*at).0.ends_with(['-', '=']);
        depth += i32::from(*letter == open) - i32::from(*letter == close && !is_arrow);
        depth == 0
    })?;
    text.get(end + 1..)
}

/// The surroundings of a name.
struct Site<'a> {
    before: &'a str,
    after: &'a str,
    in_span: bool,
    in_code: bool,
    language: Language,
}

impl<'a> Site<'a> {
    /// The spelling's form, and whether it has a receiver. `None` if the name is only mentioned.
    fn form(&self) -> Option<(Form, bool)> {
        let split = parameters::split(self.opened()?, self.language);
        let Some((list, rest)) = split else { return self.defines().then_some((Form::Unreadable, false)) };
        let rest = rest.trim_start_matches(' ');
        if self.is_assigned() && !self.after.split('(').next()?.contains("function") && !rest.starts_with(['=', ':']) {
            return None;
        }
        let example = parameters::as_arguments(list, self.language);
        let in_prose = self.in_span || !self.in_code;
        let is_base_list = self.keyword() == "class" && !in_prose && !list.contains(['=', ':']);
        let is_plural = !self.in_span && !self.in_code && matches!(list, "s" | "es");
        if is_base_list || is_plural {
            return None;
        }
        let has_result = rest.starts_with("->") || rest.starts_with('→');
        let declared = self.defines() || (has_result && !in_prose) || example.is_none();
        let stated = parameters::as_parameters(list, self.language).filter(|_| self.keyword() != "class");
        Some(match (stated, example) {
            (Some((signature, has_receiver)), _) if declared => (Form::Declared(signature), has_receiver),
            (Some((signature, has_receiver)), _) if in_prose && !list.trim().is_empty() && !self.is_in_statement() => {
                (Form::Sketched(signature), has_receiver)
            }
            (_, Some(example)) if !self.defines() => (Form::Example(example), false),
            _ => (Form::Unreadable, false),
        })
    }

    /// The text after the opening parenthesis.
    fn opened(&self) -> Option<&'a str> {
        let mut rest = self.after;
        if self.is_assigned() {
            rest = rest.trim_start_matches([' ', '=', ':']).trim_start_matches("async ").trim_start_matches("function");
            rest = rest.trim_start_matches([' ', '*']).trim_start_matches(is_word).trim_start_matches(' ');
        } else if matches!(self.keyword(), "def" | "function") {
            rest = rest.trim_start_matches(' ');
        }
        rest = match self.language {
            Language::Python if self.keyword() != "def" => rest,
            Language::Python | Language::Go => after_generics(rest, ('[', ']'))?,
            Language::JavaScript | Language::Rust => after_generics(rest, ('<', '>'))?,
        };
        rest.strip_prefix('(')
    }

    /// JavaScript's `name = (…) =>` and `name: function (…)`.
    fn is_assigned(&self) -> bool {
        let value =
            self.after.trim_start_matches(' ').strip_prefix(['=', ':']).map(|value| value.trim_start_matches(' '));
        let is_function = |value: &str| value.starts_with('(') || matches!(leading_word(value), "function" | "async");
        self.language == Language::JavaScript && value.is_some_and(is_function)
    }

    fn defines(&self) -> bool {
        let is_method = || {
            let modifiers = ["async", "static", "public", "private", "protected", "*"];
            let rest = self.opened().and_then(|text| parameters::split(text, self.language)).map(|(_, rest)| rest);
            self.in_code
                && self.before.split_whitespace().all(|word| modifiers.contains(&word))
                && rest.is_some_and(|rest| rest.trim_start_matches(' ').starts_with(['{', ':']))
        };
        match self.language {
            Language::Python => self.keyword() == "def",
            Language::JavaScript => self.keyword() == "function" || self.is_assigned() || is_method(),
            Language::Go => {
                let in_interface = self.in_code && self.before.trim().is_empty() && self.has_only_parameters();
                self.keyword() == "func" || self.go_receiver().is_some() || in_interface
            }
            Language::Rust => self.keyword() == "fn",
        }
    }

    /// Whether the list can't be a call's, as `(text string)` can't.
    fn has_only_parameters(&self) -> bool {
        let split = self.opened().and_then(|text| parameters::split(text, self.language));
        split.is_some_and(|(list, _)| parameters::as_arguments(list, self.language).is_none())
    }

    /// `T`, before the name in `func (t *T) Name(…)`.
    fn go_receiver(&self) -> Option<&'a str> {
        let (start, receiver) = self.before.trim_end().strip_suffix(')')?.rsplit_once('(')?;
        let is_method = self.language == Language::Go && trailing_word(start.trim_end()) == "func";
        is_method.then(|| trailing_word(receiver.split('[').next().unwrap_or_default()))
    }

    /// The word before the name. Outside code, "function" and "class" are only English.
    fn keyword(&self) -> &str {
        match trailing_word(self.before.trim_end_matches([' ', '*'])) {
            "function" if !self.in_code && !self.in_span => "",
            word => word,
        }
    }

    fn qualifier(&self) -> Option<&str> {
        let owner = self.before.strip_suffix(".prototype.").or_else(|| self.before.strip_suffix('.'));
        let owner = owner.or_else(|| self.before.strip_suffix("::").filter(|_| self.language == Language::Rust));
        owner.or_else(|| self.before.strip_suffix('#').filter(|owner| owner.ends_with(is_word))).map(trailing_word)
    }

    /// Whether the name is used within a larger piece of code, as in `x = f(a)` or `g(f(a))`.
    fn is_in_statement(&self) -> bool {
        let code = if self.in_span { self.before.rsplit('`').next().unwrap_or_default() } else { self.before };
        let lead = code
            .trim_end_matches(|letter| {
                is_word(letter) || letter == '.' || (letter == ':' && self.language == Language::Rust)
            })
            .trim_end();
        lead.ends_with(['=', '(', '[', '>', '@'])
            || (self.in_span && lead.ends_with(','))
            || matches!(trailing_word(lead), "assert" | "await" | "return")
    }
}
