//! A program that a script starts.

use programgen_sdk::paths;

/// Stands for a piece of text that isn't known.
pub const UNKNOWN: &str = "\0";
/// Stands for the exit status of a command that failed.
pub const NOT_ZERO: &str = "\u{1}";

pub const SHELLS: [&str; 4] = ["sh", "bash", "dash", "ash"];

/// Programs that start the program which is named among their arguments.
const LAUNCHERS: [&str; 19] = [
    "command",
    "conda",
    "env",
    "gosu",
    "micromamba",
    "nice",
    "nohup",
    "pdm",
    "pipenv",
    "pixi",
    "poetry",
    "runuser",
    "setpriv",
    "stdbuf",
    "sudo",
    "timeout",
    "uv",
    "uvx",
    "xvfb-run",
];
/// With one of these words, a launcher manages packages or only looks a program up.
const NOT_LAUNCHING: [&str; 10] =
    ["install", "add", "remove", "uninstall", "show", "create", "venv", "pip", "-v", "-V"];
/// A launcher's options whose value may look like a program.
const NAMING_OPTIONS: [&str; 7] = ["--with", "-w", "--from", "--python", "-p", "--name", "-n"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The task's script that has the command.
    pub script: String,
    pub line: u32,
    /// The program and its arguments, without launchers such as `timeout` or `uv run`. See [`is_known`].
    pub words: Vec<String>,
    pub(crate) was_launched: bool,
    pub folder: String,
    /// Its here-document, and the line on which that starts.
    pub input: Option<(u32, String)>,
}

/// What a call has Python run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Python<'a> {
    Pytest(&'a [String]),
    Unittest(&'a [String]),
    File(&'a str),
    /// Source in the script itself, and its first line.
    Inline(u32, &'a str),
}

impl Call {
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| paths::file_name(word))
    }

    pub fn arguments(&self) -> &[String] {
        self.words.get(1..).unwrap_or_default()
    }

    /// The absolute path that an argument means.
    pub fn locate(&self, path: &str) -> String {
        absolute(&self.folder, path)
    }

    pub fn python(&self) -> Option<Python<'_>> {
        match self.program() {
            "pytest" | "py.test" | "pytest-3" => return Some(Python::Pytest(self.arguments())),
            program if program.ends_with(".py") => return self.words.first().map(|path| Python::File(path)),
            program if !is_python(program) => return None,
            _ => {}
        }
        let mut arguments = self.arguments();
        while let Some((first, rest)) = arguments.split_first().filter(|(first, _)| *first != "-") {
            let is_option = |letter| first.starts_with('-') && !first.starts_with("--") && first.ends_with(letter);
            arguments = match rest.split_first() {
                _ if !first.starts_with('-') => return Some(Python::File(first)),
                Some((_, rest)) if first == "-W" || first == "-X" => rest,
                _ if first.starts_with("-W") || first.starts_with("-X") => rest,
                Some((source, _)) if is_option('c') => return Some(Python::Inline(self.line, source)),
                Some((module, rest)) if is_option('m') && module == "pytest" => return Some(Python::Pytest(rest)),
                Some((module, rest)) if is_option('m') && module == "unittest" => return Some(Python::Unittest(rest)),
                _ if first == "-mpytest" => return Some(Python::Pytest(rest)),
                _ if first.starts_with("-m") || is_option('m') => return None,
                _ => rest,
            };
        }
        self.input.as_ref().map(|(line, source)| Python::Inline(*line, source))
    }

    /// Whether the call only installs or prepares something, so that its failure says nothing of the agent's work.
    pub(crate) fn is_set_up(&self) -> bool {
        let has = |word: &str| self.words.iter().any(|own| own == word);
        let is_local = |word: &String| word.contains('/') && !word.starts_with("/tests") || word.starts_with('.');
        match self.program() {
            "apt-get" | "apt" | "apk" | "mkdir" | "chmod" | "chown" | "rm" | "source" | "." => true,
            "curl" | "wget" => self.words.iter().any(|word| word.starts_with("https://") && word.ends_with(".sh")),
            "sh" | "bash" => self.arguments().is_empty(),
            "uv" if has("venv") || has("init") => true,
            _ => (has("install") || has("add")) && !self.arguments().iter().any(is_local),
        }
    }
}

/// Whether a word of a call has no piece that depends on the run.
pub fn is_known(text: &str) -> bool {
    !text.bytes().any(|byte| byte <= 1)
}

pub fn absolute(folder: &str, path: &str) -> String {
    let whole = if path.starts_with(['/', '\0']) { path.to_owned() } else { format!("{folder}/{path}") };
    match whole.strip_prefix('/').and_then(|rest| paths::normalize(rest.trim_start_matches('/'))) {
        Some(normal) => format!("/{normal}"),
        None => whole,
    }
}

fn is_python(program: &str) -> bool {
    program.strip_prefix("python").is_some_and(|version| version.chars().all(|it| it.is_ascii_digit() || it == '.'))
}

/// Drops the launchers before a shell, Python or pytest.
pub fn launched(mut words: Vec<String>) -> Vec<String> {
    if words.first().is_some_and(|first| LAUNCHERS.contains(&paths::file_name(first))) {
        let pairs = words.iter().zip(words.iter().skip(1));
        let start = pairs.take_while(|(_, word)| !NOT_LAUNCHING.contains(&word.as_str())).position(|(before, word)| {
            let name = paths::file_name(word).split('@').next().unwrap_or_default();
            let is_script = (name.ends_with(".py") || name.ends_with(".sh")) && !word.contains('=');
            let follows_launcher = LAUNCHERS.contains(&before.as_str()) || before == "run" || before == "--";
            let is_program = is_python(name) || name == "pytest" || SHELLS.contains(&name);
            (is_program || is_script && (follows_launcher || before.starts_with(char::is_numeric)))
                && !NAMING_OPTIONS.contains(&before.as_str())
        });
        words.drain(..start.map_or(0, |at| at + 1));
        words
            .iter_mut()
            .take(1)
            .filter(|first| first.starts_with("pytest@"))
            .for_each(|first| *first = "pytest".into());
    }
    words
}
