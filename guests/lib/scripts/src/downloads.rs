//! Commands that reach outside the container while a trial runs.

use std::net::Ipv4Addr;

use programgen_harbor::Plan;
use programgen_sdk::{FileError, Tree};

use crate::installs::Install;
use crate::quiet::{Source, is_quiet};
use crate::{Command, Phase, Script, Shell, trial_scripts};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Download {
    /// The script, relative to the task.
    pub path: String,
    pub line: u32,
    pub phase: Phase,
    /// The start of the command, for a message.
    pub command: String,
    /// Whether the script's output might not show a failure of the download.
    pub hides_errors: bool,
    /// A test such as `command -v jq`, if the download runs only when that fails.
    pub probe: Option<String>,
    words: Vec<String>,
}

impl Download {
    /// Whether the command or its probe has this name of a program or a module in it.
    pub fn names(&self, name: &str) -> bool {
        let plain = |text: &str| text.to_lowercase().replace('_', "-");
        let name = plain(name.split('.').next().filter(|_| !name.ends_with('.')).unwrap_or(name));
        !name.is_empty() && self.words.iter().chain(&self.probe).any(|word| plain(word).contains(&name))
    }
}

/// Every download in the scripts that a trial runs, in the order of the scripts and their lines.
pub fn at_trial_time(task: &Tree, plan: &Plan) -> Result<Vec<Download>, FileError> {
    Ok(trial_scripts(task, plan)?.iter().flat_map(in_script).collect())
}

pub fn in_script(script: &Script) -> Vec<Download> {
    let text = String::from_utf8_lossy(&script.bytes);
    let source = Source::new(script, &text);
    let mut commands: Vec<_> = online(&script.shell).collect();
    commands.sort_by_key(|command| command.line);
    commands
        .chunk_by(|one, other| one.line == other.line)
        .filter_map(|same_line| Some((*same_line.first()?, same_line)))
        .map(|(command, same_line)| Download {
            path: script.path.clone(),
            line: command.line,
            phase: script.phase,
            command: command.quote(),
            hides_errors: source.hides_errors_of(command) || same_line.iter().any(|command| is_quiet(command)),
            probe: source.probe_before(command),
            words: same_line.iter().flat_map(|command| command.words.clone()).collect(),
        })
        .collect()
}

fn online(shell: &Shell) -> impl Iterator<Item = &Command> {
    let names_outside = |command: &Command| command.words.iter().any(|word| is_outside(word));
    // `git fetch origin` names no address, so the script or the image must have set it.
    let mut origins =
        shell.commands.iter().filter(|command| matches!(git_verb(command), Some("clone" | "remote"))).peekable();
    let remote_is_outside = origins.peek().is_none() || origins.any(names_outside);
    shell.commands.iter().filter(move |command| match (command.program(), git_verb(command)) {
        ("curl" | "wget" | "aria2c" | "svn" | "hg", _) => fetches_outside(command),
        (_, Some("clone")) => names_outside(command),
        (_, Some("fetch" | "pull" | "ls-remote")) => {
            names_outside(command)
                || (remote_is_outside && !command.words.iter().any(|word| word.ends_with(".bundle") || word == "."))
        }
        ("huggingface-cli" | "hf", _) => command.has(&["download"]),
        ("playwright", _) => command.has(&["install"]),
        _ => Install::of(command, shell).is_some_and(|install| install.online),
    })
}

/// Whether a command fetches an outside address. An address in a header or in posted data doesn't count.
fn fetches_outside(command: &Command) -> bool {
    const CARRY_TEXT: &[&str] =
        &["-d", "--data", "--data-raw", "--data-urlencode", "--json", "-H", "--header", "-e", "--referer"];
    command
        .words
        .windows(2)
        .any(|pair| matches!(pair, [before, word] if !CARRY_TEXT.contains(&before.as_str()) && is_outside(word)))
}

fn git_verb(command: &Command) -> Option<&str> {
    let mut words = command.words.iter().skip(1).filter(|_| command.program() == "git");
    while let Some(word) = words.next() {
        match word.as_str() {
            "-C" | "-c" | "--git-dir" | "--work-tree" => _ = words.next(),
            option if option.starts_with('-') => {}
            verb => return Some(verb),
        }
    }
    None
}

/// Whether a word is an address beyond the container and its sidecars, whose names have no dot.
fn is_outside(word: &str) -> bool {
    let word = word.strip_prefix("--url=").unwrap_or(word);
    let authority = match word.split_once("://") {
        Some((scheme, rest))
            if scheme != "file" && scheme.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'+') =>
        {
            rest
        }
        None if word.starts_with("git@") => word,
        _ => return false,
    };
    let authority = authority.split(['/', '?', '#']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().and_then(|rest| rest.split(':').next()).unwrap_or_default();
    match host.parse::<Ipv4Addr>() {
        Ok(address) => !(address.is_loopback() || address.is_private() || address.is_unspecified()),
        Err(_) => {
            host.contains('.')
                && ![".localhost", ".local", ".internal", ".test"].iter().any(|ending| host.ends_with(ending))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_online(text: &str) -> bool {
        online(&Shell::parse(text, 1)).next().is_some()
    }

    #[test]
    fn these_need_the_network() {
        for text in [
            "curl -LsSf https://example.org/install.sh | sh",
            "U=https://example.org; x=$(wget -qO- \"$U/a\")",
            "git clone git@example.org:a/b",
            "git remote add origin https://example.org/a\ngit -C d fetch origin",
            "git pull",
            "sudo apt-get -qq update",
            "su me -c 'python -m pip install pytest==8'",
            "pip install -e .",
            "pip install -r requirements.txt",
            "uvx pytest",
            "npm ci",
            "go mod download",
        ] {
            assert!(is_online(text), "{text}");
        }
    }

    #[test]
    fn these_do_not() {
        for text in [
            "echo 'pip install a' # curl https://example.org",
            "cat > README <<E\npip install a\nE",
            "curl http://localhost:80/a.b http://api:5000 http://127.0.0.1 -d https://example.org \"$URL\"",
            "git clone /srv/repo.git d; git -C d pull",
            "pip install --no-index --find-links /wheels pytest",
            "export PIP_NO_INDEX=1; pip install pytest",
            "pip install --no-deps --no-build-isolation -e . a.whl",
            "command -v uvx; pip list; npm test; npx jest; uv run pytest; apt-get install ./a.deb; go install ./...",
        ] {
            assert!(!is_online(text), "{text}");
        }
    }
}
