//! Statements that parse, but that no Python 3 compiles where they stand.

use ruff_python_ast::statement_visitor::{StatementVisitor, walk_stmt};
use ruff_python_ast::{Stmt, StmtImportFrom};
use ruff_text_size::{Ranged, TextSize};

/// The first such statement of a module, and what is wrong with it.
pub(crate) fn first(module: &[Stmt]) -> Option<(TextSize, &'static str)> {
    let has_docstring = module.first().and_then(Stmt::as_expr_stmt).is_some_and(|it| it.value.is_string_literal_expr());
    let body = module.iter().skip(usize::from(has_docstring));
    let mut search = Search::default();
    body.skip_while(|it| it.as_import_from_stmt().is_some_and(is_future)).for_each(|it| search.visit_stmt(it));
    search.found
}

fn is_future(import: &StmtImportFrom) -> bool {
    import.level == 0 && import.module.as_deref() == Some("__future__")
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Body {
    #[default]
    Module,
    Class,
    Function,
}

#[derive(Default)]
struct Search {
    body: Body,
    is_in_loop: bool,
    found: Option<(TextSize, &'static str)>,
}

impl StatementVisitor<'_> for Search {
    fn visit_stmt(&mut self, statement: &Stmt) {
        let outer = (self.body, self.is_in_loop);
        let mut fault = None;
        match statement {
            Stmt::FunctionDef(_) => (self.body, self.is_in_loop) = (Body::Function, false),
            Stmt::ClassDef(_) => (self.body, self.is_in_loop) = (Body::Class, false),
            Stmt::For(_) | Stmt::While(_) => self.is_in_loop = true,
            Stmt::Return(_) if self.body != Body::Function => fault = Some("`return` is outside any function"),
            Stmt::Nonlocal(_) if self.body == Body::Module => fault = Some("`nonlocal` is outside any function"),
            Stmt::Break(_) | Stmt::Continue(_) if !self.is_in_loop => {
                fault = Some("this statement is outside any loop")
            }
            Stmt::ImportFrom(import) if is_future(import) => {
                fault = Some("an import from `__future__` must come first")
            }
            Stmt::ImportFrom(import)
                if self.body != Body::Module && import.names.iter().any(|it| it.name.as_str() == "*") =>
            {
                fault = Some("`import *` is allowed only at the top of a module");
            }
            _ => {}
        }
        self.found = self.found.or(fault.map(|fault| (statement.start(), fault)));
        walk_stmt(self, statement);
        (self.body, self.is_in_loop) = outer;
    }
}
