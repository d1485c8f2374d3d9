//! Writes actions as `solve.sh`, with the helpers that it calls. Text from a job is only ever a quoted argument.

use std::collections::BTreeMap;

use super::action::Action;

type Helper = (&'static str, &'static str);

const TERMINAL: Helper = ("terminal.sh", include_str!("template/terminal.sh"));
const COMMANDS: Helper = ("commands.sh", include_str!("template/commands.sh"));
const FILES: Helper = ("files.sh", include_str!("template/files.sh"));
const PATCH: Helper = ("patch.sh", include_str!("template/patch.sh"));

const HEAD: &str = "#!/bin/bash\n\
    # Made by `programgen import harbor-job`. It repeats what an agent did in the trial that origin.json names.\n\
    here=$(cd \"$(dirname \"$0\")\" && pwd)\n";

/// A day. It keeps a damaged time within bash's arithmetic.
const MAX_SECONDS: f64 = 86_400.0;

/// Each file's name, mode and text.
pub fn files(actions: &[Action], closes_terminal: bool) -> Vec<(&'static str, u32, String)> {
    let mut helpers = BTreeMap::new();
    let mut body = String::new();
    for action in actions {
        let ((name, text), line) = call(action);
        helpers.insert(name, text);
        if action.texts().iter().any(|text| text.contains("apply_patch")) {
            helpers.extend([PATCH]);
        }
        body += &format!("\n{line}\n");
    }
    if closes_terminal {
        helpers.extend([TERMINAL]);
        body += "\nclose_terminal\n";
    }
    let loading: String = helpers.keys().map(|name| format!(". \"$here/{name}\"\n")).collect();
    let script = format!("{HEAD}{loading}{body}\n# The agent's last command may have failed too.\nexit 0\n");
    let helpers = helpers.into_iter().map(|(name, text)| (name, 0o644, text.to_owned()));
    helpers.chain([("solve.sh", 0o755, script)]).collect()
}

pub fn needs_terminal(actions: &[Action]) -> bool {
    actions.iter().any(|action| matches!(action, Action::Keys { .. } | Action::RunInTerminal { .. }))
}

fn call(action: &Action) -> (Helper, String) {
    let tenths = |seconds: &f64| format!("{:.1}", seconds.clamp(0.1, MAX_SECONDS));
    let whole = |seconds: &f64| seconds.clamp(1.0, MAX_SECONDS).ceil();
    match action {
        Action::Keys { keys, pause } => (TERMINAL, format!("type_keys {} {}", tenths(pause), quote(keys))),
        Action::AwaitPrompt { limit } => (TERMINAL, format!("await_prompt {}", tenths(limit))),
        Action::RunInTerminal { command, limit } => {
            (TERMINAL, format!("run_in_terminal {} {}", tenths(limit), quote(command)))
        }
        Action::Run { command, folder, limit } => {
            let limit = limit.as_ref().map_or(0.0, whole);
            match folder {
                Some(folder) => (COMMANDS, format!("run {limit} {} {}", quote(folder), quote(command))),
                None => (COMMANDS, format!("run_on {limit} {}", quote(command))),
            }
        }
        Action::Start { process, command, folder } => {
            (COMMANDS, format!("start {process} {} {}", quote(folder.as_deref().unwrap_or_default()), quote(command)))
        }
        Action::Await { process, limit } => (COMMANDS, format!("await {process} {}", whole(limit))),
        Action::Interrupt { process } => (COMMANDS, format!("interrupt {process}")),
        Action::Write { path, text } => (FILES, format!("write_file {} {}", quote(path), quote(text))),
        Action::Replace { path, old, new, all } => {
            let times = if *all { "all" } else { "once" };
            (FILES, format!("replace_text {} {times} {} {}", quote(path), quote(old), quote(new)))
        }
        Action::Insert { path, after_line, text } => {
            (FILES, format!("insert_text {} {after_line} {}", quote(path), quote(text)))
        }
        Action::Patch { patch, folder } => {
            (PATCH, format!("(cd -- {} && apply_patch {})", quote(folder), quote(patch)))
        }
        Action::RestoreFile { artifact, path } => (FILES, format!("restore_file \"$here/{artifact}\" {}", quote(path))),
        Action::RestoreFolder { artifact, path, is_whole } => {
            let places = format!("\"$here/{artifact}\" {}", quote(path));
            let removal = if *is_whole { format!("remove_others {places}\n") } else { String::new() };
            (FILES, format!("{removal}restore_folder {places}"))
        }
        Action::RestoreLink { target, path } => (FILES, format!("restore_link {} {}", quote(target), quote(path))),
    }
}

/// Unlike `shlex`, this spells out control characters, so that the script is safe to print and has no carriage return.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from("'");
    for character in text.chars() {
        match character {
            '\'' => quoted += r"'\''",
            '\n' | '\t' => quoted.push(character),
            _ if character.is_control() => {
                quoted += "'$'";
                quoted.extend(character.encode_utf8(&mut [0; 4]).bytes().map(|byte| format!("\\{byte:03o}")));
                quoted += "''";
            }
            _ => quoted.push(character),
        }
    }
    quoted + "'"
}
