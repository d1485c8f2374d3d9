//! Shell scripts, read as lists of commands between keywords.

mod commands;
mod lexer;

use self::lexer::Token;
use crate::edit::Edit;
use crate::edit::Rewrite::{Replace, Wrap};
use crate::harmless::{self, listed};
use crate::sites::{Decides, Function, Logic, Sites};

const LOGIC: Logic = Logic { never: Replace("false"), always: Replace("true"), not: Wrap("! { ", "; }") };
const KEYWORDS: &str = "if then elif else fi while until do done esac { }";
/// How far ahead the end of a function or of an `if` is looked for, in pieces.
const MAX_AHEAD: usize = 500;

/// A keyword, or commands that are joined by pipes, `&&` and `||`.
struct Piece<'t, 'a> {
    tokens: &'t [Token<'a>],
    /// The separator after it.
    end: &'a str,
}

impl Piece<'_, '_> {
    fn first(&self) -> &str {
        self.tokens.first().map_or("", |token| token.text)
    }

    fn span(&self) -> std::ops::Range<usize> {
        self.tokens.first().zip(self.tokens.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end)
    }
}

pub fn read(sites: &mut Sites) {
    let tokens = lexer::tokens(sites.source);
    if tokens.iter().any(|token| token.is_word && sites.lines.any_written(&token.span)) {
        // A plain `exit` would also end a grader that sources the script, and with success.
        sites.removals.push(Edit::line_at(sites.source, sites.start, "return 0 2>/dev/null || exit 0"));
    }
    let pieces = pieces(&tokens);
    let mut functions = Vec::new();
    let mut in_condition = false;
    for (index, piece) in pieces.iter().enumerate() {
        if let Some((_, outer)) = functions.pop_if(|(end, _)| *end <= piece.span().start) {
            sites.context = outer;
        }
        let ahead = &pieces[index + 1..pieces.len().min(index + MAX_AHEAD)];
        if let Some(function) = function(piece, ahead) {
            functions.push((function.span.end, sites.enter(function)));
            continue;
        }
        match piece.first() {
            "if" | "elif" | "while" | "until" => in_condition = true,
            "then" | "do" => in_condition = false,
            // A pattern of a `case`, or the start of a compound command.
            first if listed(KEYWORDS, first) || listed("for case select function", first) => {}
            _ if matches!(piece.end, "(" | ")") => {}
            _ if !in_condition => commands::statement(sites, piece.tokens),
            _ => condition(sites, index.checked_sub(1).map_or("", |before| pieces[before].first()), piece, ahead),
        }
    }
}

fn pieces<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<Piece<'t, 'a>> {
    let mut pieces = Vec::new();
    let mut start = 0;
    let mut starts_command = true;
    for (index, token) in tokens.iter().enumerate() {
        let opens_function = token.text == "{" && tokens.get(start).is_some_and(|first| first.text == "function");
        let is_keyword = (starts_command && listed(KEYWORDS, token.text)) || opens_function;
        let continues =
            matches!(token.text, "|" | "&&" | "||") || (token.text == "\n" && starts_command && start < index);
        if is_keyword || !(token.is_word || continues) {
            // What leads into a compound command can't be changed apart from it.
            pieces.push(Piece { tokens: &tokens[start..index], end: if is_keyword { "(" } else { token.text } });
            start = index + 1;
        }
        if is_keyword {
            pieces.push(Piece { tokens: &tokens[index..=index], end: "" });
        }
        starts_command = is_keyword || !token.is_word;
    }
    pieces.push(Piece { tokens: &tokens[start..], end: "" });
    pieces.retain(|piece| !piece.tokens.is_empty());
    pieces
}

fn function(head: &Piece, ahead: &[Piece]) -> Option<Function> {
    let name = match head.tokens {
        [name] if head.end == "(" => name.text,
        [keyword, name] if keyword.text == "function" => name.text,
        _ => return None,
    };
    let (open, body) = ahead.split_first().filter(|(open, _)| open.first() == "{")?;
    let close = closing(body, "{", "}", &[])?;
    Some(Function {
        span: head.span().start..body.get(close)?.span().end,
        stub: Some(Edit::insert(open.span().end, " return 0;")),
        counting: Vec::new(),
        is_harmless: harmless::is_function(name) || body[..close].iter().all(|own| commands::is_harmless(own.tokens)),
    })
}

/// The first piece that closes the current level or is one of `stops` at that level.
fn closing(pieces: &[Piece], open: &str, close: &str, stops: &[&str]) -> Option<usize> {
    let mut depth = 0_usize;
    pieces.iter().position(|piece| {
        let word = piece.first();
        let is_found = depth == 0 && (word == close || stops.contains(&word));
        depth = (depth + usize::from(word == open)).saturating_sub(usize::from(word == close));
        is_found
    })
}

fn condition(sites: &mut Sites, keyword: &str, test: &Piece, ahead: &[Piece]) {
    if harmless::is_condition(sites.text(test.span())) || !commands::is_whole(test.tokens) {
        return;
    }
    match (keyword, ahead.split_first()) {
        ("if" | "elif", Some((then, rest))) if then.first() == "then" => {
            let Some(end) = closing(rest, "if", "fi", &[]) else { return };
            if rest[..end].iter().all(|own| own.first() == "else" || commands::is_harmless(own.tokens)) {
                return;
            }
            let next = closing(rest, "if", "fi", &["else", "elif"]).and_then(|next| rest.get(next));
            let has_else = next.is_some_and(|next| next.first() == "else");
            sites.condition(test.span(), 0..0, if has_else { Decides::TwoBranches } else { Decides::OneBranch }, LOGIC);
        }
        ("while", Some((next, _))) if next.first() == "do" => sites.condition(test.span(), 0..0, Decides::Loop, LOGIC),
        _ => {}
    }
    commands::values(sites, test.tokens);
}
