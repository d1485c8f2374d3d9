//! JavaScript and TypeScript, read with oxc.

mod expressions;
mod functions;
mod statements;
mod top_level;

use std::ops::Range;

use oxc_allocator::Allocator;
use oxc_ast::ast::{self, Expression, Program, Statement};
use oxc_ast_visit::Visit;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};

use crate::edit::Edit;
use crate::nesting::{self, MAX_DEPTH};
use crate::sites::Sites;

struct Reader<'r, 'a> {
    sites: &'r mut Sites<'a>,
    is_typed: bool,
    scope: Scope<'a>,
    depth: usize,
}

/// What is known of the function or module that is being read.
#[derive(Clone, Copy, Default)]
struct Scope<'a> {
    /// Where the function's last statement ends.
    end: Option<usize>,
    /// The condition of the innermost `while`.
    loop_test: Option<&'a str>,
}

pub fn source_type(extension: &str) -> SourceType {
    match extension {
        "ts" | "mts" | "cts" => SourceType::ts(),
        "tsx" => SourceType::tsx(),
        "mjs" => SourceType::mjs(),
        _ => SourceType::unambiguous().with_jsx(true),
    }
}

fn parse<'a>(allocator: &'a Allocator, source: &'a str, source_type: SourceType) -> Option<Program<'a>> {
    let options = ParseOptions { allow_return_outside_function: true, ..Default::default() };
    let parsed = Parser::new(allocator, source, source_type).with_options(options).parse();
    parsed.diagnostics.is_empty().then_some(parsed.program)
}

pub fn parses(source: &str, source_type: SourceType) -> bool {
    parse(&Allocator::default(), source, source_type).is_some()
}

pub fn read(sites: &mut Sites, source_type: SourceType) -> Option<()> {
    let source = sites.source;
    if nesting::is_too_deep_for_javascript(source) {
        return None;
    }
    let allocator = Allocator::default();
    let program = parse(&allocator, source, source_type)?;
    let is_typed = source_type.is_typescript();
    let is_module = source_type == SourceType::mjs() || program.body.iter().any(Statement::is_module_declaration);
    sites.preamble = is_typed.then(|| Edit::line_at(source, sites.start, "// @ts-nocheck"));
    sites.crash_support.push(Edit::line_at(source, source.len(), &functions::counter(is_module)));
    top_level::remove(sites, &program.body);
    Reader { sites, is_typed, scope: Scope::default(), depth: 0 }.visit_statements(&program.body);
    Some(())
}

impl<'ast> Visit<'ast> for Reader<'_, '_> {
    fn visit_statement(&mut self, statement: &Statement<'ast>) {
        self.descend(|reader| reader.statement(statement, None));
    }

    fn visit_expression(&mut self, expression: &Expression<'ast>) {
        self.descend(|reader| reader.expression(expression));
    }

    fn visit_declaration(&mut self, declaration: &ast::Declaration<'ast>) {
        match declaration {
            ast::Declaration::FunctionDeclaration(function) => self.function(function, "", true),
            _ => oxc_ast_visit::walk::walk_declaration(self, declaration),
        }
    }

    fn visit_export_default_declaration(&mut self, export: &ast::ExportDefaultDeclaration<'ast>) {
        match &export.declaration {
            ast::ExportDefaultDeclarationKind::FunctionDeclaration(function) => self.function(function, "", true),
            _ => oxc_ast_visit::walk::walk_export_default_declaration(self, export),
        }
    }

    fn visit_method_definition(&mut self, method: &ast::MethodDefinition<'ast>) {
        let returns = matches!(method.kind, ast::MethodDefinitionKind::Method | ast::MethodDefinitionKind::Get);
        self.function(&method.value, self.text(&method.key), returns);
    }

    fn visit_object_property(&mut self, property: &ast::ObjectProperty<'ast>) {
        match &property.value {
            Expression::FunctionExpression(function) if property.kind == ast::PropertyKind::Set => {
                self.function(function, "", false);
            }
            value => self.value_of(self.text(&property.key), value),
        }
    }

    fn visit_property_definition(&mut self, property: &ast::PropertyDefinition<'ast>) {
        property.value.iter().for_each(|value| self.value_of(self.text(&property.key), value));
    }

    fn visit_variable_declarator(&mut self, variable: &ast::VariableDeclarator<'ast>) {
        variable.init.iter().for_each(|value| self.value_of(self.text(&variable.id), value));
    }

    fn visit_formal_parameter(&mut self, parameter: &ast::FormalParameter<'ast>) {
        parameter.initializer.iter().for_each(|value| self.value_of(self.text(&parameter.pattern), value));
    }

    fn visit_switch_case(&mut self, case: &ast::SwitchCase<'ast>) {
        self.arm(&case.consequent);
    }

    fn visit_catch_clause(&mut self, clause: &ast::CatchClause<'ast>) {
        self.arm(&clause.body.body);
    }

    fn visit_ts_type(&mut self, _: &ast::TSType<'ast>) {}

    fn visit_ts_enum_declaration(&mut self, _: &ast::TSEnumDeclaration<'ast>) {}

    fn visit_decorator(&mut self, _: &ast::Decorator<'ast>) {}
}

impl<'a> Reader<'_, 'a> {
    /// Reads a part of the tree, and forgets what that changed in the context and the scope.
    fn descend(&mut self, read: impl FnOnce(&mut Self)) {
        if self.depth < MAX_DEPTH {
            let outer = (self.sites.context, self.scope);
            self.depth += 1;
            read(self);
            self.depth -= 1;
            (self.sites.context, self.scope) = outer;
        }
    }

    fn text(&self, node: &impl GetSpan) -> &'a str {
        self.sites.text(span(node))
    }

    /// The texts of a call's callee and of its arguments.
    fn call_parts(&self, call: &ast::CallExpression) -> (&'a str, &'a str) {
        (self.text(&call.callee), self.sites.text(span(&call.callee).end..span(call).end))
    }
}

fn span(node: &impl GetSpan) -> Range<usize> {
    node.span().start as usize..node.span().end as usize
}
