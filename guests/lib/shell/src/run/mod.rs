//! Follows lists, pipelines and compound commands. Each function takes one state and gives all that may come of it.

mod builtins;
mod expand;
mod programs;

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::call::{UNKNOWN, is_known};
use crate::state::{Flow, State, Status, distinct};
use crate::syntax::{Chain, Command, Form, List, Pipeline, Word};
use crate::{Call, Grader, Trace};

const MAX_COMMANDS: u32 = 50_000;
const MAX_DEPTH: u32 = 64;
/// A loop whose states still change after this many rounds isn't understood.
const MAX_ROUNDS: usize = 4;
const MAX_LOOP_WORDS: usize = 32;

pub struct Run<'a> {
    grader: &'a Grader<'a>,
    passes: &'a dyn Fn(&Call) -> bool,
    /// Whether any program may write the reward.
    programs_write: bool,
    pub trace: Trace,
    /// Whether the script did something, such as `eval`, after which the reward is anyone's guess.
    pub is_lost: bool,
    /// The task's script that is being followed.
    script: String,
    functions: BTreeMap<String, Rc<Command>>,
    /// The variables that the running functions declared local.
    locals: Vec<String>,
    /// Whether a failure is being asked for, so that `set -e` doesn't apply.
    is_tested: bool,
    was_set_up: bool,
    /// What the command before a pipe printed.
    piped: Option<String>,
    commands_left: u32,
    depth: u32,
}

impl<'a> Run<'a> {
    pub fn new(grader: &'a Grader<'a>, passes: &'a dyn Fn(&Call) -> bool, programs_write: bool) -> Self {
        Self {
            grader,
            passes,
            programs_write,
            trace: Trace::default(),
            is_lost: false,
            script: grader.script.to_owned(),
            functions: BTreeMap::new(),
            locals: Vec::new(),
            is_tested: false,
            was_set_up: false,
            piped: None,
            commands_left: MAX_COMMANDS,
            depth: 0,
        }
    }

    /// Takes each state that still runs through a step.
    fn each(&mut self, states: Vec<State>, mut step: impl FnMut(&mut Self, State) -> Vec<State>) -> Vec<State> {
        let next = |state: State| if state.flow == Flow::Runs { step(self, state) } else { vec![state] };
        distinct(states.into_iter().flat_map(next).collect())
    }

    fn list(&mut self, list: &[Chain], state: State) -> Vec<State> {
        list.iter().fold(vec![state], |states, chain| self.each(states, |run, state| run.chain(chain, state)))
    }

    fn tested(&mut self, is_tested: bool, step: impl FnOnce(&mut Self) -> Vec<State>) -> Vec<State> {
        let before = self.is_tested;
        self.is_tested |= is_tested;
        let states = step(self);
        self.is_tested = before;
        states
    }

    fn chain(&mut self, chain: &Chain, state: State) -> Vec<State> {
        let outer = chain.is_background.then(|| state.clone());
        let mut states = vec![state];
        for (number, pipeline) in (1..).zip(&chain.pipelines) {
            let is_tested = number < chain.pipelines.len() || pipeline.is_negated;
            states = self.each(states, |run, state| match pipeline.needs_success {
                Some(needed) if needed != (state.status == Status::Success) => vec![state],
                _ => run.tested(is_tested, |run| run.pipeline(pipeline, state)),
            });
        }
        let Some(outer) = outer else { return states };
        // What a job writes in the background may come at any time.
        self.is_lost |= states.iter().any(|end| end.rewards != outer.rewards);
        outer.succeeds()
    }

    fn pipeline(&mut self, pipeline: &Pipeline, state: State) -> Vec<State> {
        self.was_set_up = false;
        let mut states = match pipeline.commands.as_slice() {
            [only] => self.command(only, state),
            commands => self.pipe(commands, &state),
        };
        let can_end = pipeline.commands.len() > 1
            || pipeline
                .commands
                .iter()
                .any(|it| matches!(it.form, Form::Simple { .. } | Form::Subshell(_) | Form::Arithmetic(_)));
        for state in states.iter_mut().filter(|state| state.flow == Flow::Runs) {
            if pipeline.is_negated {
                state.status = if state.status == Status::Success { Status::Failure } else { Status::Success };
            } else if can_end && state.errexit && state.status == Status::Failure && !self.is_tested {
                state.flow = if self.was_set_up { Flow::FailsToSetUp } else { Flow::Exits };
                self.note_early_end(pipeline, state);
            }
        }
        states
    }

    /// Notes a pipeline at which `set -e` ends the script, unless a reward is known to be written by then.
    fn note_early_end(&mut self, pipeline: &Pipeline, state: &State) {
        let has_reward = state.rewards.iter().flatten().any(|reward| is_known(reward));
        let Some(last) = pipeline.commands.last().filter(|_| state.flow == Flow::Exits && !has_reward) else { return };
        let is_certain = self.trace.early_ends.entry((self.script.clone(), last.span.end)).or_default();
        *is_certain |= state.rewards == [None, None];
    }

