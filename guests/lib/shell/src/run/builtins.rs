//! Simple commands whose effect is known.

use programgen_sdk::paths;

use super::{Run, resume};
use crate::Call;
use crate::call::{NOT_ZERO, UNKNOWN, is_known, launched};
use crate::parse::is_name_letter;
use crate::state::{Flow, State, Status};
use crate::syntax::{Command, Part, Word};

/// Folders that a task has whatever the agent does.
const USUAL_FOLDERS: [&str; 6] = ["/app", "/logs/verifier", "/testbed", "/tests", "/tmp", "/workspace"];

impl Run<'_> {
    pub(super) fn simple(
        &mut self,
        line: u32,
        assignments: &[(String, Word)],
        written: &[Word],
        input: Option<(u32, String)>,
        mut state: State,
    ) -> Vec<State> {
        let piped = self.piped.take();
        let mut succeeds = true;
        for (name, word) in assignments {
            let value = if let [Part::Substitution(list)] = word.as_slice() {
                let (output, is_sure) = self.substitute(list, &mut state);
                succeeds &= is_sure;
                output.trim_end_matches('\n').to_owned()
            } else {
                succeeds &= !word.iter().any(|part| matches!(part, Part::Substitution(_) | Part::Opaque(_)));
                self.expand(word, &mut state)
            };
            if written.is_empty() {
                state.set(name, &value);
            }
        }
        let mut words = self.fields(written, &mut state);
        if words.is_empty() {
            return if succeeds { state.succeeds() } else { state.may_fail() };
        } else if is_guard_against_root(written, &words) {
            return vec![state.with_status(Status::Failure)];
        } else if let Some(body) = words.first().and_then(|name| self.functions.get(name)).cloned() {
            return self.function(&body, &words, state);
        }
        let replaces_shell = words.len() > 1 && words.first().is_some_and(|first| first == "exec");
        words.drain(..usize::from(replaces_shell));
        let folder = state.get("PWD").to_owned();
        let count = words.len();
        let words = launched(words);
        let call = Call { script: self.script.clone(), line, was_launched: words.len() < count, words, folder, input };
        let mut ends = self.builtin(call, piped, state);
        ends.iter_mut().filter(|_| replaces_shell).for_each(|end| end.flow = Flow::Exits);
        ends
    }

    fn builtin(&mut self, call: Call, piped: Option<String>, mut state: State) -> Vec<State> {
        let arguments: Vec<&str> = call.arguments().iter().map(String::as_str).collect();
        let stdin = call.input.as_ref().map(|(_, text)| text.as_str()).or(piped.as_deref());
        match (call.program(), arguments.as_slice()) {
            ("true" | ":" | "sleep" | "exec", _) => {}
            ("false", _) => return vec![state.with_status(Status::Failure)],
            ("printf", ["-v", name, ..]) => state.forget(name),
            // Only whether the text varies matters, so a format is left as it is.
            ("printf", ["%s" | "%s\\n" | "%d" | "%d\\n", text]) | ("echo", ["-n" | "-e", text]) => state.print(text),
            ("echo" | "printf", _) => state.print(&(arguments.join(" ") + "\n")),
            ("cat", []) => state.print(stdin.unwrap_or(UNKNOWN)),
            ("head" | "tail", [] | ["-n", _]) => state.print(UNKNOWN),
            ("head" | "tail", [count]) if count.starts_with('-') => state.print(UNKNOWN),
            ("tee", _) => {
                for path in arguments.iter().filter(|word| !word.starts_with('-')) {
                    state.write(path, stdin.unwrap_or(UNKNOWN), arguments.contains(&"-a"));
                }
                state.print(stdin.unwrap_or(UNKNOWN));
            }
            ("pwd", _) => state.print(&state.locate(".")),
            ("dirname", [path]) if path.starts_with('/') => state.print(paths::parent(path)),
            ("realpath", [path]) | ("readlink", ["-f", path]) if path.starts_with("/tests") => state.print(path),
            ("cd" | "pushd" | "popd", _) => {
                let folder = state.locate(arguments.last().filter(|last| **last != "-").unwrap_or(&UNKNOWN));
                let failed = (!USUAL_FOLDERS.contains(&folder.as_str())).then(|| state.clone());
                state.set("PWD", &folder);
                return state.succeeds().into_iter().chain(failed.map(|it| it.with_status(Status::Failure))).collect();
            }
            ("set", _) => set_options(&arguments, &mut state),
            ("export" | "local" | "readonly" | "declare" | "typeset", _) => self.declare(&call, &mut state),
            ("unset", _) => state.forget(&arguments.join(" ")),
            ("shift", _) => set_arguments(&[], UNKNOWN, &mut state),
            ("read" | "mapfile" | "readarray" | "getopts" | "let", _) => {
                state.forget(&arguments.join(" "));
                return state.may_fail();
            }
            ("trap" | "eval" | "alias", _) => {
                self.is_lost = true;
                return state.may_fail();
            }
            (program @ ("break" | "continue"), _) => {
                self.is_lost |= !arguments.is_empty();
                state.flow = if program == "break" { Flow::Breaks } else { Flow::Continues };
            }
            (program @ ("exit" | "return"), _) => {
                state.flow = if program == "exit" { Flow::Exits } else { Flow::Returns };
                return match arguments.first() {
                    Some(status) => decided(compare(status, "-eq", "0"), state),
                    None => vec![state],
                };
            }
            ("[", [left, operator, right, "]"]) | ("[[" | "test", [left, operator, right]) => {
                return decided(compare(left, operator, right), state);
            }
            ("[" | "[[" | "test", _) => return state.may_fail(),
            _ => return self.program(call, state),
        }
        state.succeeds()
    }

    fn declare(&mut self, call: &Call, state: &mut State) {
        // An option such as `-i` changes what later assignments mean.
        self.is_lost |= call.arguments().iter().any(|word| word.starts_with('-') && word.contains(['i', 'n']));
        for word in call.arguments() {
            let (name, value) = word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            self.locals.extend((call.program() == "local").then(|| name.to_owned()));
            match value {
                Some(value) if name.chars().all(is_name_letter) => state.set(name, value),
                None if call.program() == "export" => {}
                _ => state.forget(name),
            }
        }
    }

    fn function(&mut self, body: &Command, words: &[String], outer: State) -> Vec<State> {
        let mut state = outer.clone();
        set_arguments(words.get(1..).unwrap_or_default(), "", &mut state);
        let known_locals = self.locals.len();
        let mut ends = resume(self.command(body, state), Flow::Returns);
        let locals = self.locals.split_off(known_locals.min(self.locals.len()));
        for end in &mut ends {
            for name in locals.iter().map(String::as_str).chain(ARGUMENTS).chain(["@"]) {
                end.set(name, outer.get(name));
            }
        }
        self.was_set_up = false;
        ends
    }
}

