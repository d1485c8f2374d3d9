//! The text between a pair of parentheses, read by the language's own parser as parameters or as arguments.

use oxc_allocator::Allocator;
use oxc_ast::ast::{Expression, Statement};
use oxc_span::SourceType;

use crate::signature::{Arguments, Parameter, Passing, Signature};
use crate::{Language, go, javascript, python, rust};

const MAX_BYTES: usize = 8000;
const MAX_DEPTH: usize = 32;

/// Splits text that follows an opening parenthesis at the one that closes it.
pub fn split(text: &str, language: Language) -> Option<(&str, &str)> {
    let comment = language.row().line_comment;
    let mut depth = 0_usize;
    let mut until = None;
    let mut escaped = false;
    for (at, letter) in text.char_indices().take_while(|(at, _)| *at < MAX_BYTES) {
        let (inside, rest) = text.split_at(at);
        match (until, letter) {
            _ if std::mem::take(&mut escaped) => {}
            (Some('"' | '\''), '\\') => escaped = true,
            (Some(end), _) => until = (letter != end).then_some(end),
            // A lifetime, unlike a character, has no closing quote.
            (None, '\'')
                if language == Language::Rust && !matches!(rest.as_bytes(), [_, b'\\', ..] | [_, _, b'\'', ..]) => {}
            (None, '"' | '\'') => until = Some(letter),
            (None, _) if comment.is_some_and(|mark| rest.starts_with(mark)) => until = Some('\n'),
            (None, '(' | '[' | '{') if depth == MAX_DEPTH => return None,
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')') if depth == 0 => return Some((inside, rest.split_at(1).1)),
            (None, ')' | ']' | '}') => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}

/// Reads a list as parameters. Leaves out the receiver, such as `self`, and says whether there was one.
pub fn as_parameters(list: &str, language: Language) -> Option<(Signature, bool)> {
    match language {
        Language::Go => return go_parameters(list).map(|signature| (signature, false)),
        Language::Rust => return rust_parameters(list),
        Language::Python | Language::JavaScript => {}
    }
    let mut signature = parse_parameters(list, language).or_else(|| with_optional_brackets(list, language))?;
    let has_receiver = matches!(signature.names().next(), Some("self" | "cls")) && language == Language::Python;
    if has_receiver {
        signature.parameters.remove(0);
    }
    Some((signature, has_receiver))
}

fn go_parameters(list: &str) -> Option<Signature> {
    match go::parse(&format!("package p\nfunc f({list})\n")).ok()?.decl.as_slice() {
        [gosyn::ast::Declaration::Function(function)] => Some(go::signature(&function.typ.params)),
        _ => None,
    }
}

fn rust_parameters(list: &str) -> Option<(Signature, bool)> {
    // Prose leaves the types out, as in `scale(value, factor)`.
    let names: Vec<&str> = list.split(',').map(str::trim).collect();
    let is_name = |name: &&str| name.starts_with(char::is_alphabetic) && name.chars().all(super::is_word);
    if names.iter().all(is_name) && !names.contains(&"self") {
        let parameters = names.into_iter().map(Parameter::required).collect();
        return Some((Signature { parameters, ..Signature::empty(Language::Rust) }, false));
    }
    let function: syn::Signature = syn::parse2(rust::tokens(&format!("fn f({list}\n)")).ok()?).ok()?;
    function.variadic.is_none().then(|| (rust::signature(&function), function.receiver().is_some()))
}

/// Reads `a[, b[, c]]` and `[a]`, as manuals write optional parameters.
fn with_optional_brackets(list: &str, language: Language) -> Option<Signature> {
    let required = list.split_once('[')?.0.split(',').filter(|name| !name.trim().is_empty()).count();
    let mut signature = parse_parameters(&list.replace(['[', ']'], ""), language)?;
    let later = signature.parameters.iter_mut().skip(required);
    later.filter(|parameter| parameter.passing != Passing::Keyword).for_each(|parameter| parameter.optional = true);
    Some(signature)
}

fn parse_parameters(list: &str, language: Language) -> Option<Signature> {
    match language {
        Language::Python => {
            let parsed = ruff_python_parser::parse_module(&format!("def f({list}\n): pass")).ok()?;
            Some(python::signature(&parsed.suite().first()?.as_function_def_stmt()?.parameters))
        }
        Language::JavaScript => {
            // Parse the list as a constructor's, which also accepts TypeScript's `private name`.
            let source = format!("class A {{ constructor({list}\n) {{}} }}");
            javascript_statement(&source, |statement| {
                let Statement::ClassDeclaration(class) = statement else { return None };
                let oxc_ast::ast::ClassElement::MethodDefinition(method) = class.body.body.first()? else {
                    return None;
                };
                Some(javascript::signature(&method.value.params))
            })
        }
        Language::Go | Language::Rust => None,
    }
}

/// Reads a list as arguments. `None` if it ends in an ellipsis, which stands for anything.
pub fn as_arguments(list: &str, language: Language) -> Option<Arguments> {
    let source = format!("f({list}\n)");
    match language {
        Language::Python => {
            let parsed = ruff_python_parser::parse_expression(&source).ok()?;
            let call = &parsed.expr().as_call_expr()?.arguments;
            (!call.args.iter().any(|argument| argument.is_ellipsis_literal_expr())).then(|| python::arguments(call))
        }
        Language::JavaScript => javascript_statement(&source, |statement| {
            let Statement::ExpressionStatement(statement) = statement else { return None };
            let Expression::CallExpression(call) = &statement.expression else { return None };
            Some(javascript::arguments(&call.arguments))
        }),
        Language::Go => match go::parse(&format!("package p\nvar _ = f({list})\n")).ok()?.decl.as_slice() {
            [gosyn::ast::Declaration::Variable(variables)] => match variables.specs.first()?.values.first()? {
                gosyn::ast::Expression::Call(call) => Some(go::arguments(call)),
                _ => None,
            },
            _ => None,
        },
        Language::Rust => {
            let syn::Expr::Call(call) = syn::parse2(rust::tokens(&source).ok()?).ok()? else { return None };
            let is_cut_short = list.trim_end().ends_with("..");
            (!is_cut_short).then(|| Arguments { positional: call.args.len(), ..Arguments::default() })
        }
    }
}

fn javascript_statement<T>(source: &str, read: impl FnOnce(&Statement) -> Option<T>) -> Option<T> {
    let allocator = Allocator::default();
    let parsed = javascript::parse(&allocator, source, SourceType::ts());
    read(parsed.program.body.first().filter(|_| parsed.diagnostics.is_empty())?)
}
