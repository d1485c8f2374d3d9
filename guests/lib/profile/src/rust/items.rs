use syn::visit::Visit;
use syn::{Attribute, FnArg, ImplItem, Item, TraitItem, UseTree, Visibility};

use super::{FIELD, Lowering, last_word, offset, word};
use crate::program::{ALL_MEMBERS, Expression, FOREIGN, NodeId, ScopeId, ScopeKind, SourceRole, UNKNOWN};
use crate::signature::{Parameter, Signature};
use crate::{ComponentKind, Language};

/// The parameters other than `self`.
pub fn signature(function: &syn::Signature) -> Signature {
    let parameters = function.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(typed) => Some(match &*typed.pat {
            syn::Pat::Ident(name) => Parameter::required(&word(&name.ident)),
            _ => Parameter::required("_"),
        }),
        FnArg::Receiver(_) => None,
    });
    Signature { parameters: parameters.collect(), ..Signature::empty(Language::Rust) }
}

fn attributes(item: &Item) -> &[Attribute] {
    match item {
        Item::Const(syn::ItemConst { attrs, .. })
        | Item::Enum(syn::ItemEnum { attrs, .. })
        | Item::Fn(syn::ItemFn { attrs, .. })
        | Item::Impl(syn::ItemImpl { attrs, .. })
        | Item::Macro(syn::ItemMacro { attrs, .. })
        | Item::Mod(syn::ItemMod { attrs, .. })
        | Item::Static(syn::ItemStatic { attrs, .. })
        | Item::Struct(syn::ItemStruct { attrs, .. })
        | Item::Type(syn::ItemType { attrs, .. })
        | Item::Use(syn::ItemUse { attrs, .. }) => attrs,
        _ => &[],
    }
}

