//! Turns agents' calls of their tools into actions. Agents name the same few tools and arguments in many ways.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::action::{Action, Work};
use super::{keys, script};

/// Names are compared in lower case, without `_`, `-` and `.`.
const SHELLS: &str = "bash shell terminal executebash executecommand execcommand shellcommand runshellcommand \
    runcommand runterminalcmd localshell containerexec developershell shelltoolcall";
const WRITERS: &str = "write writefile writetofile create createfile";
const REPLACERS: &str = "edit editfile multiedit replace strreplace strreplacefile";
const EDITORS: &str = "strreplaceeditor strreplacebasededittool fileeditor developertexteditor";
/// These change nothing in the container.
const OBSERVERS: &str = "read readfile readfiles readmanyfiles readtoolcall view viewimage glob globtoolcall grep \
    greptoolcall grepsearch searchfilecontent searchfiles find ls lstoolcall list listdir listdirectory listfiles \
    todowrite todoread writetodos updateplan tasktracker taskcreate taskupdate tasklist taskget enterplanmode \
    exitplanmode toolsearch skill think sequentialthinking websearch websearchcall googlewebsearch webfetch \
    marktaskcomplete finish submit taskdone";

const COMMAND: &[&str] = &["command", "cmd"];
const FOLDER: &[&str] = &["workdir", "cwd", "dir_path", "directory", "workingDirectory"];
const PATH: &[&str] = &["file_path", "filePath", "path"];
const TEXT: &[&str] = &["content", "file_text"];
const OLD: &[&str] = &["old_string", "oldString", "old_str", "oldText", "old"];
const NEW: &[&str] = &["new_string", "newString", "new_str", "newText", "new"];

/// How a tool's output starts if it changed nothing.
const REFUSALS: [&str; 5] =
    ["error", "<tool_use_error>", "failed to edit", "apply_patch verification failed", "[error]"];
const RUNNING_SESSION: &str = "Process running with session ID ";

/// For a command that timed out with no stated limit, and for one in a shared shell.
const USUAL_LIMIT: f64 = 120.0;
/// How long a command in a shared shell gets before the agent's input is typed.
const WAIT_BEFORE_INPUT: f64 = 10.0;
const WAIT_FOR_BACKGROUND: f64 = 3.0;
/// Processes that the agent doesn't number get numbers from here on.
const FIRST_OWN_PROCESS: u64 = 1 << 32;

pub struct Call<'a> {
    pub tool: &'a str,
    pub arguments: &'a Value,
    pub output: &'a str,
    pub is_error: bool,
}

/// What an agent's shell keeps from one command to the next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Keeps {
    Nothing,
    Folder,
    Everything,
}

pub struct Translator {
    pub work: Work,
    keeps: Keeps,
    /// Whether the agent runs commands in a login shell.
    logs_in: bool,
    /// Whether the calls of its subagents are in its own trajectory.
    includes_subagents: bool,
    processes: BTreeSet<u64>,
}

impl Translator {
    pub fn new(agent: &str) -> Self {
        let keeps = match agent {
            "claude-code" => Keeps::Folder,
            "openhands" | "openhands-sdk" | "swe-agent" | "trae-agent" => Keeps::Everything,
            _ => Keeps::Nothing,
        };
        Self {
            work: Work::default(),
            keeps,
            logs_in: agent == "codex",
            includes_subagents: agent == "claude-code",
            processes: BTreeSet::new(),
        }
    }

    pub fn add(&mut self, call: &Call) {
        let name = call.tool.to_ascii_lowercase().replace(['_', '-', '.'], "");
        let is_among = |names: &str| names.split(' ').any(|known| known == name);
        let actions = match name.as_str() {
            _ if is_among(OBSERVERS) || call.output.starts_with("<tool_use_error>") => Some(vec![]),
            _ if is_among(SHELLS) => self.shell(call),
            "sweagentaction" => self.swe_agent_action(call),
            "writestdin" => self.input_to_process(call),
            "bashoutput" | "taskoutput" => Some(self.await_latest()),
            "task" | "agent" if self.includes_subagents => Some(vec![]),
            _ if call.was_refused() => Some(vec![]),
            _ if is_among(WRITERS) => call.write(),
            _ if is_among(REPLACERS) => call.replace(),
            _ if is_among(EDITORS) => call.edit(),
            "applypatch" => call.text(&["input", "patch", "patchText"]).map(|patch| call.patch(patch)),
            _ => None,
        };
        match actions {
            Some(actions) => self.work.actions.extend(actions),
            None => _ = self.work.gaps.insert(format!("a call of `{}` is left out", call.tool)),
        }
    }

