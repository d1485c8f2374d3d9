//! Stubs a Python function, or makes it count its calls.

use ruff_python_ast::helpers::body_without_leading_docstring;
use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{Stmt, StmtFunctionDef};

use super::{Reader, Scope, block_span, span};
use crate::edit::Edit;
use crate::sites::Function;
use crate::{CALLS_BEFORE_CRASH, CRASH_COUNTER, CRASH_MARK, harmless};

/// The stack tells inner calls from outermost ones, so that no wrapper has to change a function's kind or signature.
/// Linux may refuse `O_CREAT` on another user's file in `/tmp`, even if anyone may write to it.
pub fn counter() -> String {
    format!(
        r#"def _planned_crash():
    import os, sys
    frame = sys._getframe(1).f_back
    while frame:
        if "_planned_crash" in frame.f_code.co_names and frame.f_code.co_name != "<module>":
            return
        frame = frame.f_back
    path, mask = "{CRASH_COUNTER}", os.umask(0)
    calls = os.open(path, os.O_WRONLY | os.O_APPEND | (0 if os.path.exists(path) else os.O_CREAT), 0o666)
    os.umask(mask), os.write(calls, b"."), os.close(calls)
    if os.path.getsize(path) > {CALLS_BEFORE_CRASH}:
        class PlannedCrash(Exception): pass
        sys.stderr.write("{CRASH_MARK}\n")
        raise PlannedCrash("{CRASH_MARK}")"#
    )
}

impl Reader<'_, '_> {
    pub(super) fn function(&mut self, definition: &StmtFunctionDef) {
        let body = body_without_leading_docstring(&definition.body);
        if body.iter().all(|statement| self.is_placeholder(statement)) {
            return;
        }
        let is_outermost = self.scope.end.is_none();
        self.sites.enter(Function {
            span: span(definition),
            stub: None,
            counting: Vec::from_iter(is_outermost.then(|| self.counting(block_span(body).start))),
            is_harmless: harmless::is_function(definition.name.as_str()) || self.is_harmless_block(body),
        });
        let scope = Scope { end: Some(span(definition).end), ..Scope::default() };
        let outer = std::mem::replace(&mut self.scope, scope);
        for parameter in definition.parameters.iter() {
            self.scope.bound.insert(self.text(parameter.name()));
            if let Some(default) = parameter.default() {
                self.value_of(parameter.name().as_str(), default);
            }
        }
        self.visit_body(body);
        let stub = if std::mem::replace(&mut self.scope, outer).yields { "return; yield" } else { "return None" };
        if let Some(function) = self.sites.context.function.and_then(|index| self.sites.functions.get_mut(index)) {
            function.stub = Some(Edit::replace(block_span(body), stub));
        }
    }

    fn is_placeholder(&self, statement: &Stmt) -> bool {
        let text = self.text(statement);
        matches!(text, "pass" | "..." | "return" | "return None") || text.starts_with("raise NotImplementedError")
    }

    fn counting(&self, first_statement: usize) -> Edit {
        let indent = self.sites.text(self.sites.lines.start_of_line(first_statement)..first_statement);
        let separator = if indent.trim_start().is_empty() { format!("\n{indent}") } else { "; ".to_owned() };
        Edit::insert(first_statement, format!("_planned_crash(){separator}"))
    }
}