impl Lowering<'_> {
    pub(super) fn item(&mut self, item: &Item) {
        if self.out.descend() {
            let outer = self.out.guarded;
            self.out.guarded |= self.is_conditional(attributes(item));
            attributes(item).iter().for_each(|attribute| self.attribute(attribute));
            self.unnested_item(item);
            self.out.guarded = outer;
            self.out.depth -= 1;
        }
    }

    fn unnested_item(&mut self, item: &Item) {
        match item {
            Item::Fn(function) => {
                let value = self.function(&function.sig, Some(&function.block));
                self.define(&function.sig.ident, &function.vis, value);
            }
            Item::Const(syn::ItemConst { ident, vis, ty, expr, .. })
            | Item::Static(syn::ItemStatic { ident, vis, ty, expr, .. }) => {
                let value = self.constant(ty, Some(expr));
                self.define(ident, vis, value);
            }
            Item::Struct(it) => {
                self.named_type(&it.ident, &it.vis, &it.generics, |this, scope| this.fields(scope, &it.fields))
            }
            Item::Union(it) => {
                self.named_type(&it.ident, &it.vis, &it.generics, |this, scope| this.fields(scope, &it.fields.named));
            }
            Item::Enum(it) => self.named_type(&it.ident, &it.vis, &it.generics, |this, scope| {
                it.variants.iter().for_each(|variant| this.variant(scope, variant));
            }),
            Item::Type(it) => self.named_type(&it.ident, &it.vis, &it.generics, |this, scope| {
                let target = this.value_of(&it.ty);
                this.out.program.scopes[scope].inherits.push(target);
            }),
            Item::Trait(it) => {
                self.named_type(&it.ident, &it.vis, &it.generics, |this, scope| this.trait_items(scope, it))
            }
            Item::Impl(block) => self.within(ScopeKind::Block, |this| this.implementation(block)),
            Item::Mod(module) => {
                if let Some(scope) = self.submodule(module) {
                    let value = self.out.node(Expression::Definition(scope));
                    self.define(&module.ident, &module.vis, value);
                }
            }
            Item::Use(import) => self.import(None, &import.tree, &import.vis),
            Item::ExternCrate(import) => {
                let value = self.other_crate(&import.ident).unwrap_or(FOREIGN);
                self.define(import.rename.as_ref().map_or(&import.ident, |(_, name)| name), &import.vis, value);
            }
            Item::Macro(item) => self.item_macro(item),
            _ => {}
        }
    }

    /// Types, values and macros have separate names, so a second definition doesn't replace the first.
    fn define(&mut self, name: &syn::Ident, visibility: &Visibility, value: NodeId) {
        self.out.bind_in(self.out.scope, &word(name), value, true);
        if matches!(visibility, Visibility::Public(_)) {
            self.out.current().public.insert(word(name));
        }
    }

    fn import(&mut self, owner: Option<(NodeId, &syn::Ident)>, tree: &UseTree, visibility: &Visibility) {
        let mut named = |name: &syn::Ident| match owner {
            Some((owner, _)) => self.next_segment(owner, name),
            None => self.first_segment(name),
        };
        match tree {
            UseTree::Path(path) => {
                let value = named(&path.ident);
                self.import(Some((value, &path.ident)), &path.tree, visibility);
            }
            UseTree::Name(syn::UseName { ident }) => {
                let value = named(ident);
                self.define(owner.filter(|_| ident == "self").map_or(ident, |(_, name)| name), visibility, value);
            }
            UseTree::Rename(renamed) => {
                let value = named(&renamed.ident);
                self.define(&renamed.rename, visibility, value);
            }
            UseTree::Glob(_) => {
                let module = self.out.this_file().scope;
                self.out.program.scopes[module].inherits.extend(owner.map(|(owner, _)| owner));
            }
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.import(owner, tree, visibility)),
        }
    }

    fn function(&mut self, function: &syn::Signature, body: Option<&syn::Block>) -> NodeId {
        let scope = self.out.new_scope(ScopeKind::Function, &word(&function.ident));
        self.within(ScopeKind::Block, |this| {
            this.generics(&function.generics);
            let result = match &function.output {
                syn::ReturnType::Type(_, typ) => this.value_of(typ),
                syn::ReturnType::Default => FOREIGN,
            };
            let details = &mut this.out.program.scopes[scope];
            details.results.push(result);
            details.signature = Some(signature(function));
            details.takes_self = function.receiver().is_some();
            if this.out.this_file().role == SourceRole::Test {
                for input in &function.inputs {
                    match input {
                        FnArg::Typed(typed) => this.typed_pattern(typed),
                        FnArg::Receiver(receiver) => {
                            let value = this.value_of(&receiver.ty);
                            this.out.bind("self", value);
                        }
                    }
                }
                body.inspect(|body| this.visit_block(body));
            }
        });
        self.out.node(Expression::Definition(scope))
    }

    fn constant(&mut self, typ: &syn::Type, value: Option<&syn::Expr>) -> NodeId {
        if let (SourceRole::Test, Some(value)) = (self.out.this_file().role, value) {
            self.expression(value);
        }
        self.value_of(typ)
    }

    fn named_type(
        &mut self,
        name: &syn::Ident,
        visibility: &Visibility,
        generics: &syn::Generics,
        fill: impl FnOnce(&mut Self, ScopeId),
    ) {
        let scope = self.out.new_type(&word(name), ComponentKind::Type);
        let definition = self.out.node(Expression::Definition(scope));
        self.define(name, visibility, definition);
        self.within(ScopeKind::Block, |this| {
            this.out.bind("Self", definition);
            this.generics(generics);
            fill(this, scope);
        });
    }

    /// Fields without names become the parts of a holder.
    fn fields<'f>(&mut self, scope: ScopeId, fields: impl IntoIterator<Item = &'f syn::Field>) {
        let mut unnamed = Vec::new();
        for field in fields {
            let value = self.value_of(&field.ty);
            match &field.ident {
                Some(name) => self.out.bind_in(scope, &format!("{FIELD}{}", word(name)), value, false),
                None => unnamed.push(value),
            }
        }
        if !unnamed.is_empty() {
            let holder = self.out.node(Expression::Holder(unnamed));
            self.out.program.scopes[scope].inherits.push(holder);
        }
    }

    fn variant(&mut self, enumeration: ScopeId, variant: &syn::Variant) {
        let scope = self.out.new_type(&word(&variant.ident), ComponentKind::Variant);
        self.fields(scope, &variant.fields);
        let owner = self.out.instance(enumeration);
        self.out.program.scopes[scope].inherits.push(owner);
        let definition = self.out.node(Expression::Definition(scope));
        self.out.bind_in(enumeration, &word(&variant.ident), definition, false);
    }

    fn trait_items(&mut self, scope: ScopeId, declaration: &syn::ItemTrait) {
        let supertraits = self.bounded(&declaration.supertraits);
        self.out.program.scopes[scope].inherits.push(supertraits);
        self.out.program.scopes[scope].label = Some(ComponentKind::Trait);
        for item in &declaration.items {
            let (name, value) = match item {
                TraitItem::Fn(method) => (&method.sig.ident, self.function(&method.sig, method.default.as_ref())),
                TraitItem::Const(constant) => (&constant.ident, self.constant(&constant.ty, None)),
                TraitItem::Type(typ) => (&typ.ident, UNKNOWN),
                _ => continue,
            };
            self.out.bind_in(scope, &word(name), value, false);
        }
    }

    /// The names in a trait's implementation are the trait's, so the type only inherits them.
    fn implementation(&mut self, block: &syn::ItemImpl) {
        self.generics(&block.generics);
        let owner = self.value_of(&block.self_ty);
        self.out.bind("Self", owner);
        let implemented = block.trait_.as_ref().map(|(_, path, _)| (self.path(path), last_word(path)));
        if let Some((implemented, _)) = implemented {
            self.out.store(owner, ALL_MEMBERS, implemented);
        }
        for item in &block.items {
            let (name, value) = match item {
                ImplItem::Fn(method) => (&method.sig.ident, self.function(&method.sig, Some(&method.block))),
                ImplItem::Const(constant) => (&constant.ident, self.constant(&constant.ty, Some(&constant.expr))),
                ImplItem::Type(typ) => (&typ.ident, self.value_of(&typ.ty)),
                _ => continue,
            };
            match &implemented {
                None => self.out.store(owner, &word(name), value),
                Some((_, implemented)) if implemented == "Deref" && name == "Target" => {
                    self.out.store(owner, ALL_MEMBERS, value);
                }
                Some((implemented, _)) => drop(self.out.member(*implemented, &word(name), offset(name))),
            }
        }
    }
}