    fn shell(&mut self, call: &Call) -> Option<Vec<Action>> {
        let command = match COMMAND.iter().find_map(|key| call.arguments.get(key))? {
            Value::Array(words) => {
                let words: Vec<&str> = words.iter().map(Value::as_str).collect::<Option<_>>()?;
                words.into_iter().map(script::quote).collect::<Vec<_>>().join(" ")
            }
            text if self.logs_in && call.arguments["login"] != false => {
                format!("bash -lc {}", script::quote(text.as_str()?))
            }
            text => text.as_str()?.to_owned(),
        };
        if self.keeps == Keeps::Everything {
            return self.in_shared_shell(call, command);
        }
        let stated = call.text(FOLDER).filter(|folder| !folder.is_empty());
        let folder = stated.or((self.keeps == Keeps::Nothing).then_some(".")).map(str::to_owned);
        let is_in_background = call.is_on(&["run_in_background", "is_background", "background"])
            || call.output.starts_with("Command running in background");
        if is_in_background || call.session().is_some() {
            let process = call.session().unwrap_or(FIRST_OWN_PROCESS + self.processes.len() as u64);
            self.processes.insert(process);
            let limit = if is_in_background { WAIT_FOR_BACKGROUND } else { call.yield_time() };
            return Some(vec![Action::Start { process, command, folder }, Action::Await { process, limit }]);
        }
        // A command that ended by itself gets no limit, since this machine may be slower.
        let output = call.output.to_ascii_lowercase();
        let timed_out = ["timed out", "exceeding timeout", "exceeded the timeout"].iter().any(|it| output.contains(it));
        Some(vec![Action::Run { command, folder, limit: timed_out.then(|| self.limit(call)) }])
    }

    fn in_shared_shell(&mut self, call: &Call, command: String) -> Option<Vec<Action>> {
        if command.is_empty() {
            return Some(vec![Action::Keys { keys: command, pause: self.limit(call) }]);
        }
        let is_key = command.starts_with("C-") && command.len() == 3;
        if !is_key && !call.is_on(&["is_input"]) {
            return Some(vec![Action::RunInTerminal { command, limit: self.limit(call) }]);
        }
        if let Some(Action::RunInTerminal { limit, .. }) = self.work.actions.last_mut() {
            *limit = limit.min(WAIT_BEFORE_INPUT);
        }
        let keys = if is_key { keys::typed(&command)? } else { command + "\n" };
        Some(vec![Action::Keys { keys, pause: WAIT_BEFORE_INPUT }])
    }

    /// SWE-agent's tools are commands in its shell.
    fn swe_agent_action(&self, call: &Call) -> Option<Vec<Action>> {
        let command = call.text(&["raw_action"])?;
        match command.split_whitespace().next()? {
            "submit" => Some(vec![]),
            "str_replace_editor" => {
                let words = shlex::split(command)?;
                let [_, verb, path, options @ ..] = words.as_slice() else { return None };
                let mut arguments = Map::new();
                arguments.insert("command".into(), verb.as_str().into());
                arguments.insert("path".into(), path.as_str().into());
                for [option, value] in options.as_chunks().0 {
                    arguments.insert(option.trim_start_matches('-').into(), value.as_str().into());
                }
                Call { arguments: &arguments.into(), ..*call }.edit()
            }
            _ => Some(vec![Action::RunInTerminal { command: command.into(), limit: USUAL_LIMIT }]),
        }
    }

