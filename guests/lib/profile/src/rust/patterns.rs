use syn::Pat;
use syn::visit;

use super::{Lowering, last_word, offset, word};
use crate::program::{Expression, NodeId};

impl Lowering<'_> {
    /// Binds the names of a pattern to the parts of a value.
    pub(super) fn pattern(&mut self, pattern: &Pat, value: NodeId) {
        if !self.out.descend() {
            return;
        }
        match pattern {
            Pat::Ident(name) if word(&name.ident).starts_with(char::is_uppercase) => {
                self.out.name(&word(&name.ident), offset(&name.ident));
            }
            Pat::Ident(name) => {
                self.out.bind(&word(&name.ident), value);
                name.subpat.iter().for_each(|(_, inner)| self.pattern(inner, value));
            }
            Pat::Type(typed) => self.typed_pattern(typed),
            Pat::Reference(reference) => self.pattern(&reference.pat, value),
            Pat::Or(choices) => choices.cases.iter().for_each(|choice| self.pattern(choice, value)),
            Pat::Tuple(tuple) => self.parts(&tuple.elems, value, 0),
            Pat::TupleStruct(tuple) => {
                let definition = self.path(&tuple.path);
                match last_word(&tuple.path).as_str() {
                    "Some" | "Ok" => self.parts(&tuple.elems, value, 0),
                    "Err" => self.parts(&tuple.elems, value, 1),
                    _ => self.parts(&tuple.elems, definition, 0),
                }
            }
            Pat::Struct(structure) => {
                let definition = self.path(&structure.path);
                let owner = self.out.node(Expression::InstanceOf(definition));
                for field in &structure.fields {
                    let value = self.field(owner, &field.member);
                    self.pattern(&field.pat, value);
                }
            }
            _ => visit::visit_pat(self, pattern),
        }
        self.out.depth -= 1;
    }

    pub(super) fn typed_pattern(&mut self, typed: &syn::PatType) {
        let value = self.value_of(&typed.ty);
        self.pattern(&typed.pat, value);
    }

    fn parts<'p>(&mut self, patterns: impl IntoIterator<Item = &'p Pat>, mut whole: NodeId, first: usize) {
        for (pattern, index) in patterns.into_iter().zip(first..) {
            if matches!(pattern, Pat::Rest(_)) {
                whole = crate::program::UNKNOWN;
            }
            let part = self.out.part(whole, index);
            self.pattern(pattern, part);
        }
    }
}
