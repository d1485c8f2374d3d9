//! Macros and attributes. Nothing is expanded: their tokens are read as code where they parse as such.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Meta, Token};

use super::{Lowering, last_word, offset, word};
use crate::ComponentKind;
use crate::program::{Expression, NodeId, ScopeKind, SourceRole, UNKNOWN};

impl Lowering<'_> {
    pub(super) fn item_macro(&mut self, item: &syn::ItemMacro) {
        let is_test = self.out.this_file().role == SourceRole::Test;
        match &item.ident {
            Some(name) if is_test => {
                self.crates.macros.remove(&word(name));
                self.loose_tokens(item.mac.tokens.clone());
            }
            Some(name) if item.attrs.iter().any(|attribute| attribute.path().is_ident("macro_export")) => {
                let scope = self.out.new_scope(ScopeKind::Function, &word(name));
                self.out.program.scopes[scope].label = Some(ComponentKind::Macro);
                let definition = self.out.node(Expression::Definition(scope));
                let root = self.out.this_file().package;
                self.out.bind_in(self.out.program.files[root].scope, &word(name), definition, true);
                self.crates.macros.insert(word(name), root);
            }
            Some(_) => {}
            None if is_test => drop(self.invocation(&item.mac)),
            None => self.wrapped_items(item.mac.tokens.clone()),
        }
    }

    /// The items in `cfg_if!` and the like.
    fn wrapped_items(&mut self, tokens: TokenStream) {
        if let Ok(file) = syn::parse2::<syn::File>(tokens.clone()) {
            return file.items.iter().for_each(|item| self.item(item));
        }
        for token in tokens {
            if let TokenTree::Group(group) = token
                && let (Delimiter::Brace, Ok(file)) = (group.delimiter(), syn::parse2::<syn::File>(group.stream()))
            {
                file.items.iter().for_each(|item| self.item(item));
            }
        }
    }

    pub(super) fn invocation(&mut self, invocation: &syn::Macro) -> NodeId {
        match invocation.path.get_ident() {
            Some(name) => self.bare_macro(name),
            None => drop(self.path(&invocation.path)),
        }
        let name = last_word(&invocation.path);
        let tokens = || invocation.tokens.clone();
        // Any other macro may give its words a meaning of its own.
        let is_standard = ["assert", "debug_assert", "print", "eprint", "write", "format", "panic", "vec", "dbg"];
        let outer = self.out.guarded;
        self.out.guarded |= matches!(name.as_str(), "stringify" | "quote" | "parse_quote" | "cfg");
        let mut value = UNKNOWN;
        if let Ok(arguments) = Punctuated::<Expr, Token![,]>::parse_terminated.parse2(tokens()) {
            let is_code = |argument: &&Expr| match argument {
                Expr::Path(single) if single.path.get_ident().is_some() => {
                    is_standard.iter().any(|it| name.starts_with(it))
                }
                _ => true,
            };
            // In `println!("{width}", width = 3)`, the left side names no item.
            let values = arguments.iter().map(|it| if let Expr::Assign(named) = it { &*named.right } else { it });
            let values = self.expressions(values.filter(is_code));
            if name == "vec" {
                value = self.out.node(Expression::Holder(values));
            }
        } else if let Ok(statements) = syn::Block::parse_within.parse2(tokens()) {
            self.statements(&statements);
        } else {
            self.loose_tokens(tokens());
        }
        self.out.guarded = outer;
        value
    }

    /// `#[macro_use]` and `use NAME::*` bring a macro into scope without naming it.
    fn bare_macro(&mut self, name: &syn::Ident) {
        if let Some(root) = self.crates.macros.get(&word(name)) {
            let root = self.out.node(Expression::Definition(self.out.program.files[*root].scope));
            self.out.member(root, &word(name), offset(name));
        }
    }

    /// Finds paths, macros and methods in tokens that don't parse. A word by itself could be anything.
    fn loose_tokens(&mut self, tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let sign = |at: Option<usize>| match at.and_then(|at| tokens.get(at)) {
            Some(TokenTree::Punct(sign)) => sign.as_char(),
            Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Parenthesis => '(',
            _ => ' ',
        };
        let mut path = UNKNOWN;
        for (at, token) in tokens.iter().enumerate() {
            let before = (sign(at.checked_sub(2)), sign(at.checked_sub(1)));
            let after = (sign(Some(at + 1)), sign(Some(at + 2)));
            path = match (token, before, after) {
                (TokenTree::Punct(sign), ..) if sign.as_char() == ':' => path,
                (TokenTree::Group(group), ..) => {
                    self.loose_tokens(group.stream());
                    UNKNOWN
                }
                (_, (_, '$'), _) => UNKNOWN,
                (TokenTree::Ident(name), (':', ':'), _) => self.next_segment(path, name),
                (TokenTree::Ident(name), (_, '.'), ('(', _)) => self.out.member(UNKNOWN, &word(name), offset(name)),
                (TokenTree::Ident(name), _, (':', ':')) => self.first_segment(name),
                (TokenTree::Ident(name), _, ('!', _)) => {
                    self.bare_macro(name);
                    UNKNOWN
                }
                (TokenTree::Ident(name), _, ('(', _)) => {
                    let outer = std::mem::replace(&mut self.out.guarded, true);
                    self.out.name(&word(name), offset(name));
                    self.out.guarded = outer;
                    UNKNOWN
                }
                _ => UNKNOWN,
            };
        }
    }

    /// `#[package::name]` and `#[derive(package::Name)]`.
    pub(super) fn attribute(&mut self, attribute: &Attribute) {
        match &attribute.meta {
            _ if self.out.this_file().role != SourceRole::Test => {}
            Meta::List(list) if list.path.is_ident("derive") => self.loose_tokens(list.tokens.clone()),
            meta if meta.path().segments.len() > 1 => drop(self.path(meta.path())),
            _ => {}
        }
    }

    /// Whether `cargo test` may leave out what has these attributes.
    pub(super) fn is_conditional(&self, attributes: &[Attribute]) -> bool {
        let mut conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        conditions.any(|condition| !condition.parse_args().is_ok_and(|condition| self.certainly_holds(&condition)))
    }

    fn certainly_holds(&self, condition: &Meta) -> bool {
        match (last_word(condition.path()).as_str(), condition) {
            ("test" | "unix", _) => true,
            ("feature", Meta::NameValue(syn::MetaNameValue { value: Expr::Lit(name), .. })) => {
                matches!(&name.lit, syn::Lit::Str(name) if self.crates.features.contains(&name.value()))
            }
            (kind @ ("all" | "any"), Meta::List(list)) => {
                let parts = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).unwrap_or_default();
                let holding = parts.iter().filter(|part| self.certainly_holds(part)).count();
                holding > 0 && (kind == "any" || holding == parts.len())
            }
            _ => false,
        }
    }
}
