//! Follows the paths in a grader, to find the files that it measures and never looks into.

use std::borrow::Cow;

use programgen_pytest::ast::visitor::{Visitor, walk_expr, walk_stmt};
use programgen_pytest::ast::{CmpOp, Expr, ExprCall, ExprCompare, Operator, Stmt, UnaryOp};
use programgen_pytest::{Code, Module, Ranged, Span, TextRange, last_name};
use programgen_sdk::paths;
use rustc_hash::{FxHashMap, FxHashSet};

use super::risk::MAX_DEPTH;

const MAX_PATH_BYTES: usize = 512;

#[derive(Clone, Copy, PartialEq)]
enum Aspect {
    Path,
    /// An open file, its text or its lines.
    Content,
    /// The file's data, which a parser has accepted.
    Parsed,
    /// Whether the file exists, or how long it is.
    Measure,
}

/// What a value is of which file. Any string may be a path.
type Held<'s> = Option<(Aspect, Cow<'s, str>)>;

#[derive(Default)]
pub struct Files<'s> {
    /// Each assertion on a file's existence or length, with the file.
    pub measured: Vec<(Cow<'s, str>, Span<'s>)>,
    /// The strings and files that reach code which could do anything with them.
    used: Vec<Cow<'s, str>>,
    parsed: Vec<Cow<'s, str>>,
    /// The files whose parsed items are counted.
    counted: FxHashSet<Cow<'s, str>>,
    constants: FxHashMap<&'s str, Held<'s>>,
    variables: FxHashMap<&'s str, Held<'s>>,
    module: Option<&'s Module>,
    depth: u32,
}

