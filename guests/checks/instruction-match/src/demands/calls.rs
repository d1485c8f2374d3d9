//! What a call demands, going by the name of its function.

use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{Expr, ExprCall};
use ruff_text_size::Ranged;

use super::Sort;
use super::constants::{callee, receiver};
use super::reader::{Reader, Stance};

/// How the names of functions start that write files or run commands.
const ACTIONS: &[&str] = &[
    "call",
    "check_call",
    "check_output",
    "copy",
    "create",
    "download",
    "dump",
    "exec",
    "generate",
    "make",
    "mkdir",
    "move",
    "popen",
    "remove",
    "rename",
    "rmtree",
    "run",
    "save",
    "setup",
    "symlink",
    "system",
    "to_",
    "touch",
    "unlink",
    "urlretrieve",
    "write",
];
/// These use a path without reading what is there.
const HARMLESS: &[&str] = &[
    "Path",
    "append",
    "endswith",
    "fail",
    "format",
    "get",
    "getenv",
    "insert",
    "join",
    "print",
    "replace",
    "resolve",
    "split",
    "startswith",
    "str",
];
const PROBES: &[&str] = &["exists", "is_dir", "is_file", "isdir", "isfile"];

impl Reader<'_> {
    pub(super) fn read_call(&mut self, call: &ExprCall) {
        let name = callee(call);
        let arguments = &call.arguments.args[..];
        let is_required = self.stance == Stance::Required;
        match (name, arguments, receiver(call)) {
            ("get", [key, default @ ..], Some(map)) if default.is_empty() || is_required => self.demand_key(map, key),
            ("getattr" | "hasattr", [_, attribute], _) => self.demand(&Sort::Attribute, attribute),
            ("startswith" | "endswith", [text], _) if is_required => self.demand(&Sort::Text, text),
            ("assertIn", [text, ..], _) => self.demand(&Sort::Text, text),
            ("assertEqual", [one, other, ..], _) => {
                [one, other].into_iter().for_each(|it| self.demand(&Sort::Text, it))
            }
            ("issubset" | "issuperset", [one], Some(other)) => {
                [one, other].into_iter().for_each(|it| self.demand(&Sort::Text, it));
            }
            ("raises", ..) => {
                call.arguments.find_keyword("match").into_iter().for_each(|it| self.demand(&Sort::Text, &it.value));
            }
            ("import_module", [module, ..], _) => {
                let place = self.place(module);
                self.demands.modules.extend(self.constants.strings(module).into_iter().map(|name| (name, place)));
            }
            _ => {}
        }

        let is_action = self.is_action(call);
        if is_action {
            let range = call.arguments.range();
            self.demands
                .excused
                .extend(self.source.get(range.start().to_usize()..range.end().to_usize()).map(Into::into));
        }
        if !HARMLESS.contains(&name) {
            let is_optional = self.stance == Stance::Optional || (PROBES.contains(&name) && !is_required);
            arguments.iter().chain(receiver(call)).for_each(|it| self.read_paths(it, is_action || is_optional));
        }

        let stance = match name {
            "any" | "assertFalse" => Stance::Optional,
            "assertTrue" => Stance::Required,
            _ => self.stance,
        };
        self.visit_expr(&call.func);
        let outer = self.is_in_command;
        self.is_in_command |= is_action;
        self.with_stance(stance, |reader| reader.visit_arguments(&call.arguments));
        self.is_in_command = outer;
    }

    fn is_action(&self, call: &ExprCall) -> bool {
        let name = callee(call).trim_start_matches('_').to_ascii_lowercase();
        let mut values = call.arguments.args.iter().chain(call.arguments.keywords.iter().map(|it| &it.value));
        let is_writing_mode = |text: &String| text.len() <= 3 && text.starts_with(['w', 'a', 'x']);
        ACTIONS.iter().any(|start| name.starts_with(start))
            || (name == "open" && values.any(|value| self.constants.strings(value).iter().any(is_writing_mode)))
    }

    fn read_paths(&mut self, expr: &Expr, is_excused: bool) {
        let place = self.place(expr);
        for path in self.constants.strings(expr).into_iter().filter(|text| text.starts_with('/')) {
            if is_excused {
                self.demands.excused.insert(path);
            } else {
                self.demands.add(Sort::Path, &path, place);
            }
        }
    }
}
