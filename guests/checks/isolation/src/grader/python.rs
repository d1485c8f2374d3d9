//! The files that a grader's Python uses, by following literal paths through names and calls.

use std::collections::BTreeMap;

use programgen_sdk::paths;
use ruff_python_ast::visitor::{Visitor, walk_expr, walk_stmt};
use ruff_python_ast::{CmpOp, Expr, ExprCall, InterpolatedStringElement, Operator, Stmt};
use ruff_text_size::Ranged;

use super::literals::{self, Literal};
use super::{EXPECTED_WORDS, FileAction, Grader, Use};
use crate::{files, shell};

/// A longer text can't be a path. The limit keeps `a = a + a` from growing for ever.
const MAX_TEXT_BYTES: usize = 1024;

/// Calls that give a path, or a file's content, back in another form.
const PATH_CALLS: &str = "Path PurePath abspath absolute as_posix fspath realpath resolve str";
const PARSERS: &str = "DictReader decode float int list load loads lower read reader readlines rstrip safe_load set \
    sorted split splitlines str strip";
const LOADERS: &str =
    "fromfile genfromtxt imread load loadtxt open read_bytes read_csv read_json read_parquet read_text";
const WRITERS: &str = "remove rmtree save savetxt to_csv to_json unlink write_bytes write_text";
const COPIERS: &str = "copy copy2 copyfile copytree move";
const LAUNCHERS: &str = "Popen call check_call check_output getoutput getstatusoutput popen run run_path system";
const COMPARERS: &str = "allclose array_equal assertEqual assert_allclose assert_array_equal assert_frame_equal cmp";

pub struct Origin<'a> {
    /// The task's file that contains the code.
    pub source: &'a str,
    pub first_line: u32,
    /// The value of `__file__`.
    pub own_path: &'a str,
    /// The working directory.
    pub folder: &'a str,
}

#[derive(Clone)]
enum Value {
    Text(String),
    Words(Vec<String>),
    /// The contents of the file at this path, perhaps parsed.
    Content(String),
}

struct Reader<'a> {
    origin: &'a Origin<'a>,
    line_ends: Vec<usize>,
    names: BTreeMap<String, Value>,
    /// The values that a function's assignments replaced. They are put back at the function's end.
    shadowed: Vec<(String, Option<Value>)>,
    /// The folders that the code adds to `sys.path`.
    import_folders: Vec<String>,
    uses: &'a mut Vec<Use>,
}

/// Adds the files and values that `code` uses. Code that doesn't parse adds nothing, since the controls report such a grader.
pub fn read(code: &str, origin: &Origin, grader: &mut Grader) {
    let Ok(module) = ruff_python_parser::parse_module(code) else { return };
    let line_ends = code.match_indices('\n').map(|(at, _)| at).collect();
    let names = BTreeMap::from([("__file__".into(), Value::Text(origin.own_path.into()))]);
    let import_folders = grader.import_folders.clone();
    let mut reader = Reader { origin, line_ends, names, shadowed: Vec::new(), import_folders, uses: &mut grader.uses };
    for (offset, value) in literals::in_python(module.suite()) {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let line = reader.line_at(offset);
        grader.literals.push(Literal { text, is_string: value.is_string(), source: origin.source.into(), line });
    }
    // Visit definitions last, because a function also sees the constants below it.
    let (definitions, rest): (Vec<_>, Vec<_>) =
        module.suite().iter().partition(|statement| statement.is_function_def_stmt() || statement.is_class_def_stmt());
    rest.into_iter().chain(definitions).for_each(|statement| reader.visit_stmt(statement));
}

impl<'ast> Visitor<'ast> for Reader<'_> {
    fn visit_stmt(&mut self, statement: &'ast Stmt) {
        match statement {
            Stmt::FunctionDef(function) => {
                let outer = self.shadowed.len();
                function.parameters.iter().for_each(|parameter| self.bind(parameter.name(), None));
                self.visit_body(&function.body);
                for (name, value) in self.shadowed.split_off(outer).into_iter().rev() {
                    self.set(name, value);
                }
            }
            Stmt::Assign(assignment) => {
                walk_stmt(self, statement);
                assignment.targets.iter().for_each(|target| self.assign(target, Some(&assignment.value)));
            }
            Stmt::AnnAssign(assignment) => {
                walk_stmt(self, statement);
                self.assign(&assignment.target, assignment.value.as_deref());
            }
            Stmt::With(with) => {
                for item in &with.items {
                    self.visit_expr(&item.context_expr);
                    item.optional_vars.iter().for_each(|target| self.assign(target, Some(&item.context_expr)));
                }
                self.visit_body(&with.body);
            }
            Stmt::For(each) => {
                self.assign(&each.target, None);
                walk_stmt(self, statement);
            }
            Stmt::Import(import) => import.names.iter().for_each(|alias| self.import(&alias.name, statement)),
            Stmt::ImportFrom(import) => import.module.iter().for_each(|module| self.import(module, statement)),
            _ => walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expression: &'ast Expr) {
        match expression {
            Expr::Call(call) => self.call(call),
            Expr::Compare(compare) => {
                if let ([CmpOp::Eq | CmpOp::NotEq], [right]) = (&*compare.ops, &*compare.comparators) {
                    self.compare(&compare.left, right, |value| matches!(value, Value::Content(_)));
                }
            }
            _ => {}
        }
        walk_expr(self, expression);
    }
}

