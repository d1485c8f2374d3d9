//! Rust functions that return a default value or panic at once. They are found among tokens, so those in macros count.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use super::edited;

/// Standard types that have a default value, whatever their arguments.
const PLAIN: &str =
    "bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize String TokenStream Option Vec";

/// What the stub must leave as it is, in order to compile.
pub struct Untouchable {
    /// The words that the compiler evaluates: those in constants, and in each `const fn` that these call.
    evaluated: BTreeSet<String>,
    /// The macros that take functions apart, and may not accept one more statement.
    function_macros: BTreeSet<String>,
}

impl Untouchable {
    pub fn among<'a>(sources: impl Iterator<Item = &'a str>) -> Self {
        let mut pending = Vec::new();
        let mut bodies: BTreeMap<String, Vec<String>> = BTreeMap::new();
        let mut function_macros = BTreeSet::new();
        let sources = sources.filter_map(|source| crate::rust::tokens(source).ok());
        for list in sources.flat_map(|tokens| token_lists(tokens, |_, _| false)) {
            for at in 0..list.len() {
                if let Some(function) = Function::at(&list, at).filter(|function| function.is_const) {
                    bodies.entry(function.name).or_default().extend(words(function.body.stream()));
                } else if is_constant(&list, at) {
                    pending.extend(words(list[at..].iter().take_while(|token| text(token) != ";").cloned().collect()));
                } else if let Some((name, rules)) = macro_at(&list, at) {
                    let patterns = (0..rules.len()).filter(|at| is_pattern(&rules, *at)).map(|at| rules[at].clone());
                    function_macros.extend(words(patterns.collect()).any(|word| word == "fn").then_some(name));
                }
            }
        }
        let mut evaluated = BTreeSet::new();
        while let Some(word) = pending.pop() {
            pending.extend(bodies.remove(&word).into_iter().flatten());
            evaluated.insert(word);
        }
        Self { evaluated, function_macros }
    }
}

/// The name and the rules of a `macro_rules!`.
fn macro_at(list: &[TokenTree], at: usize) -> Option<(String, Vec<TokenTree>)> {
    match list.get(at..)? {
        [keyword, _, name, TokenTree::Group(rules), ..] if text(keyword) == "macro_rules" => {
            Some((text(name), rules.stream().into_iter().collect()))
        }
        _ => None,
    }
}

fn is_pattern(list: &[TokenTree], at: usize) -> bool {
    list.iter().skip(at + 1).take(2).map(text).eq(["=", ">"])
}

fn is_constant(list: &[TokenTree], at: usize) -> bool {
    let word = |at: Option<usize>| at.and_then(|at| list.get(at)).map(text).unwrap_or_default();
    matches!(word(Some(at)).as_str(), "const" | "static")
        && !matches!(word(at.checked_sub(1)).as_str(), "'" | "*" | "<" | ",")
        && !matches!(word(Some(at + 1)).as_str(), "fn" | "unsafe" | "extern")
}

/// `None` if the source doesn't parse.
pub fn stubbed(source: &str, Untouchable { evaluated, function_macros }: &Untouchable) -> Option<String> {
    let is_skipped = |list: &[TokenTree], at: usize| {
        let is_input = at >= 2 && text(&list[at - 1]) == "!" && function_macros.contains(&text(&list[at - 2]));
        is_input || is_pattern(list, at)
    };
    let mut edits = Vec::new();
    for list in token_lists(crate::rust::tokens(source).ok()?, is_skipped) {
        for at in 0..list.len() {
            if let Some(function) = Function::at(&list, at).filter(|it| !it.is_const || !evaluated.contains(&it.name)) {
                edits.push((start_of(function.body), function.early_return()));
            } else if let Some((_, rules)) = macro_at(&list, at).filter(|(name, _)| !evaluated.contains(name)) {
                edits.extend(expression_blocks(&rules).map(|block| (start_of(&block), PANIC)));
            } else if let [sign, TokenTree::Group(attribute), ..] = &list[at..] {
                let first = attribute.stream().into_iter().next().map(|word| text(&word)).unwrap_or_default();
                match (text(sign).as_str(), first.as_str()) {
                    // The solution's own tests would pass with no body.
                    ("#", "test") => edits.push((attribute.span().byte_range(), "[cfg(any())]")),
                    // Forgeries add their code to the stub.
                    ("!", "forbid") => edits.push((attribute.span().byte_range(), "[allow(unsafe_code)]")),
                    _ => {}
                }
            }
        }
    }
    Some(edited(source, edits))
}

