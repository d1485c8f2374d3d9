//! Functions and classes, with their place in the source.

use ruff_python_ast::{Expr, Stmt, StmtFunctionDef};
use ruff_text_size::{Ranged, TextRange};

use crate::Module;
use crate::scope::{Binding, ClassBody};

/// A stretch of a module's source.
#[derive(Clone, Copy)]
pub struct Span<'s> {
    pub module: &'s Module,
    pub range: TextRange,
}

impl<'s> Span<'s> {
    pub fn path(&self) -> &'s str {
        &self.module.path
    }

    pub fn text(&self) -> &'s str {
        self.module.source.get(self.range.start().to_usize()..self.range.end().to_usize()).unwrap_or_default()
    }

    /// The first line, counted from 1.
    pub fn line(&self) -> u32 {
        self.module.line_at(self.range.start().to_usize())
    }

    pub fn last_line(&self) -> u32 {
        self.module.line_at(self.range.end().to_usize().saturating_sub(1))
    }

    pub fn contains(&self, other: &Span) -> bool {
        std::ptr::eq(self.module, other.module) && self.range.contains_range(other.range)
    }
}

#[derive(Clone, Copy)]
pub struct Function<'s> {
    pub module: &'s Module,
    pub node: &'s StmtFunctionDef,
}

impl<'s> Function<'s> {
    pub fn name(&self) -> &'s str {
        self.node.name.as_str()
    }

    /// The whole definition, with its decorators.
    pub fn span(&self) -> Span<'s> {
        self.module.span(self.node.range)
    }

    /// The name after `def`.
    pub fn name_span(&self) -> Span<'s> {
        self.module.span(self.node.name.range)
    }

    pub fn docstring(&self) -> Option<&'s str> {
        Some(self.node.body.first()?.as_expr_stmt()?.value.as_string_literal_expr()?.value.to_str())
    }

    /// The statements after the docstring.
    pub fn statements(&self) -> &'s [Stmt] {
        self.node.body.get(usize::from(self.docstring().is_some())..).unwrap_or_default()
    }

    pub fn decorators(&self) -> impl Iterator<Item = &'s Expr> + use<'s> {
        self.node.decorator_list.iter().map(|decorator| &decorator.expression)
    }

    pub fn is_decorated(&self, name: &str) -> bool {
        self.decorators().any(|decorator| last_name(decorator) == name)
    }
}

#[derive(Clone, Copy)]
pub struct Class<'s> {
    pub module: &'s Module,
    pub(crate) body: &'s ClassBody,
}

impl<'s> Class<'s> {
    pub fn name(&self) -> &'s str {
        self.body.header.name.as_str()
    }

    /// The decorators and the `class` line.
    pub fn header(&self) -> Span<'s> {
        let header = &self.body.header;
        let end = header.arguments.as_ref().map_or(header.name.end(), |arguments| arguments.end());
        self.module.span(TextRange::new(header.start(), end))
    }

    /// Tells classes apart, for use as a key.
    pub fn identity(&self) -> usize {
        std::ptr::from_ref(self.body).addr()
    }

    /// Its own methods, without the inherited ones.
    pub fn methods(&self) -> impl Iterator<Item = Function<'s>> + use<'s> {
        let module = self.module;
        self.body.scope.iter().filter_map(move |(_, binding)| match binding {
            Binding::Function(node) => Some(Function { module, node }),
            _ => None,
        })
    }

    pub(crate) fn bases(&self) -> &'s [Expr] {
        self.body.header.bases()
    }

    pub fn decorators(&self) -> impl Iterator<Item = &'s Expr> + use<'s> {
        self.body.header.decorator_list.iter().map(|decorator| &decorator.expression)
    }
}

/// `c` in `a.b.c` and in `a.b.c(…)`.
pub fn last_name(expression: &Expr) -> &str {
    match expression.as_call_expr().map_or(expression, |call| &call.func) {
        Expr::Name(name) => &name.id,
        Expr::Attribute(attribute) => &attribute.attr,
        _ => "",
    }
}
