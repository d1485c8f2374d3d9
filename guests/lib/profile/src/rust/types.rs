//! Paths, and the values that types stand for.

use syn::visit::Visit;
use syn::{GenericArgument, PathArguments, Type, TypeParamBound};

use super::{Lowering, last_word, offset, word};
use crate::program::{Expression, FOREIGN, NodeId, UNKNOWN};

/// A value of these types has the methods of its first argument.
const POINTERS: &[&str] = &["Arc", "Box", "Cow", "MutexGuard", "Pin", "Rc", "Ref", "RefMut"];
/// A value of these types holds values of its arguments.
const HOLDERS: &[&str] = &["BTreeSet", "HashSet", "IntoIterator", "Iterator", "Option", "Vec", "VecDeque"];

impl Lowering<'_> {
    pub(super) fn path(&mut self, path: &syn::Path) -> NodeId {
        let (node, arguments) = self.bare_path(path);
        arguments.inspect(|arguments| self.visit_path_arguments(arguments));
        node
    }

    /// What a path names, and the arguments of its last segment, which are left to the caller.
    fn bare_path<'p>(&mut self, path: &'p syn::Path) -> (NodeId, Option<&'p PathArguments>) {
        let mut node = UNKNOWN;
        let mut arguments = None;
        for segment in &path.segments {
            node = match arguments.replace(&segment.arguments) {
                Some(earlier) => {
                    self.visit_path_arguments(earlier);
                    self.next_segment(node, &segment.ident)
                }
                None if path.segments.len() == 1 => self.out.name(&word(&segment.ident), offset(&segment.ident)),
                None => self.first_segment(&segment.ident),
            };
        }
        (node, arguments)
    }

    pub(super) fn first_segment(&mut self, name: &syn::Ident) -> NodeId {
        let own = self.out.this_file().scope;
        let root = self.out.this_file().package;
        let module = match word(name).as_str() {
            "crate" => self.out.program.files[root].scope,
            "self" => own,
            "super" => self.crates.parents.get(&own).copied().unwrap_or(own),
            _ => return self.other_crate(name).unwrap_or_else(|| self.out.name(&word(name), offset(name))),
        };
        self.out.node(Expression::Definition(module))
    }

    pub(super) fn next_segment(&mut self, owner: NodeId, name: &syn::Ident) -> NodeId {
        match (word(name).as_str(), &self.out.program.nodes[owner].expression) {
            ("self", _) => owner,
            ("super", Expression::Definition(module)) => match self.crates.parents.get(module) {
                Some(parent) => self.out.node(Expression::Definition(*parent)),
                None => UNKNOWN,
            },
            (text, _) => self.out.imported(owner, text, offset(name)),
        }
    }

    /// A value of a type.
    pub(super) fn value_of(&mut self, typ: &Type) -> NodeId {
        if !self.out.descend() {
            return UNKNOWN;
        }
        let node = match typ {
            Type::Reference(syn::TypeReference { elem, .. })
            | Type::Paren(syn::TypeParen { elem, .. })
            | Type::Group(syn::TypeGroup { elem, .. }) => self.value_of(elem),
            Type::Slice(slice) => self.holder([&*slice.elem]),
            Type::Array(array) => {
                self.expression(&array.len);
                self.holder([&*array.elem])
            }
            Type::Tuple(tuple) => self.holder(&tuple.elems),
            Type::Path(syn::TypePath { qself: None, path }) => self.value_of_path(path),
            Type::ImplTrait(syn::TypeImplTrait { bounds, .. })
            | Type::TraitObject(syn::TypeTraitObject { bounds, .. }) => self.bounded(bounds),
            _ => {
                self.visit_type(typ);
                UNKNOWN
            }
        };
        self.out.depth -= 1;
        node
    }

    fn value_of_path(&mut self, path: &syn::Path) -> NodeId {
        let (definition, arguments) = self.bare_path(path);
        let values = match arguments {
            Some(PathArguments::AngleBracketed(arguments)) => self.type_arguments(arguments),
            other => {
                other.inspect(|arguments| self.visit_path_arguments(arguments));
                Vec::new()
            }
        };
        let own = self.out.node(Expression::InstanceOf(definition));
        let name = last_word(path);
        let inner = match values.first() {
            Some(first) if POINTERS.contains(&name.as_str()) => *first,
            Some(_) if HOLDERS.contains(&name.as_str()) || name.ends_with("Result") => {
                self.out.node(Expression::Holder(values))
            }
            _ => return own,
        };
        self.out.node(Expression::Either(vec![own, inner]))
    }

    pub(super) fn type_arguments(&mut self, arguments: &syn::AngleBracketedGenericArguments) -> Vec<NodeId> {
        let value = |argument: &GenericArgument| match argument {
            GenericArgument::Type(typ) | GenericArgument::AssocType(syn::AssocType { ty: typ, .. }) => {
                Some(self.value_of(typ))
            }
            _ => {
                self.visit_generic_argument(argument);
                None
            }
        };
        arguments.args.iter().filter_map(value).collect()
    }

    fn holder<'t>(&mut self, parts: impl IntoIterator<Item = &'t Type>) -> NodeId {
        let parts = parts.into_iter().map(|part| self.value_of(part)).collect();
        self.out.node(Expression::Holder(parts))
    }

    /// A value that implements these traits.
    pub(super) fn bounded<'b>(&mut self, bounds: impl IntoIterator<Item = &'b TypeParamBound>) -> NodeId {
        let values = bounds.into_iter().map(|bound| match bound {
            TypeParamBound::Trait(bound) => self.value_of_path(&bound.path),
            _ => FOREIGN,
        });
        let values = values.collect();
        self.out.node(Expression::Either(values))
    }

    pub(super) fn generics(&mut self, generics: &syn::Generics) {
        let names = generics.type_params().map(|it| &it.ident).chain(generics.const_params().map(|it| &it.ident));
        names.for_each(|name| self.out.bind(&word(name), UNKNOWN));
        self.visit_generics(generics);
    }
}
