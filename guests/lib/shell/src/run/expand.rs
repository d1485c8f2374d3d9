//! The values of words, and where a command's input and output lead.

use super::Run;
use super::builtins::equation;
use crate::call::UNKNOWN;
use crate::state::{State, Status};
use crate::syntax::{Chain, Command, Part, Redirection, Word};

/// Folders in which a grader can always write.
const WRITABLE: [&str; 3] = ["/dev/", "/logs/", "/tmp/"];
/// Once a word is this long, its variables count as unknown.
const MAX_WORD_BYTES: usize = 1 << 16;

impl Run<'_> {
    pub(super) fn expand(&mut self, word: &Word, state: &mut State) -> String {
        let mut text = String::new();
        for part in word {
            match part {
                Part::Text(plain) => text += plain,
                Part::Variable { .. } if text.len() > MAX_WORD_BYTES => text += UNKNOWN,
                Part::Variable { name, default, .. } if default.is_empty() => text += state.get(name),
                Part::Variable { name, default, .. } => {
                    let default = self.expand(default, state);
                    text += match state.variables.get(name).map(String::as_str) {
                        Some("") => &default,
                        // The container may set a switch, but it rarely moves a folder.
                        None if default.starts_with('/') => &default,
                        _ => state.get(name),
                    };
                }
                Part::Substitution(list) => text += self.substitute(list, state).0.trim_end_matches('\n'),
                Part::Opaque(source) => {
                    if let Some(outcome) = equation(source, state) {
                        text += if outcome { "1" } else { "0" };
                        continue;
                    }
                    // `${name:?}` may end the script.
                    self.is_lost |= source.contains(":?") || source.contains("reward");
                    state.forget(source);
                    text += UNKNOWN;
                }
            }
        }
        text
    }

    /// A command's words, of which an unquoted variable may give several.
    pub(super) fn fields(&mut self, words: &[Word], state: &mut State) -> Vec<String> {
        let mut fields = Vec::with_capacity(words.len());
        for word in words {
            let text = self.expand(word, state);
            let is_split = match word.as_slice() {
                [Part::Variable { name, is_quoted, .. }] => !is_quoted || name == "@",
                _ => false,
            };
            if is_split { fields.extend(text.split_whitespace().map(str::to_owned)) } else { fields.push(text) }
        }
        fields
    }

    /// What a substitution prints, and whether it always succeeds.
    pub(super) fn substitute(&mut self, list: &[Chain], state: &mut State) -> (String, bool) {
        let ends = self.list(list, State { output: Some(String::new()), errexit: false, ..state.clone() });
        self.was_set_up = false;
        let succeeds = ends.iter().all(|end| end.status == Status::Success);
        let joined = ends.into_iter().reduce(|mut all, end| {
            all.join(&end);
            all
        });
        let Some(State { output, rewards, .. }) = joined else { return (UNKNOWN.into(), false) };
        state.rewards = rewards;
        (output.unwrap_or_default(), succeeds)
    }

    pub(super) fn redirected(&mut self, command: &Command, mut state: State) -> Vec<State> {
        let mut input = None;
        let mut stdout = None;
        let mut may_fail = false;
        for redirection in &command.redirections {
            match redirection {
                Redirection::Document(body) => {
                    input = body.get().map(|(line, word)| (*line, self.expand(word, &mut state)));
                }
                Redirection::Read(source) => {
                    may_fail |= self.expand(source, &mut state) != "/dev/null";
                    self.piped = None;
                }
                Redirection::Write { target, is_stdout, appends } => {
                    let target = self.expand(target, &mut state);
                    let is_stream = matches!(target.as_str(), "1" | "2" | "-");
                    let path = state.locate(&target);
                    may_fail |= !is_stream && !WRITABLE.iter().any(|folder| path.starts_with(folder));
                    // Another stream may lead anywhere.
                    self.is_lost |= !is_stream && target.bytes().all(|byte| byte.is_ascii_digit());
                    if *is_stdout {
                        stdout = Some((path, *appends));
                    } else {
                        state.write(&path, UNKNOWN, true);
                    }
                }
            }
        }
        let failed = may_fail.then(|| state.clone().with_status(Status::Failure));
        let Some((path, appends)) = stdout else {
            return self.form(command, input, state).into_iter().chain(failed).collect();
        };
        let is_reward = State::is_reward(&path);
        let outer = std::mem::replace(&mut state.output, is_reward.then(String::new));
        let mut ends = self.form(command, input, state);
        for end in &mut ends {
            if let Some(text) = std::mem::replace(&mut end.output, outer.clone()) {
                // After `exec >reward.txt`, later commands fill the file.
                end.write(&path, if text.is_empty() { UNKNOWN } else { &text }, appends);
                self.trace.reward_place.get_or_insert_with(|| (self.script.clone(), command.line));
            }
        }
        ends.extend(failed);
        ends
    }
}
