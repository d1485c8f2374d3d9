//! Works out which strings an expression stands for, as far as assignments and loops show it.

use std::collections::BTreeMap;

use ruff_python_ast::{Expr, ExprCall, Operator};

const MAX_STRINGS: usize = 100;
const MAX_STRING_BYTES: usize = 1000;
const MAX_DEPTH: usize = 12;

#[derive(Clone, Default)]
pub struct Constants(BTreeMap<String, Vec<String>>);

/// The last name of what is called: `join` for `os.path.join(...)`.
pub fn callee(call: &ExprCall) -> &str {
    match &*call.func {
        Expr::Name(name) => name.id.as_str(),
        Expr::Attribute(attribute) => attribute.attr.as_str(),
        _ => "",
    }
}

/// What a method is called on.
pub fn receiver(call: &ExprCall) -> Option<&Expr> {
    call.func.as_attribute_expr().map(|attribute| &*attribute.value)
}

impl Constants {
    /// For `target = value` and `for target in value` alike, since a collection stands for its items.
    pub fn bind(&mut self, target: &Expr, value: &Expr) {
        let strings = self.strings(value);
        let is_items = value.as_call_expr().is_some_and(|call| callee(call) == "items");
        let targets = target.as_tuple_expr().map_or(std::slice::from_ref(target), |tuple| &tuple.elts[..]);
        for name in targets.iter().filter_map(Expr::as_name_expr) {
            self.forget(name.id.as_str());
        }
        if let Some(Expr::Name(first)) =
            targets.first().filter(|_| (targets.len() == 1 || is_items) && !strings.is_empty())
        {
            self.0.insert(first.id.to_string(), strings);
        }
    }

    pub fn forget(&mut self, name: &str) {
        self.0.remove(name);
    }

    /// A string or a path itself, the items of a collection, or the keys of a dictionary.
    pub fn strings(&self, expr: &Expr) -> Vec<String> {
        self.within(expr, MAX_DEPTH)
    }

    fn within(&self, expr: &Expr, depth: usize) -> Vec<String> {
        let Some(depth) = depth.checked_sub(1) else { return Vec::new() };
        let all = |items: &mut dyn Iterator<Item = &Expr>| -> Vec<String> {
            items.flat_map(|item| self.within(item, depth)).take(MAX_STRINGS).collect()
        };
        match expr {
            Expr::StringLiteral(literal) if literal.value.len() <= MAX_STRING_BYTES => {
                vec![literal.value.to_str().into()]
            }
            Expr::Name(name) => self.0.get(name.id.as_str()).cloned().unwrap_or_default(),
            Expr::List(list) => all(&mut list.elts.iter()),
            Expr::Tuple(tuple) => all(&mut tuple.elts.iter()),
            Expr::Set(set) => all(&mut set.elts.iter()),
            Expr::Dict(dict) => all(&mut dict.items.iter().filter_map(|item| item.key.as_ref())),
            Expr::BinOp(operation) if operation.op == Operator::Div => {
                self.joined([&*operation.left, &*operation.right].into_iter(), depth)
            }
            Expr::Call(call) => match callee(call) {
                "Path" => self.joined(call.arguments.args.iter(), depth),
                "join" if receiver(call).is_some_and(Expr::is_attribute_expr) => {
                    self.joined(call.arguments.args.iter(), depth)
                }
                "frozenset" | "list" | "set" | "sorted" | "str" | "tuple" => {
                    all(&mut call.arguments.args.iter().take(1))
                }
                "items" | "keys" | "resolve" => all(&mut receiver(call).into_iter()),
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    fn joined<'a>(&self, mut parts: impl Iterator<Item = &'a Expr>, depth: usize) -> Vec<String> {
        let first = parts.next().map(|part| self.within(part, depth)).unwrap_or_default();
        parts.fold(first, |folders, part| {
            let names = self.within(part, depth);
            let paths = folders
                .iter()
                .flat_map(|it| names.iter().map(move |name| format!("{}/{name}", it.trim_end_matches('/'))));
            paths.take(MAX_STRINGS).filter(|path| path.len() <= MAX_STRING_BYTES).collect()
        })
    }
}