    fn pipe(&mut self, commands: &[Command], outer: &State) -> Vec<State> {
        let mut states = vec![State { output: None, ..outer.clone() }.with_status(Status::Success)];
        let mut is_set_up = true;
        for (number, command) in (1..).zip(commands) {
            states = self.each(states, |run, before| {
                let output = if number == commands.len() { outer.output.clone() } else { Some(String::new()) };
                run.piped = before.output;
                run.was_set_up = false;
                let ends = run.command(command, State { output, rewards: before.rewards, ..outer.clone() });
                is_set_up &= run.was_set_up;
                let has_failed = outer.pipefail && before.status == Status::Failure;
                let ends = ends.into_iter().map(|end| outer.after(end));
                ends.map(|end| if has_failed { end.with_status(Status::Failure) } else { end }).collect()
            });
        }
        self.piped = None;
        self.was_set_up = is_set_up;
        states
    }

    fn command(&mut self, command: &Command, state: State) -> Vec<State> {
        if self.commands_left == 0 || self.depth == MAX_DEPTH {
            self.trace.is_cut_short = true;
            return vec![State { flow: Flow::Exits, ..state }];
        }
        self.commands_left -= 1;
        self.depth += 1;
        let states = self.redirected(command, state);
        self.depth -= 1;
        states
    }

    fn form(&mut self, command: &Command, input: Option<(u32, String)>, mut state: State) -> Vec<State> {
        match &command.form {
            Form::Simple { assignments, words } => self.simple(command.line, assignments, words, input, state),
            Form::If { branches, otherwise } => self.branches(branches, otherwise, state),
            Form::For { variable, words, body } => self.for_loop(variable, words, body, state),
            Form::While { condition, is_until, body } => self.repeat(state, |run, state| {
                let states = run.tested(true, |run| run.list(condition, state));
                run.each(states, |run, state| match (state.status == Status::Success) == *is_until {
                    true => State { flow: Flow::Breaks, ..state }.may_fail(),
                    false => run.list(body, state),
                })
            }),
            Form::Case { subject, arms } => {
                self.expand(subject, &mut state);
                let mut ends: Vec<_> = arms.iter().flat_map(|arm| self.list(arm, state.clone())).collect();
                ends.extend(state.succeeds());
                ends
            }
            Form::Group(list) => self.list(list, state),
            Form::Subshell(list) => self.list(list, state.clone()).into_iter().map(|end| state.after(end)).collect(),
            Form::Function(name, body) => {
                let earlier = self.functions.insert(name.clone(), Rc::clone(body));
                self.is_lost |= earlier.is_some_and(|earlier| !Rc::ptr_eq(&earlier, body));
                state.succeeds()
            }
            Form::Arithmetic(source) => builtins::arithmetic(source, state),
        }
    }

    fn branches(&mut self, branches: &[(List, List)], otherwise: &List, state: State) -> Vec<State> {
        let mut ends = Vec::new();
        let mut open = vec![state];
        for (condition, body) in branches {
            let states = self.tested(true, |run| run.each(open, |run, state| run.list(condition, state)));
            let (taken, others): (Vec<_>, _) = states.into_iter().partition(|state| state.status == Status::Success);
            ends.extend(self.each(taken, |run, state| run.list(body, state)));
            open = others;
        }
        let or_else = |run: &mut Self, state: State| {
            if otherwise.is_empty() { state.succeeds() } else { run.list(otherwise, state) }
        };
        ends.extend(self.each(open, or_else));
        ends
    }

    fn for_loop(&mut self, variable: &str, words: &[Word], body: &List, mut state: State) -> Vec<State> {
        let values = self.fields(words, &mut state);
        let round = |run: &mut Self, mut state: State, value: &str| {
            state.set(variable, value);
            run.list(body, state)
        };
        if values.len() > MAX_LOOP_WORDS || values.iter().any(|it| !is_known(it) || it.contains(['*', '?', '{', '['])) {
            return self.repeat(state, |run, state| {
                let mut states = round(run, state.clone(), UNKNOWN);
                states.push(State { flow: Flow::Breaks, ..state });
                states
            });
        }
        let states = values.iter().fold(vec![state], |states, value| {
            resume(self.each(states, |run, state| round(run, state, value)), Flow::Continues)
        });
        resume(states, Flow::Breaks)
    }

    /// Takes rounds until they bring no new state.
    fn repeat(&mut self, state: State, mut round: impl FnMut(&mut Self, State) -> Vec<State>) -> Vec<State> {
        let mut seen = Vec::new();
        let mut ends = Vec::new();
        let mut open = vec![state];
        for _ in 0..MAX_ROUNDS {
            seen.extend(open.iter().cloned());
            let states = resume(self.each(open, &mut round), Flow::Continues);
            let (running, ended): (Vec<_>, Vec<_>) = states.into_iter().partition(|state| state.flow == Flow::Runs);
            ends.extend(ended);
            open = running.into_iter().filter(|state| !seen.contains(state)).collect();
        }
        self.is_lost |= !open.is_empty();
        ends.extend(open);
        resume(ends, Flow::Breaks)
    }
}

fn resume(mut states: Vec<State>, from: Flow) -> Vec<State> {
    states.iter_mut().filter(|state| state.flow == from).for_each(|state| state.flow = Flow::Runs);
    states
}
