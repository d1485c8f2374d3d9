//! Python, read with ruff's parser.

mod expressions;
mod functions;
mod statements;
mod top_level;

use std::collections::BTreeSet;
use std::ops::Range;

use ruff_python_ast::helpers::body_without_leading_docstring;
use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{Comprehension, Decorator, Expr, Keyword, Stmt};
use ruff_python_parser::parse_module;
use ruff_text_size::Ranged;

use crate::edit::{Edit, Rewrite};
use crate::nesting::{self, MAX_DEPTH};
use crate::sites::{Decides, Logic, Sites};

const LOGIC: Logic =
    Logic { never: Rewrite::Replace("False"), always: Rewrite::Replace("True"), not: Rewrite::Wrap("not (", ")") };

struct Reader<'r, 'a> {
    sites: &'r mut Sites<'a>,
    scope: Scope<'a>,
    depth: usize,
}

/// What is known of the function or module that is being read.
#[derive(Default)]
struct Scope<'a> {
    /// Where the function ends.
    end: Option<usize>,
    bound: BTreeSet<&'a str>,
    /// The condition of the innermost loop, if that is a `while`.
    loop_test: Option<&'a str>,
    loop_end: usize,
    yields: bool,
}

pub fn parses(source: &str) -> bool {
    parse_module(source).is_ok()
}

pub fn read(sites: &mut Sites) -> Option<()> {
    if nesting::is_too_deep_for_python(sites.source) {
        return None;
    }
    let parsed = parse_module(sites.source).ok()?;
    let body = body_without_leading_docstring(parsed.suite());
    let is_future = |statement: &&Stmt| {
        let module = statement.as_import_from_stmt().and_then(|import| import.module.as_ref());
        module.is_some_and(|module| module.as_str() == "__future__")
    };
    let futures = body.iter().take_while(is_future).count();
    let first = body.get(futures).map_or(sites.source.len(), |statement| span(statement).start);
    sites.start = if futures > 0 { first } else { after_coding_line(sites.source).max(sites.start) };
    sites.crash_support.push(Edit::line_at(sites.source, first, &functions::counter()));
    top_level::remove(sites, body);
    Reader { sites, scope: Scope::default(), depth: 0 }.visit_body(body);
    Some(())
}

fn after_coding_line(source: &str) -> usize {
    let lines: Vec<_> = source.split_inclusive('\n').take(2).take_while(|line| line.starts_with('#')).collect();
    let count = lines.iter().position(|line| line.contains("coding")).map_or(0, |line| line + 1);
    lines.iter().take(count).map(|line| line.len()).sum()
}

impl<'ast> Visitor<'ast> for Reader<'_, '_> {
    fn visit_stmt(&mut self, statement: &'ast Stmt) {
        self.descend(|reader| reader.statement(statement, None));
    }

    fn visit_expr(&mut self, expression: &'ast Expr) {
        self.descend(|reader| reader.expression(expression));
    }

    fn visit_annotation(&mut self, _: &'ast Expr) {}

    fn visit_decorator(&mut self, _: &'ast Decorator) {}

    fn visit_keyword(&mut self, keyword: &'ast Keyword) {
        self.value_of(keyword.arg.as_ref().map_or("", |name| name.as_str()), &keyword.value);
    }

    fn visit_comprehension(&mut self, comprehension: &'ast Comprehension) {
        self.visit_expr(&comprehension.iter);
        for test in &comprehension.ifs {
            self.test(test, &[], Decides::TwoBranches);
        }
    }
}

impl<'a> Reader<'_, 'a> {
    /// Reads a part of the tree, and forgets what that changed in the context.
    fn descend(&mut self, read: impl FnOnce(&mut Self)) {
        if self.depth < MAX_DEPTH {
            let outer = self.sites.context;
            self.depth += 1;
            read(self);
            self.depth -= 1;
            self.sites.context = outer;
        }
    }

    fn text(&self, node: &impl Ranged) -> &'a str {
        self.sites.text(span(node))
    }
}

fn span(node: &impl Ranged) -> Range<usize> {
    node.start().into()..node.end().into()
}

fn block_span(block: &[Stmt]) -> Range<usize> {
    block.first().zip(block.last()).map_or(0..0, |(first, last)| span(first).start..span(last).end)
}
