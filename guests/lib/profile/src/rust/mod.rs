//! Rust, read with syn. Signatures state every type, so only the tests' function bodies are read.

mod crates;
mod expressions;
mod items;
mod macros;
mod patterns;
mod types;

pub use crates::add;
pub use items::signature;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::visit::{self, Visit};

use self::crates::{Crates, Module};
use crate::nesting::{self, Mark};
use crate::program::{Builder, ScopeKind, TOO_DEEP};

/// Comes before the name of a field, since a type may also have a method of that name.
pub const FIELD: &str = ".";

struct Lowering<'a> {
    out: Builder<'a>,
    crates: &'a mut Crates,
    module: Module,
}

impl Lowering<'_> {
    fn within<T>(&mut self, kind: ScopeKind, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.out.scope;
        self.out.scope = self.out.new_scope(kind, "");
        let result = read(self);
        self.out.scope = outer;
        result
    }
}

/// Syntax that needs no rule of its own is searched for the parts that do.
impl<'ast> Visit<'ast> for Lowering<'_> {
    fn visit_expr(&mut self, expression: &'ast syn::Expr) {
        self.expression(expression);
    }

    fn visit_block(&mut self, block: &'ast syn::Block) {
        self.block(block);
    }

    fn visit_pat(&mut self, pattern: &'ast syn::Pat) {
        self.pattern(pattern, crate::program::UNKNOWN);
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        self.path(path);
    }

    fn visit_type(&mut self, typ: &'ast syn::Type) {
        if self.out.descend() {
            visit::visit_type(self, typ);
            self.out.depth -= 1;
        }
    }

    fn visit_macro(&mut self, invocation: &'ast syn::Macro) {
        self.invocation(invocation);
    }

    fn visit_attribute(&mut self, _: &'ast syn::Attribute) {}
}

/// The source's tokens, or what is wrong with them.
pub fn tokens(source: &str) -> Result<TokenStream, String> {
    let tokens: TokenStream = source.parse().map_err(|error: proc_macro2::LexError| {
        format!("doesn't parse at line {}: a bracket or a literal is not closed", error.span().start().line)
    })?;
    if nesting::is_too_deep(marks(tokens.clone())) { Err(TOO_DEEP.into()) } else { Ok(tokens) }
}

fn parse(source: &str) -> Result<syn::File, String> {
    syn::parse2(tokens(source)?)
        .map_err(|error| format!("doesn't parse at line {}: {error}", error.span().start().line))
}

fn marks(tokens: TokenStream) -> Vec<Mark> {
    let mut marks = Vec::new();
    let mut open = vec![(Delimiter::None, tokens.into_iter())];
    let mut after_block = false;
    while let Some((delimiter, tokens)) = open.last_mut() {
        let was_after_block = std::mem::take(&mut after_block);
        marks.push(match tokens.next() {
            Some(TokenTree::Group(group)) => {
                open.push((group.delimiter(), group.stream().into_iter()));
                Mark::Open
            }
            Some(TokenTree::Punct(sign)) if matches!(sign.as_char(), ',' | ';' | '#') => Mark::Separator,
            Some(TokenTree::Punct(sign)) if sign.as_char() != '~' => Mark::Sign,
            Some(TokenTree::Ident(word)) if was_after_block && word != "else" && word != "as" => Mark::Separator,
            Some(TokenTree::Literal(_)) if was_after_block => Mark::Separator,
            Some(_) => Mark::Word,
            None => {
                after_block = *delimiter == Delimiter::Brace;
                open.pop();
                Mark::Close
            }
        });
    }
    marks
}

/// A name as the instruction would write it.
fn word(name: &syn::Ident) -> String {
    name.to_string().trim_start_matches("r#").to_owned()
}

fn offset(name: &syn::Ident) -> usize {
    name.span().byte_range().start
}

fn last_word(path: &syn::Path) -> String {
    path.segments.last().map(|segment| word(&segment.ident)).unwrap_or_default()
}