    /// A running process can be awaited or interrupted. It has no terminal, so it can't be given other input.
    fn input_to_process(&self, call: &Call) -> Option<Vec<Action>> {
        let process = call.arguments["session_id"].as_u64().filter(|process| self.processes.contains(process))?;
        let has_ended = call.session().is_none();
        match call.text(&["chars"]).unwrap_or_default() {
            "" => Some(vec![Action::Await { process, limit: call.yield_time() + if has_ended { 600.0 } else { 0.0 } }]),
            "\u{3}" => Some(vec![Action::Interrupt { process }]),
            _ => None,
        }
    }

    fn await_latest(&self) -> Vec<Action> {
        self.processes.last().map(|process| Action::Await { process: *process, limit: 30.0 }).into_iter().collect()
    }

    fn limit(&self, call: &Call) -> f64 {
        let milliseconds = call.arguments["timeout_ms"].as_f64();
        match milliseconds.or(call.arguments["timeout"].as_f64()).filter(|limit| *limit > 0.0) {
            Some(limit) if milliseconds.is_some() => limit / 1000.0,
            // Some agents count `timeout` in seconds, and others in milliseconds.
            Some(limit) if limit >= 1000.0 && self.keeps != Keeps::Everything => limit / 1000.0,
            limit => limit.unwrap_or(USUAL_LIMIT),
        }
    }
}

impl Call<'_> {
    fn text(&self, keys: &[&str]) -> Option<&str> {
        text_of(self.arguments, keys)
    }

    fn is_on(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.arguments[*key] == true || self.arguments[*key] == "true")
    }

    fn was_refused(&self) -> bool {
        let start = self.output.trim_start().chars().take(40).collect::<String>().to_ascii_lowercase();
        self.is_error || REFUSALS.iter().any(|refusal| start.starts_with(refusal))
    }

    /// The number of the process, if Codex says that it is still running.
    fn session(&self) -> Option<u64> {
        let mut head = self.output.lines().take_while(|line| *line != "Output:");
        head.find_map(|line| line.strip_prefix(RUNNING_SESSION)?.parse::<u32>().ok().map(u64::from))
    }

    fn yield_time(&self) -> f64 {
        self.arguments["yield_time_ms"].as_f64().map_or(10.0, |milliseconds| milliseconds / 1000.0)
    }

    fn write(&self) -> Option<Vec<Action>> {
        let appends = self.is_on(&["append"]) || self.arguments["mode"] == "append";
        (!appends).then_some(vec![Action::Write { path: self.text(PATH)?.into(), text: self.text(TEXT)?.into() }])
    }

    fn replace(&self) -> Option<Vec<Action>> {
        let path = self.text(PATH)?.to_owned();
        let replacement = |edit: &Value| {
            let new = text_of(edit, NEW).unwrap_or_default().to_owned();
            let all = ["replace_all", "replaceAll", "allow_multiple"].iter().any(|key| edit[*key] == true)
                || edit["expected_replacements"].as_u64().is_some_and(|times| times > 1);
            Some(match text_of(edit, OLD)? {
                "" => Action::Write { path: path.clone(), text: new },
                old => Action::Replace { path: path.clone(), old: old.into(), new, all },
            })
        };
        match ["edits", "edit"].iter().find_map(|key| self.arguments.get(key)).unwrap_or(self.arguments) {
            Value::Array(edits) => edits.iter().map(replacement).collect(),
            edit => Some(vec![replacement(edit)?]),
        }
    }

    /// One tool whose `command` says what to do.
    fn edit(&self) -> Option<Vec<Action>> {
        match self.text(COMMAND)? {
            "view" => Some(vec![]),
            "create" | "write" => self.write(),
            "str_replace" => self.replace(),
            "insert" => {
                let line = &self.arguments["insert_line"];
                let after_line = line.as_u64().or_else(|| line.as_str()?.parse().ok())?;
                let text = self.text(&["new_str", "insert_text"])?.into();
                Some(vec![Action::Insert { path: self.text(PATH)?.into(), after_line, text }])
            }
            _ => None,
        }
    }

    fn patch(&self, patch: &str) -> Vec<Action> {
        vec![Action::Patch { patch: patch.into(), folder: self.text(FOLDER).unwrap_or(".").into() }]
    }
}

fn text_of<'a>(arguments: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| arguments[*key].as_str())
}
