//! Stubs a JavaScript function, or makes it count its calls.

use std::ops::Range;

use oxc_ast::ast::{self, ArrowFunctionBody, ArrowFunctionExpression, Statement};
use oxc_ast_visit::Visit;

use super::{Reader, Scope, span};
use crate::edit::Edit;
use crate::sites::Function;
use crate::{CALLS_BEFORE_CRASH, CRASH_COUNTER, CRASH_MARK, harmless};

const ENTER: &str = "try { plannedCrash(1); ";
const LEAVE: &str = " } finally { plannedCrash(-1); }";

/// It goes at the end of the file, since imports and functions are hoisted. Linux may refuse `O_CREAT` on another
/// user's file in `/tmp`, even if anyone may write to it.
pub fn counter(is_module: bool) -> String {
    let (import, fs) =
        if is_module { ("import * as plannedFs from \"fs\";\n", "plannedFs") } else { ("", "require(\"fs\")") };
    format!(
        r#"{import}function plannedCrash(step) {{
  plannedCrash.depth = (plannedCrash.depth || 0) + step;
  if (step < 0 || plannedCrash.depth > 1) return;
  const fs = {fs}, path = "{CRASH_COUNTER}";
  if (!fs.existsSync(path)) fs.appendFileSync(path, ""), fs.chmodSync(path, 0o666);
  fs.appendFileSync(path, ".", {{ flag: fs.constants.O_WRONLY | fs.constants.O_APPEND }});
  if (fs.statSync(path).size <= {CALLS_BEFORE_CRASH}) return;
  console.error("{CRASH_MARK}");
  throw new (class PlannedCrash extends Error {{}})("{CRASH_MARK}");
}}"#
    )
}

impl Reader<'_, '_> {
    /// `returns` is false for a constructor or a setter.
    pub(super) fn function(&mut self, function: &ast::Function, name: &str, returns: bool) {
        let name = function.id.as_ref().map_or(name, |own| self.text(own));
        let Some(body) = &function.body else { return };
        // A generator that is left unfinished would never leave its `try`.
        let counts = returns && !function.generator;
        self.descend(|reader| {
            reader.enter_block(span(function), name, &body.statements, returns, counts);
            reader.visit_formal_parameters(&function.params);
            reader.visit_statements(&body.statements);
        });
    }

    pub(super) fn arrow(&mut self, arrow: &ArrowFunctionExpression, name: &str) {
        self.descend(|reader| {
            if let ArrowFunctionBody::FunctionBody(body) = &arrow.body {
                reader.enter_block(span(arrow), name, &body.statements, true, true);
            } else if !name.is_empty() {
                let body = span(&arrow.body);
                let stub = Edit::replace(body.clone(), reader.nothing());
                let counting = vec![
                    Edit::insert(body.start, format!("{{ {ENTER}return ")),
                    Edit::insert(body.end, format!(";{LEAVE} }}")),
                ];
                reader.enter(span(arrow), harmless::is_function(name), stub, counting, body.end);
            }
            reader.visit_formal_parameters(&arrow.params);
            reader.visit_arrow_function_body(&arrow.body);
        });
    }

    fn enter_block(&mut self, whole: Range<usize>, name: &str, body: &[Statement], returns: bool, counts: bool) {
        let after_super = body.iter().position(|statement| self.text(statement).starts_with("super("));
        let body = &body[after_super.map_or(0, |index| index + 1)..];
        let Some((first, last)) = body.first().zip(body.last()) else { return };
        let (start, end) = (span(first).start, span(last).end);
        let stub = Edit::replace(start..end, if returns { format!("return {};", self.nothing()) } else { ";".into() });
        let counting = if counts { vec![Edit::insert(start, ENTER), Edit::insert(end, LEAVE)] } else { Vec::new() };
        let is_harmless = harmless::is_function(name) || body.iter().all(|statement| self.is_harmless(statement));
        self.enter(whole, is_harmless, stub, counting, end);
    }

    fn enter(&mut self, span: Range<usize>, is_harmless: bool, stub: Edit, mut counting: Vec<Edit>, end: usize) {
        if self.scope.end.is_some() {
            counting.clear();
        }
        self.sites.enter(Function { span, stub: Some(stub), counting, is_harmless });
        self.scope = Scope { end: Some(end), loop_test: None };
    }

    fn nothing(&self) -> &'static str {
        if self.is_typed { "undefined as any" } else { "undefined" }
    }
}
