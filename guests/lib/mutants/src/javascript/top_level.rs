//! Removes what a JavaScript module does as it is loaded, and keeps its definitions and exports.

use oxc_ast::ast::{BindingPattern, Declaration, Expression, ObjectPropertyKind, Statement, VariableDeclaration};

use super::span;
use crate::sites::Sites;

pub fn remove(sites: &mut Sites, module: &[Statement]) {
    for statement in module {
        match statement {
            Statement::VariableDeclaration(variables) => remove_values(sites, variables),
            Statement::ExportDeclaration(export) => {
                if let Declaration::VariableDeclaration(variables) = &export.declaration {
                    remove_values(sites, variables);
                }
            }
            Statement::ExportDefaultDeclaration(export) => {
                if let Some(value) = export.declaration.as_expression().filter(|value| !is_plain(value)) {
                    sites.remove(span(value), "undefined");
                }
            }
            Statement::ExpressionStatement(statement) if defines(&statement.expression) => {}
            Statement::EmptyStatement(_) => {}
            _ if statement.is_declaration() || statement.is_module_declaration() => {}
            _ => sites.remove(span(statement), ";"),
        }
    }
}

/// The names stay, since they may be exported.
fn remove_values(sites: &mut Sites, variables: &VariableDeclaration) {
    for variable in &variables.declarations {
        if let Some(value) = variable.init.as_ref().filter(|value| !is_plain(value)) {
            let is_name = matches!(variable.id, BindingPattern::BindingIdentifier(_));
            sites.remove(span(value), if is_name { "undefined" } else { "[]" });
        }
    }
}

/// As `module.exports = { merge }` does.
fn defines(expression: &Expression) -> bool {
    matches!(expression, Expression::AssignmentExpression(assignment) if is_plain(&assignment.right))
}

fn is_plain(value: &Expression) -> bool {
    match value.get_inner_expression() {
        Expression::Identifier(_) | Expression::ClassExpression(_) => true,
        Expression::TemplateLiteral(template) => template.expressions.is_empty(),
        Expression::UnaryExpression(operation) => is_plain(&operation.argument),
        Expression::BinaryExpression(operation) => is_plain(&operation.left) && is_plain(&operation.right),
        Expression::AssignmentExpression(assignment) => is_plain(&assignment.right),
        Expression::StaticMemberExpression(member) => is_plain(&member.object),
        Expression::CallExpression(call) => call.callee.is_specific_id("require"),
        Expression::ArrayExpression(array) => {
            array.elements.iter().all(|item| item.as_expression().is_some_and(is_plain))
        }
        Expression::ObjectExpression(object) => object.properties.iter().all(|property| match property {
            ObjectPropertyKind::ObjectProperty(property) => is_plain(&property.value),
            ObjectPropertyKind::SpreadProperty(spread) => is_plain(&spread.argument),
        }),
        other => other.is_literal() || other.is_function(),
    }
}
