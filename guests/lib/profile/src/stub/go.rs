//! Go functions that return their types' zero values at once.

use std::ops::Range;

use gosyn::ast::{self, Declaration, Element, Expression as Go};
use gosyn::token::{Operator, Token};

use super::edited;

/// `None` if the source doesn't parse.
pub fn stubbed(source: &str) -> Option<String> {
    let tree = crate::go::parse(source).ok()?;
    let mut functions = Vec::new();
    let mut values = Vec::new();
    for declaration in &tree.decl {
        match declaration {
            Declaration::Function(function) => functions.extend(function.body.as_ref().map(|it| (&function.typ, it))),
            Declaration::Variable(variables) => values.extend(variables.specs.iter().flat_map(|spec| &spec.values)),
            Declaration::Type(_) | Declaration::Const(_) => {}
        }
    }
    functions.extend(function_literals(values).into_iter().map(|function| (&function.typ, &function.body)));

    let offsets: Vec<usize> = source.char_indices().map(|(offset, _)| offset).chain([source.len()]).collect();
    let letters: Vec<char> = source.chars().collect();
    let mut insertions = Vec::new();
    for (typ, body) in functions {
        if typ.result.list.first().is_some_and(|result| result.name.is_empty()) {
            insertions.extend(result_names(&letters, typ.params.pos?.1 + 1..body.pos.0, typ.result.pos.is_some())?);
        }
        // The body stays behind the `return`, since Go refuses an import that nothing uses.
        insertions.push((body.pos.0 + 1, " if true { return };"));
    }
    let edit = |(at, text)| offsets.get(at).map(|at: &usize| (*at..*at, text));
    Some(edited(source, insertions.into_iter().map(edit).collect::<Option<_>>()?))
}

/// Names each result `_`, so that a bare `return` gives its zero value.
fn result_names(source: &[char], results: Range<usize>, has_parentheses: bool) -> Option<Vec<(usize, &'static str)>> {
    if !has_parentheses {
        return Some(vec![(results.start, " (_ "), (results.end, ") ")]);
    }
    let mut tokens = gosyn::tokenize_source(String::from_iter(source.get(results.clone())?)).ok()?;
    tokens.retain(|it| !matches!(it.token, Token::Comment(_)));
    let mut names = Vec::new();
    let mut depth = 0;
    for pair in tokens.windows(2) {
        let Token::Operator(sign) = pair[0].token else { continue };
        match sign {
            Operator::ParenLeft | Operator::BarackLeft | Operator::BraceLeft => depth += 1,
            Operator::ParenRight | Operator::BarackRight | Operator::BraceRight => depth -= 1,
            _ => {}
        }
        let starts_result = depth == 1 && matches!(sign, Operator::ParenLeft | Operator::Comma);
        if starts_result && pair[1].token != Token::Operator(Operator::ParenRight) {
            names.push((results.start + pair[1].start, "_ "));
        }
    }
    Some(names)
}

/// The functions in the values of a package's variables.
fn function_literals(mut values: Vec<&Go>) -> Vec<&ast::FuncLit> {
    let mut functions = Vec::new();
    let mut literals: Vec<&ast::LiteralValue> = Vec::new();
    while !values.is_empty() || !literals.is_empty() {
        match values.pop() {
            Some(Go::FuncLit(function)) => functions.push(function),
            Some(Go::Call(call)) => values.extend(call.args.iter().chain([&*call.func])),
            Some(Go::Operation(operation)) => values.push(&operation.x),
            Some(Go::CompositeLit(literal)) => literals.push(&literal.val),
            _ => {}
        }
        for element in literals.pop().into_iter().flat_map(|literal| &literal.values) {
            match &element.val {
                Element::Expr(value) => values.push(value),
                Element::LitValue(literal) => literals.push(literal),
            }
        }
    }
    functions
}
