//! The commands, tests and arithmetic of a shell script that can be changed.

use super::lexer::Token;
use crate::edit::Rewrite;
use crate::harmless::{self, listed};
use crate::sites::{Priority, Sites};
use crate::{Fault, swaps};

/// Whether the tokens can be replaced: they have no here-document, and follow no compound command.
pub fn is_whole(tokens: &[Token]) -> bool {
    !follows_compound(tokens) && !tokens.iter().any(has_here_document)
}

fn follows_compound(tokens: &[Token]) -> bool {
    let redirects =
        |text: &str| text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '&').starts_with(['<', '>']);
    tokens.first().is_none_or(|first| !first.is_word || redirects(first.text))
}

fn has_here_document(token: &Token) -> bool {
    token.text.replace("<<<", "").contains("<<")
}

pub fn is_harmless(tokens: &[Token]) -> bool {
    let Some((command, arguments)) = tokens.split_first() else { return true };
    let is_alone = arguments.iter().all(|token| token.is_word);
    let is_redirected = arguments.iter().any(|token| token.text.starts_with('>'));
    let to_stderr = tokens.iter().any(|token| matches!(token.text, ">&2" | "1>&2" | ">/dev/stderr" | "/dev/stderr"));
    let text = arguments.iter().find(|token| !token.text.starts_with('-')).map_or("", |token| token.text);
    match command.text {
        "echo" | "printf" | "cat" => to_stderr || (is_alone && !is_redirected && harmless::is_progress(text)),
        "exit" | "return" => text == "0" && command.text == "exit",
        "local" | "declare" | "readonly" | "export" => !text.contains('=') || is_setting(text),
        name => {
            listed("set shopt trap sleep sync logger source . : true", name)
                || (is_alone && (harmless::is_function(name) || is_setting(name)))
        }
    }
}

fn is_setting(assignment: &str) -> bool {
    assignment.split_once('=').is_some_and(|(name, _)| harmless::is_setting(name))
}

pub fn statement(sites: &mut Sites, tokens: &[Token]) {
    let Some((first, last)) = tokens.first().zip(tokens.last()) else { return };
    if is_harmless(tokens) {
        return;
    }
    let only_prints = (harmless::prints(first.text) || listed("ls pwd cat", first.text))
        && tokens.iter().all(|own| own.is_word && !own.text.starts_with('>'));
    // Tidying up, preparing what may be there already, or stepping a loop.
    let is_doubtful = listed("rm mkdir chmod wait shift", first.text) || first.text.contains("((");
    let priority = if only_prints || is_doubtful { Priority::Late } else { Priority::Ordinary };
    let span = first.span.start..last.span.end;
    if is_whole(tokens) {
        sites.statement(span, Rewrite::Replace(":"), priority);
    } else if !follows_compound(tokens) && !tokens.iter().any(|token| token.text == "&&") {
        sites.statement(span, Rewrite::Wrap("true || ", ""), priority);
    }
    values(sites, tokens);
}

/// Changes the operators and numbers in tests, assignments and arithmetic.
pub fn values(sites: &mut Sites, tokens: &[Token]) {
    let mut in_test = false;
    let mut previous = "";
    for token in tokens {
        let span = token.span.clone();
        match token.text {
            "[" | "[[" | "test" if previous.is_empty() || listed("&& || ! \n", previous) => in_test = true,
            "]" | "]]" => in_test = false,
            _ if !token.is_word => in_test = false,
            "=" | "==" if in_test => sites.invert(span, "!="),
            "!=" if in_test => sites.invert(span, "="),
            "<" | ">" => {}
            text if in_test && (text.starts_with('-') || listed("&& ||", text)) => sites.operator(span),
            _ if in_test && listed("= == != -eq -ne -lt -le -gt -ge", previous) => sites.constant(span),
            text if text.contains("((") && !text.contains('\'') => arithmetic(sites, token),
            text if previous.is_empty() || listed("local readonly export", previous) => {
                if let Some((name, value)) = text.split_once('=').filter(|(_, value)| !value.starts_with(['"', '\''])) {
                    sites.constant(span.start + name.len() + 1..span.start + name.len() + 1 + value.len());
                }
            }
            _ => {}
        }
        previous = token.text;
    }
}

fn arithmetic(sites: &mut Sites, word: &Token) {
    let Some((before, rest)) = word.text.split_once("((") else { return };
    let Some((sum, _)) = rest.split_once("))").filter(|(sum, _)| !sum.contains(['{', '"', '`']) && !sum.contains("$("))
    else {
        return;
    };
    let is_sign = |byte: &u8| b"+-*/<>=!&|".contains(byte);
    let mut at = word.span.start + before.len() + 2;
    for run in sum.as_bytes().chunk_by(|a, b| is_sign(a) == is_sign(b)) {
        let span = at..at + run.len();
        let text = sites.text(span.clone());
        if run.first().is_some_and(is_sign) {
            sites.operator(span);
        } else if let Some(other) = swaps::constant(text.trim()) {
            let start = at + text.len() - text.trim_start().len();
            sites.swap(Fault::ConstantChanged, start..start + text.trim().len(), &other);
        }
        at += run.len();
    }
}