impl<'s> Files<'s> {
    pub fn of(modules: &[&'s Module]) -> Self {
        let mut files = Self::default();
        let code: Vec<_> =
            modules.iter().flat_map(|module| module.code().into_iter().map(move |piece| (*module, piece))).collect();
        for (module, piece) in &code {
            files.module = Some(*module);
            if let Code::Assignment(name, value) = *piece {
                let held = files.held(value);
                let earlier = files.constants.insert(name, held);
                files.use_up(earlier.flatten());
            }
        }
        for (module, piece) in code {
            files.module = Some(module);
            files.variables.clear();
            match piece {
                Code::Function(function) => {
                    function.decorator_list.iter().for_each(|decorator| files.visit_decorator(decorator));
                    files.visit_parameters(&function.parameters);
                    files.visit_body(&function.body);
                }
                Code::Expression(expression) => files.visit_expr(expression),
                Code::Statement(statement) => files.visit_stmt(statement),
                Code::Assignment(..) => {}
            }
        }
        // Parsing alone is a test of the format.
        files.used.extend(files.parsed.drain(..).filter(|path| !files.counted.contains(path)));
        files
    }

    /// Whether anything may read the file: by its name, through its folder, or by a pattern.
    pub fn is_used(&self, path: &str) -> bool {
        let extension = path.rsplit('.').next().unwrap_or_default();
        self.used.iter().any(|text| {
            text.contains(paths::file_name(path))
                || text.len() > 1 && paths::below(text, path).is_some()
                || text.strip_suffix(extension).is_some_and(|start| start.ends_with("*.") || start == ".")
        })
    }

    fn use_up(&mut self, held: Held<'s>) {
        self.used.extend(held.filter(|(aspect, _)| *aspect != Aspect::Measure).map(|(_, path)| path));
    }

    fn bind(&mut self, target: &'s Expr, held: Held<'s>) {
        match target {
            Expr::Name(name) => {
                // In another branch the variable may still have its earlier value.
                let earlier = self.variables.insert(&name.id, held.clone()).flatten();
                self.use_up(earlier.filter(|it| Some(it) != held.as_ref()));
            }
            _ => self.use_up(held),
        }
    }

    fn held(&mut self, expression: &'s Expr) -> Held<'s> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let held = match expression {
            Expr::StringLiteral(string) => Some((Aspect::Path, string.value.to_str().into())),
            Expr::Name(name) => {
                self.variables.get(name.id.as_str()).or(self.constants.get(name.id.as_str())).cloned().flatten()
            }
            Expr::Attribute(field) if field.attr.as_str() == "st_size" => self.held(&field.value),
            Expr::Attribute(field) if self.constants.contains_key(field.attr.as_str()) => {
                self.constants.get(field.attr.as_str()).cloned().flatten()
            }
            Expr::BinOp(both) if both.op == Operator::Div => self.joined([&*both.left, &*both.right]),
            Expr::Compare(compare) => self.compared(compare),
            Expr::Call(call) => self.called(call),
            Expr::FString(string) => {
                self.used
                    .extend(string.value.elements().filter_map(|part| Some(Cow::Borrowed(&*part.as_literal()?.value))));
                walk_expr(self, expression);
                None
            }
            _ => {
                walk_expr(self, expression);
                None
            }
        };
        self.depth -= 1;
        held
    }

    fn joined(&mut self, parts: impl IntoIterator<Item = &'s Expr>) -> Held<'s> {
        let parts: Vec<_> = parts.into_iter().map(|part| self.held(part)).collect();
        let is_path = |held: &Held| matches!(held, Some((Aspect::Path, text)) if text.len() < MAX_PATH_BYTES);
        if parts.iter().all(is_path) {
            return parts
                .into_iter()
                .flatten()
                .reduce(|(_, folder), (_, name)| (Aspect::Path, paths::join(&folder, &name).into()));
        }
        parts.into_iter().for_each(|part| self.use_up(part));
        None
    }

    fn compared(&mut self, compare: &'s ExprCompare) -> Held<'s> {
        let sides: Vec<_> =
            std::iter::once(&*compare.left).chain(&compare.comparators).map(|it| self.held(it)).collect();
        let is_zero = |side: &Expr| side.as_number_literal_expr().and_then(|it| it.value.as_int()?.as_u8()) == Some(0);
        let asks_for_nothing = *compare.ops == [CmpOp::Eq] && compare.comparators.iter().any(is_zero);
        let mut known = sides.iter().flatten();
        match (known.next(), known.next()) {
            (Some((Aspect::Measure, path)), None) if !asks_for_nothing => Some((Aspect::Measure, path.clone())),
            (Some((Aspect::Content, path)), Some((Aspect::Path, text)))
                if text.is_empty() && *compare.ops == [CmpOp::NotEq] =>
            {
                Some((Aspect::Measure, path.clone()))
            }
            _ => {
                self.used.extend(sides.into_iter().flatten().map(|(_, path)| path));
                None
            }
        }
    }

    fn called(&mut self, call: &'s ExprCall) -> Held<'s> {
        let name = last_name(&call.func);
        let receiver = call.func.as_attribute_expr().map(|method| &*method.value);
        let receiver = receiver.filter(|it| !["json", "os", "os.path", "pathlib"].contains(&self.text(it.range())));
        let first = call.arguments.args.first();
        let (from, to) = match name {
            "print" | "fail" | "skip" => return None,
            "Path" | "join" if receiver.is_none() => return self.joined(&call.arguments.args),
            "assertTrue" | "assertGreater" | "assertGreaterEqual" => {
                call.arguments
                    .args
                    .iter()
                    .skip(1)
                    .take(usize::from(name != "assertTrue"))
                    .for_each(|it| self.visit_expr(it));
                self.condition(first?, Some(call.range()));
                return None;
            }
            "str" => (Aspect::Path, Aspect::Path),
            "exists" | "isfile" | "is_file" | "getsize" | "stat" => (Aspect::Path, Aspect::Measure),
            "open" | "read_text" | "read_bytes" => (Aspect::Path, Aspect::Content),
            "read" | "readlines" | "strip" | "splitlines" => (Aspect::Content, Aspect::Content),
            "load" | "loads" if self.text(call.func.range()).starts_with("json.") => (Aspect::Content, Aspect::Parsed),
            "len" | "bool" => (Aspect::Content, Aspect::Measure),
            _ => {
                self.visit_expr(&call.func);
                self.visit_arguments(&call.arguments);
                return None;
            }
        };
        match self.held(receiver.or(first)?) {
            Some((Aspect::Parsed, path)) if name == "len" => {
                self.counted.insert(path.clone());
                Some((to, path))
            }
            Some((aspect, path)) if aspect == from => {
                self.parsed.extend((to == Aspect::Parsed).then(|| path.clone()));
                Some((to, path))
            }
            other => {
                self.use_up(other);
                // As in `Image.open(path)`.
                if receiver.is_some() {
                    self.visit_arguments(&call.arguments);
                }
                None
            }
        }
    }

    /// A value whose truth alone is asked for, by an assertion at this place or by an `if`.
    fn condition(&mut self, test: &'s Expr, assertion: Option<TextRange>) {
        match test {
            Expr::BoolOp(all) if !all.values.iter().any(Expr::is_bool_op_expr) => {
                all.values.iter().for_each(|part| self.condition(part, assertion));
            }
            Expr::UnaryOp(not) if not.op == UnaryOp::Not && !not.operand.is_unary_op_expr() => {
                self.condition(&not.operand, None)
            }
            _ => {
                let held = self.held(test).filter(|(aspect, _)| *aspect != Aspect::Path);
                let place = self.module.zip(assertion).map(|(module, range)| module.span(range));
                self.measured.extend(held.map(|(_, path)| path).zip(place));
            }
        }
    }

    fn text(&self, range: TextRange) -> &'s str {
        self.module.map_or("", |module| module.span(range).text())
    }
}

impl<'s> Visitor<'s> for Files<'s> {
    fn visit_stmt(&mut self, statement: &'s Stmt) {
        match statement {
            Stmt::Assert(assert) => self.condition(&assert.test, Some(assert.range)),
            Stmt::Expr(bare) => drop(self.held(&bare.value)),
            Stmt::Assign(assign) => {
                let held = self.held(&assign.value);
                assign.targets.iter().for_each(|target| self.bind(target, held.clone()));
            }
            Stmt::With(with) => {
                for item in &with.items {
                    let held = self.held(&item.context_expr);
                    item.optional_vars.iter().for_each(|target| self.bind(target, held.clone()));
                }
                self.visit_body(&with.body);
            }
            _ => walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expression: &'s Expr) {
        let held = self.held(expression);
        self.use_up(held);
    }
}