pub(super) fn arithmetic(source: &str, mut state: State) -> Vec<State> {
    let outcome = equation(source, &state);
    if outcome.is_none() {
        state.forget(source);
    }
    decided(outcome, state)
}

/// The outcome of `((A == B))` or `((A != B))`, if it is certain.
pub(super) fn equation(source: &str, state: &State) -> Option<bool> {
    let words: Vec<_> = source.strip_prefix("((")?.strip_suffix("))")?.split_whitespace().collect();
    let &[left, operator @ ("==" | "!="), right] = words.as_slice() else { return None };
    let [left, right] =
        [left, right].map(|it| if it.parse::<i64>().is_ok() { it } else { state.get(it.trim_start_matches('$')) });
    compare(left, if operator == "==" { "-eq" } else { "-ne" }, right)
}

const ARGUMENTS: [&str; 4] = ["1", "2", "3", "4"];

pub(super) fn set_arguments(arguments: &[String], missing: &str, state: &mut State) {
    for (at, name) in ARGUMENTS.into_iter().enumerate() {
        state.set(name, arguments.get(at).map_or(missing, String::as_str));
    }
    state.set("@", &if arguments.is_empty() { missing.to_owned() } else { arguments.join(" ") });
}

pub(super) fn set_options(options: &[&str], state: &mut State) {
    let mut is_on = true;
    for option in options {
        match *option {
            "--" => return set_arguments(&[], UNKNOWN, state),
            "pipefail" => state.pipefail = is_on,
            "errexit" => state.errexit = is_on,
            _ if option.starts_with(['-', '+']) && !option.starts_with("--") => {
                is_on = option.starts_with('-');
                state.errexit = if option.contains('e') { is_on } else { state.errexit };
            }
            _ => {}
        }
    }
}

/// `[ "$PWD" = / ]`, which asks whether the image has a working directory. The agent's work doesn't decide that.
fn is_guard_against_root(written: &[Word], words: &[String]) -> bool {
    matches!(written.get(1).map(Vec::as_slice), Some([Part::Variable { name, .. }]) if name == "PWD")
        && matches!(words, [_, folder, operator, root, ..] if folder == UNKNOWN && operator.starts_with('=') && root == "/")
}

fn decided(outcome: Option<bool>, state: State) -> Vec<State> {
    match outcome {
        Some(true) => state.succeeds(),
        Some(false) => vec![state.with_status(Status::Failure)],
        None => state.may_fail(),
    }
}

/// The outcome of a comparison in `test`, if it is certain.
fn compare(left: &str, operator: &str, right: &str) -> Option<bool> {
    let order = match (left, right) {
        (NOT_ZERO, "0") => std::cmp::Ordering::Greater,
        ("0", NOT_ZERO) => std::cmp::Ordering::Less,
        _ if !is_known(left) || !is_known(right) || right.contains(['*', '?', '[']) => return None,
        _ if operator.starts_with('-') => left.parse::<i64>().ok()?.cmp(&right.parse().ok()?),
        _ => left.cmp(right),
    };
    match operator {
        "=" | "==" | "-eq" => Some(order.is_eq()),
        "!=" | "-ne" => Some(order.is_ne()),
        "-gt" => Some(order.is_gt()),
        "-ge" => Some(order.is_ge()),
        "-lt" => Some(order.is_lt()),
        "-le" => Some(order.is_le()),
        _ => None,
    }
}