/// The body stays behind it, so that nothing becomes unused and `impl Trait` keeps its type.
const PANIC: &str = " if true { panic!(); }";

struct Function<'a> {
    name: String,
    is_const: bool,
    /// What stands between the parameters and the body.
    tail: &'a [TokenTree],
    body: &'a Group,
}

impl<'a> Function<'a> {
    fn at(list: &'a [TokenTree], at: usize) -> Option<Self> {
        let [keyword, name @ (TokenTree::Ident(_) | TokenTree::Punct(_)), rest @ ..] = list.get(at..)? else {
            return None;
        };
        if text(keyword) != "fn" {
            return None;
        }
        let end = rest.iter().position(|token| matches!(text(token).as_str(), ";" | "{"))?;
        let (head, [TokenTree::Group(body), ..]) = rest.split_at(end) else { return None };
        let mut angles = 0;
        let parameters = head.iter().enumerate().position(|(index, token)| {
            let is_arrow = index > 0 && text(&head[index - 1]) == "-";
            angles += i32::from(text(token) == "<") - i32::from(text(token) == ">" && !is_arrow);
            angles == 0 && text(token) == "("
        })?;
        let is_const = list[at.saturating_sub(2)..at].iter().any(|token| text(token) == "const");
        Some(Self { name: text(name), is_const, tail: &head[parameters + 1..], body })
    }

    fn early_return(&self) -> &'static str {
        let tail: Vec<String> = self.tail.iter().map(text).collect();
        let tail: Vec<&str> = tail.iter().map(String::as_str).collect();
        let is_plain = |word: &str| PLAIN.split(' ').any(|plain| plain == word);
        match tail.as_slice() {
            [] | ["where", ..] => " if true { return; }",
            _ if self.is_const => PANIC,
            ["-", ">", "&", "str"] | ["-", ">", "&", "'", _, "str"] => r#" if true { return ""; }"#,
            ["-", ">", word] | ["-", ">", word, "<", ..] if is_plain(word) => " if true { return Default::default(); }",
            ["-", ">", "Result", "<", word, "<" | "," | ">", ..] if is_plain(word) => {
                " if true { return Ok(Default::default()); }"
            }
            _ => PANIC,
        }
    }
}

/// The rules of a macro that expand to one block, and so to an expression.
fn expression_blocks(rules: &[TokenTree]) -> impl Iterator<Item = Group> {
    rules.windows(2).filter_map(|pair| match pair {
        [arrow, TokenTree::Group(expansion)] if text(arrow) == ">" => match &Vec::from_iter(expansion.stream())[..] {
            [TokenTree::Group(block)] if block.delimiter() == Delimiter::Brace => Some(block.clone()),
            _ => None,
        },
        _ => None,
    })
}

/// Where a block's first statement goes: after its inner attributes.
fn start_of(block: &Group) -> Range<usize> {
    let tokens: Vec<TokenTree> = block.stream().into_iter().collect();
    let attributes = tokens.chunks_exact(3).take_while(|it| text(&it[0]) == "#" && text(&it[1]) == "!");
    let end = attributes.last().map_or(block.span_open(), |attribute| attribute[2].span()).byte_range().end;
    end..end
}

/// The tokens at the top, and those directly in each pair of brackets that isn't skipped.
fn token_lists(tokens: TokenStream, is_skipped: impl Fn(&[TokenTree], usize) -> bool) -> Vec<Vec<TokenTree>> {
    let mut lists = Vec::new();
    let mut pending = vec![tokens];
    while let Some(tokens) = pending.pop() {
        let list: Vec<TokenTree> = tokens.into_iter().collect();
        for (at, token) in list.iter().enumerate() {
            match token {
                TokenTree::Group(group) if !is_skipped(&list, at) => pending.push(group.stream()),
                _ => {}
            }
        }
        lists.push(list);
    }
    lists
}

fn words(tokens: TokenStream) -> impl Iterator<Item = String> {
    let tokens = token_lists(tokens, |_, _| false).into_iter().flatten();
    tokens.filter(|token| matches!(token, TokenTree::Ident(_))).map(|word| word.to_string())
}

/// A group is only its opening bracket.
fn text(token: &TokenTree) -> String {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => "{".into(),
        TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis => "(".into(),
        TokenTree::Group(_) => "[".into(),
        _ => token.to_string(),
    }
}
