//! Other programs, and the scripts that are followed as part of the grader.

use programgen_scripts::Shebang;
use programgen_sdk::paths;

use super::builtins::{set_arguments, set_options};
use super::{Run, resume};
use crate::call::{SHELLS, UNKNOWN, is_known};
use crate::grader::{ENTRY, is_whole};
use crate::state::{Flow, State, Status};
use crate::{Call, Python, parse};

const MAX_CALLS: usize = 2000;
/// Reading this many bytes of a script costs as much of the budget as one command.
const BYTES_PER_COMMAND: usize = 64;

/// Programs that change no file's content.
const READERS: [&str; 14] =
    ["cat", "chmod", "chown", "cmp", "date", "diff", "grep", "jq", "ls", "mkdir", "sha256sum", "stat", "sync", "wc"];
/// Files that are sourced only to set up the environment.
const PROFILES: [&str; 6] = ["activate", "env", ".bashrc", ".profile", "profile", "conda.sh"];

impl Run<'_> {
    pub fn entry(&mut self, mut state: State) -> Vec<State> {
        let grader = self.grader;
        if let Some(shebang) = Shebang::parse(&grader.source).filter(|shebang| !shebang.is_shell()) {
            let words = vec![shebang.program().to_owned()];
            let input = Some((1, grader.source.clone()));
            let script = self.script.clone();
            return self
                .start(Call { script, line: 1, words, was_launched: false, folder: UNKNOWN.into(), input }, state);
        }
        name_script(ENTRY, &grader.source, &mut state);
        self.source(grader.script, &grader.source, 1, state)
    }

    fn source(&mut self, script: &str, source: &str, first_line: u32, state: State) -> Vec<State> {
        self.commands_left = self.commands_left.saturating_sub((source.len() / BYTES_PER_COMMAND) as u32);
        let (list, fault) = parse::script(source, first_line);
        let outer = std::mem::replace(&mut self.script, script.to_owned());
        let ends = self.list(&list, state);
        self.script = outer;
        if ends.iter().any(|end| end.flow == Flow::Runs) {
            let fault = fault.filter(|_| is_whole(source)).map(|fault| (script.to_owned(), fault));
            self.trace.faults.extend(fault.filter(|fault| !self.trace.faults.contains(fault)));
            self.trace.is_cut_short |= !is_whole(source);
        }
        self.was_set_up = false;
        ends
    }

    pub(super) fn program(&mut self, call: Call, state: State) -> Vec<State> {
        let arguments: Vec<&str> = call.arguments().iter().map(String::as_str).collect();
        if let ("source" | ".", Some(path)) = (call.program(), arguments.first()) {
            if let Some((script, source)) = self.grader.shell_script(&state.locate(path)) {
                return resume(self.source(&script, &source, 1, state), Flow::Returns);
            }
            self.is_lost |= !PROFILES.contains(&paths::file_name(path));
        } else if let Some(ends) = self.shell(&call, &arguments, &state) {
            return ends.into_iter().map(|end| state.after(end)).collect();
        }
        self.start(call, state)
    }

    /// Follows a call that starts a shell on source that is known.
    fn shell(&mut self, call: &Call, arguments: &[&str], outer: &State) -> Option<Vec<State>> {
        let mut state = State { errexit: false, pipefail: false, ..outer.clone() };
        // Which variables were exported isn't tracked, so only paths are taken to be inherited.
        std::rc::Rc::make_mut(&mut state.variables).retain(|_, value| value.starts_with('/'));
        let is_shell = SHELLS.contains(&call.program());
        let is_option = |word: &str| word.starts_with('-') || word == "pipefail";
        let count = arguments.iter().take_while(|word| is_shell && is_option(word)).count();
        let (options, _) = arguments.split_at(count);
        let has = |letter| {
            options.iter().any(|option| option.starts_with('-') && !option.starts_with("--") && option.contains(letter))
        };
        set_options(options, &mut state);
        let operands = call.words.get(if is_shell { count + 1 } else { 0 }..)?;
        set_arguments(operands.get(1..).unwrap_or_default(), "", &mut state);
        let (script, source, line) = match operands.first() {
            _ if has('n') => return None,
            Some(source) if has('c') => (self.script.clone(), source.clone(), call.line),
            Some(path) if is_shell || path.contains('/') && !path.ends_with(".py") => {
                let path = state.locate(path);
                let (script, source) = self.grader.shell_script(&path)?;
                if !is_shell && !path.ends_with(".sh") && Shebang::parse(&source).is_none() {
                    return None;
                }
                name_script(&path, if is_shell { "" } else { &source }, &mut state);
                (script, source, 1)
            }
            Some(_) => return None,
            None => call.input.clone().map(|(line, source)| (self.script.clone(), source, line))?,
        };
        if script == self.script && !is_known(&source) {
            return None;
        }
        let functions = std::mem::take(&mut self.functions);
        let was_tested = std::mem::take(&mut self.is_tested);
        let mut ends = self.source(&script, &source, line, state);
        self.functions = functions;
        self.is_tested = was_tested;
        // A time limit may end it too.
        ends.extend(call.was_launched.then(|| outer.clone().with_status(Status::Failure)));
        Some(ends)
    }

    fn start(&mut self, call: Call, mut state: State) -> Vec<State> {
        let mentions =
            |word| call.words.iter().chain(call.input.iter().map(|(_, text)| text)).any(|text| text.contains(word));
        let is_runner = matches!(call.python(), Some(Python::Pytest(_) | Python::Unittest(_)));
        let is_readable = match call.python() {
            Some(Python::File(path)) => self.grader.find(&call.locate(path)).is_some(),
            _ => is_runner,
        };
        self.was_set_up = call.is_set_up();
        if !READERS.contains(&call.program()) {
            let names_reward = mentions("reward") || mentions("REWARD") || mentions("/logs/verifier") && !is_runner;
            let may_create = !self.was_set_up && (self.programs_write || names_reward);
            let may_replace = names_reward || !is_readable && !self.was_set_up;
            for reward in state.rewards.iter_mut().filter(|reward| may_create || may_replace && reward.is_some()) {
                *reward = Some(UNKNOWN.into());
            }
        }
        state.print(UNKNOWN);
        let passes = (self.passes)(&call);
        if self.trace.calls.len() == MAX_CALLS {
            self.trace.is_cut_short = true;
        } else if !self.trace.calls.iter().rev().any(|known| known.line == call.line && *known == call) {
            self.trace.calls.push(call);
        }
        if passes { state.succeeds() } else { state.may_fail() }
    }
}

fn name_script(path: &str, source: &str, state: &mut State) {
    state.set("0", path);
    state.set("BASH_SOURCE", path);
    let options = Shebang::parse(source).map_or("", |shebang| shebang.argument);
    set_options(&options.split_whitespace().collect::<Vec<_>>(), state);
}
