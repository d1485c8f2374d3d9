//! What an agent did, in the few forms that a reference can repeat. Times are in seconds.

pub enum Action {
    /// Typed on a terminal. The next keys came `pause` later.
    Keys {
        keys: String,
        pause: f64,
    },
    /// The terminal showed a prompt at this point.
    AwaitPrompt {
        limit: f64,
    },
    /// A command in the one shell that the agent keeps.
    RunInTerminal {
        command: String,
        limit: f64,
    },
    /// A command in a new shell. With no `folder`, it starts where the last such command ended.
    Run {
        command: String,
        folder: Option<String>,
        limit: Option<f64>,
    },
    /// A command that is left running.
    Start {
        process: u64,
        command: String,
        folder: Option<String>,
    },
    Await {
        process: u64,
        limit: f64,
    },
    Interrupt {
        process: u64,
    },
    Write {
        path: String,
        text: String,
    },
    Replace {
        path: String,
        old: String,
        new: String,
        all: bool,
    },
    Insert {
        path: String,
        after_line: u64,
        text: String,
    },
    /// In the format of Codex's `apply_patch`.
    Patch {
        patch: String,
        folder: String,
    },
    /// `artifact` is a path in the reference.
    RestoreFile {
        artifact: String,
        path: String,
    },
    /// If the artifact `is_whole`, whatever else is in the folder is removed.
    RestoreFolder {
        artifact: String,
        path: String,
        is_whole: bool,
    },
    RestoreLink {
        target: String,
        path: String,
    },
}

impl Action {
    /// The text that came from the job.
    pub fn texts(&self) -> Vec<&str> {
        match self {
            Self::AwaitPrompt { .. } | Self::Await { .. } | Self::Interrupt { .. } => vec![],
            Self::Keys { keys: text, .. }
            | Self::RunInTerminal { command: text, .. }
            | Self::RestoreFile { path: text, .. }
            | Self::RestoreFolder { path: text, .. } => vec![text],
            Self::Run { command, folder, .. } | Self::Start { command, folder, .. } => {
                vec![command, folder.as_deref().unwrap_or_default()]
            }
            Self::Write { path, text }
            | Self::Insert { path, text, .. }
            | Self::Patch { patch: text, folder: path }
            | Self::RestoreLink { target: text, path } => vec![path, text],
            Self::Replace { path, old, new, .. } => vec![path, old, new],
        }
    }
}

/// What an agent did in one step of a task.
#[derive(Default)]
pub struct Work {
    pub actions: Vec<Action>,
    /// The files and folders that the actions restore, each with its path in the reference.
    pub artifacts: Vec<(String, super::artifacts::Content)>,
    /// What the actions can't repeat.
    pub gaps: std::collections::BTreeSet<String>,
}