impl Reader<'_> {
    fn set(&mut self, name: String, value: Option<Value>) -> Option<Value> {
        match value {
            Some(value) => self.names.insert(name, value),
            None => self.names.remove(&name),
        }
    }

    fn bind(&mut self, name: &str, value: Option<Value>) {
        let old = self.set(name.into(), value);
        self.shadowed.push((name.into(), old));
    }

    fn assign(&mut self, target: &Expr, value: Option<&Expr>) {
        if let Expr::Name(name) = target {
            self.bind(&name.id, value.and_then(|value| self.value(value)));
        }
    }

    fn line_at(&self, offset: usize) -> u32 {
        self.origin.first_line + self.line_ends.partition_point(|end| *end < offset) as u32
    }

    fn add(&mut self, action: FileAction, word: &str, at: &impl Ranged) {
        let line = self.line_at(at.start().to_usize());
        let used = |path| Use { action, path, source: self.origin.source.into(), line };
        self.uses.extend(shell::resolve(self.origin.folder, word).map(used));
    }

    fn import(&mut self, module: &str, at: &Stmt) {
        for folder in self.import_folders.clone() {
            self.add(FileAction::Import, &format!("{folder}/{}.py", module.replace('.', "/")), at);
        }
    }

    fn call(&mut self, call: &ExprCall) {
        let (name, receiver) = callee(call);
        let arguments = &*call.arguments.args;
        let subject = receiver.and_then(|receiver| self.text(receiver)).or_else(|| self.text(arguments.first()?));
        if let Some(path) = subject {
            if files::is_one_of(WRITERS, name) || (name == "open" && self.opens_to_write(call)) {
                self.add(FileAction::Write, &path, call);
            } else if files::is_one_of(LOADERS, name) || is_reading_helper(name, receiver) {
                self.add(FileAction::Read, &path, call);
            }
        }
        match arguments {
            [_, target, ..] if files::is_one_of(COPIERS, name) => {
                self.text(target).into_iter().for_each(|path| self.add(FileAction::Write, &path, call));
            }
            [one, other, ..] if files::is_one_of(COMPARERS, name) => {
                self.compare(one, other, |value| name == "cmp" || matches!(value, Value::Content(_)));
            }
            [.., folder] if receiver.and_then(Expr::as_attribute_expr).is_some_and(|list| &list.attr == "path") => {
                self.import_folders.extend(self.text(folder).filter(|_| ["insert", "append"].contains(&name)));
            }
            [command, ..] if files::is_one_of(LAUNCHERS, name) => self.launch(command, call),
            _ => {}
        }
    }

    fn launch(&mut self, command: &Expr, call: &ExprCall) {
        let mut words = match self.value(command) {
            Some(Value::Words(words)) => words,
            Some(Value::Text(line)) => line.split_whitespace().map(str::to_owned).collect(),
            _ => return,
        };
        if callee(call).0 == "run_path" {
            words.insert(0, "python".into());
        }
        let stated = call.arguments.find_keyword("cwd").map(|cwd| self.text(&cwd.value).unwrap_or_else(|| "$".into()));
        let place = |word: &str| match &stated {
            Some(folder) if !word.starts_with('/') => paths::join(folder, word),
            _ => word.to_owned(),
        };
        shell::executed(&words).into_iter().for_each(|word| self.add(FileAction::Run, &place(word), call));
        if words.first().is_some_and(|program| ["cmp", "diff"].contains(&program.as_str())) {
            shell::operands(&words).into_iter().for_each(|word| self.add(FileAction::Read, &place(word), call));
        }
        if let Some(at) = words.iter().position(|word| word.starts_with('>')) {
            words[at..]
                .iter()
                .take(2)
                .for_each(|word| self.add(FileAction::Write, &place(word.trim_start_matches('>')), call));
        }
    }

    fn compare(&mut self, one: &Expr, other: &Expr, is_file: impl Fn(&Value) -> bool) {
        let file = |side| match self.value(side).filter(&is_file)? {
            Value::Content(path) | Value::Text(path) => Some(path),
            Value::Words(_) => None,
        };
        let files = [file(one), file(other)];
        for (side, own, against) in [(one, &files[0], &files[1]), (other, &files[1], &files[0])] {
            let Some(own) = own else { continue };
            if let Some(against) = against.as_ref().and_then(|against| shell::resolve(self.origin.folder, against)) {
                self.add(FileAction::Compare(against), own, side);
            } else if side.as_name_expr().is_some_and(|name| files::has_word(&name.id, EXPECTED_WORDS)) {
                self.add(FileAction::Expect, own, side);
            }
        }
    }

    fn opens_to_write(&self, call: &ExprCall) -> bool {
        let keyword = call.arguments.find_keyword("mode").map(|mode| &mode.value);
        let mut texts = call.arguments.args.iter().chain(keyword).filter_map(|argument| self.text(argument));
        texts.any(|mode| mode.len() <= 3 && mode.starts_with(['w', 'a', 'x']))
    }

    fn text(&self, expression: &Expr) -> Option<String> {
        match self.value(expression)? {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    fn value(&self, expression: &Expr) -> Option<Value> {
        let text = match expression {
            Expr::Name(name) => return self.names.get(name.id.as_str()).cloned(),
            Expr::Call(call) => return self.result(call),
            Expr::List(list) => {
                let word = |item| self.text(item).unwrap_or_else(|| "$".into());
                return Some(Value::Words(list.elts.iter().map(word).collect()));
            }
            Expr::StringLiteral(literal) => literal.value.to_str().to_owned(),
            Expr::FString(template) => {
                let part = |element: &InterpolatedStringElement| match element {
                    InterpolatedStringElement::Literal(literal) => literal.value.to_string(),
                    InterpolatedStringElement::Interpolation(field) => {
                        self.text(&field.expression).unwrap_or_else(|| "$".into())
                    }
                };
                template.value.elements().map(part).collect()
            }
            Expr::BinOp(sum) if sum.op == Operator::Add => self.text(&sum.left)? + &self.text(&sum.right)?,
            Expr::BinOp(path) if path.op == Operator::Div => joined(self.text(&path.left)?, self.text(&path.right)?),
            Expr::Attribute(field) if &field.attr == "parent" => paths::parent(&self.text(&field.value)?).into(),
            Expr::Attribute(field) if &field.attr == "executable" => "python".into(),
            _ => return None,
        };
        (text.len() <= MAX_TEXT_BYTES).then_some(Value::Text(text))
    }

    fn result(&self, call: &ExprCall) -> Option<Value> {
        let (name, receiver) = callee(call);
        let arguments = &*call.arguments.args;
        let own = receiver.and_then(|receiver| self.value(receiver));
        let is_method = own.is_some();
        match own.or_else(|| self.value(arguments.first()?))? {
            content @ Value::Content(_) => files::is_one_of(PARSERS, name).then_some(content),
            Value::Text(path) if files::is_one_of(LOADERS, name) => Some(Value::Content(path)),
            Value::Text(path) if name == "dirname" => Some(Value::Text(paths::parent(&path).into())),
            Value::Text(first) if files::is_one_of(PATH_CALLS, name) || (name == "join" && !is_method) => {
                let mut rest = arguments.iter().skip(usize::from(!is_method));
                let path = rest.try_fold(first, |path, part| Some(joined(path, self.text(part)?)))?;
                (path.len() <= MAX_TEXT_BYTES).then_some(Value::Text(path))
            }
            _ => None,
        }
    }
}

/// Splits a callee such as `a.b.c` into its last name and the expression before the dot.
pub fn callee(call: &ExprCall) -> (&str, Option<&Expr>) {
    match &*call.func {
        Expr::Name(name) => (name.id.as_str(), None),
        Expr::Attribute(method) => (method.attr.as_str(), Some(&method.value)),
        _ => ("", None),
    }
}

/// Whether a call looks like the grader's own file reader, such as `load_rows(PATH)`.
fn is_reading_helper(name: &str, receiver: Option<&Expr>) -> bool {
    receiver.is_none() && files::has_word(name, "load parse read")
}

fn joined(folder: String, part: String) -> String {
    if part.starts_with('/') { part } else { paths::join(&folder, &part) }
}
