//! Commands of package managers.

use crate::{Command, Shell};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ecosystem {
    Python,
    Node,
    Rust,
    Go,
    Ruby,
    Conda,
    System,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Install {
    pub ecosystem: Ecosystem,
    /// What the command line itself asks a registry for.
    pub packages: Vec<String>,
    /// Whether the command contacts a registry when something isn't installed yet.
    pub online: bool,
    /// Whether an option or a file outside the command line fixes the versions.
    constrained: bool,
}

/// Options that take the next word as their value, so that word isn't a package.
const VALUED: &str = "-r --requirement --requirements -c --constraint --constraints -i --index-url --extra-index-url \
    --index --default-index -t --target --prefix --root --cache-dir --python -p --log --src --find-links -f --platform \
    --config-settings -C --trusted-host --timeout --retries --only-binary --no-binary --python-version --progress-bar \
    --upgrade-strategy --root-user-action --proxy --cert --report --abi --implementation -d --dest --wheel-dir \
    --index-strategy --link-mode --exclude-newer --project --directory --extra --group --with-requirements --override \
    --torch-backend --registry --cache --omit --include --loglevel --cwd --dir --filter --version --vers -v --features \
    -F --bin --path --git --rev --tag --branch -n --name --channel --file -o";

/// Node's managers and `gem` use some of those letters without a value.
fn takes_value(option: &str, ecosystem: Ecosystem) -> bool {
    let short = !option.starts_with("--");
    let ambiguous = match ecosystem {
        Ecosystem::Python | Ecosystem::Go => option == "-v",
        Ecosystem::Node | Ecosystem::Rust => short && option != "-F",
        _ => false,
    };
    option.starts_with('-') && !ambiguous && VALUED.split_ascii_whitespace().any(|valued| valued == option)
}

impl Install {
    /// `shell` is the script around the command, whose variables can turn the network off.
    pub fn of(command: &Command, shell: &Shell) -> Option<Self> {
        use Ecosystem::{Conda, Go, Node, Python, Ruby, Rust, System};
        let arguments = command.arguments();
        let family = |program: &'_ str| {
            program.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.').to_owned()
        };
        let (program, arguments) = match (family(command.program()), arguments.iter().position(|word| *word == "-m")) {
            (python, Some(at)) if python == "python" || python.starts_with('$') => {
                (family(arguments.get(at + 1)?), arguments.get(at + 2..)?)
            }
            (program, _) => (program, arguments.as_slice()),
        };
        let mut words = arguments;
        while let Some((option, rest)) =
            words.split_first().filter(|(word, _)| word.starts_with('-') && !program.ends_with('x'))
        {
            words = rest.get(usize::from(takes_value(option, Python) && *option != "-p")..)?;
        }
        let (ecosystem, packages, fetches) = match (program.as_str(), words) {
            ("pip", ["install" | "download", rest @ ..])
            | ("pipx", ["install", rest @ ..])
            | ("uv", ["pip" | "tool", "install", rest @ ..] | ["add", rest @ ..]) => {
                let (local, remote): (Vec<_>, Vec<_>) =
                    operands(rest, Python).into_iter().partition(|name| is_local(name));
                // A folder is built in a fresh environment, for which the build tools are downloaded.
                let builds =
                    local.iter().any(|name| !name.ends_with(".whl")) && !command.has(&["--no-build-isolation"]);
                (Python, remote, builds || command.has(&["-r", "--requirement", "--requirements"]))
            }
            ("uvx", rest) | ("uv", ["tool", "run", rest @ ..]) | ("pipx", ["run", rest @ ..]) => {
                (Python, tool_packages(rest, true), true)
            }
            ("uv", ["run", rest @ ..]) => (Python, tool_packages(rest, false), false),
            ("uv", ["sync", ..] | ["pip", "sync", ..] | ["python", "install", ..])
            | ("poetry" | "pipenv" | "pdm", ["install" | "sync", ..]) => (Python, Vec::new(), true),
            (
                "npm" | "pnpm" | "yarn" | "bun",
                ["install" | "i" | "add" | "ci", rest @ ..] | ["global", "add", rest @ ..],
            ) => {
                let names = operands(rest, Node);
                let from_manifest = names.is_empty();
                (Node, names.into_iter().filter(|name| !is_local(name)).collect(), from_manifest)
            }
            ("npx", rest) if command.has(&["-y", "--yes"]) => {
                (Node, operands(rest, Node).into_iter().take(1).collect(), true)
            }
            ("cargo", ["install", rest @ ..]) => (Rust, operands(rest, Rust), command.has(&["--git"])),
            ("cargo", ["fetch" | "update", ..])
            | ("rustup", ["update" | "install", ..] | [_, "add" | "install", ..]) => (Rust, Vec::new(), true),
            ("go", ["get" | "install", rest @ ..]) => {
                (Go, operands(rest, Go).into_iter().filter(|name| !is_local(name)).collect(), false)
            }
            ("go", ["mod", "download" | "tidy", ..]) => (Go, Vec::new(), true),
            ("gem", ["install", rest @ ..]) => {
                (Ruby, operands(rest, Ruby).into_iter().filter(|name| !is_local(name)).collect(), false)
            }
            ("bundle", ["install", ..]) => (Ruby, Vec::new(), true),
            ("conda" | "mamba" | "micromamba", ["install" | "create" | "update", rest @ ..]) => {
                (Conda, operands(rest, Conda), true)
            }
            ("apt" | "apt-get" | "apk" | "dnf" | "yum" | "microdnf" | "zypper", ["install" | "add", rest @ ..]) => {
                (System, operands(rest, System).into_iter().filter(|name| !is_local(name)).collect(), false)
            }
            ("apt" | "apt-get" | "apk" | "dnf" | "yum", ["update" | "upgrade", ..]) => (System, Vec::new(), true),
            _ => return None,
        };
        let is_on = |name: &&str| {
            shell.variables.get(*name).is_some_and(|value| !["", "0", "false", "no"].contains(&value.as_str()))
        };
        let offline = command.has(&["--no-index", "--offline", "--local", "--no-download", "--no-network"])
            || (ecosystem == Python && ["PIP_NO_INDEX", "UV_NO_INDEX", "UV_OFFLINE"].iter().any(is_on));
        let constrained = match ecosystem {
            Python => command.has(&["-c", "--constraint", "--constraints", "--exclude-newer"]) || packages == ["pip"],
            Rust | Ruby => {
                command.has(&["--version", "--vers", "--rev", "--path"]) || (ecosystem == Ruby && command.has(&["-v"]))
            }
            _ => false,
        };
        Some(Self { ecosystem, online: !offline && (fetches || !packages.is_empty()), packages, constrained })
    }

    /// The packages for which a later run could get another version.
    pub fn unpinned(&self) -> Vec<&str> {
        let names = self.packages.iter().map(String::as_str).filter(|_| self.online && !self.constrained);
        names.filter(|name| !name.is_empty() && !name.contains('$') && !is_pinned(name, self.ecosystem)).collect()
    }
}

fn operands(words: &[&str], ecosystem: Ecosystem) -> Vec<String> {
    let mut names = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some(("--with" | "--editable", name)) => names.push(name.to_owned()),
            _ if takes_value(word, ecosystem) => _ = words.next(),
            _ if word.starts_with('-') => {}
            _ => names.push((*word).to_owned()),
        }
    }
    names
}

/// What `uvx` or `uv run` installs. The first operand ends their options, and is a package only for `uvx`.
fn tool_packages(words: &[&str], mut tool_is_package: bool) -> Vec<String> {
    let mut names = Vec::new();
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        let (option, value) = word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
        if ["--with", "-w", "--from", "--spec"].contains(&option) {
            tool_is_package &= ["--with", "-w"].contains(&option);
            names.extend(value.or_else(|| words.next()).map(str::to_owned));
        } else if takes_value(word, Ecosystem::Python) {
            words.next();
        } else if !word.starts_with('-') {
            let is_named = |name: &String| {
                name.strip_prefix(word)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(['=', '@', '[', '<', '>', '~']))
            };
            if tool_is_package && !names.iter().any(is_named) {
                names.push(word.to_owned());
            }
            break;
        }
    }
    names.retain(|name| !is_local(name));
    names
}

fn is_local(name: &str) -> bool {
    let is_archive =
        [".whl", ".tar.gz", ".tgz", ".zip", ".deb", ".rpm", ".gem"].iter().any(|ending| name.ends_with(ending));
    name.starts_with(['.', '/', '~'])
        || name.starts_with("file:")
        || (!name.contains("://") && (is_archive || name.ends_with('/')))
}

fn is_pinned(name: &str, ecosystem: Ecosystem) -> bool {
    let is_hash = |text: &str| text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if name.contains("://") {
        return name.split(['@', '#', '=']).any(is_hash);
    }
    let after =
        |separator: char| name.get(1..).and_then(|rest| rest.rsplit_once(separator)).map(|(_, version)| version);
    let is_numbered =
        |version: &str| version.trim_start_matches(['v', '=']).starts_with(|first: char| first.is_ascii_digit());
    match ecosystem {
        Ecosystem::Python => {
            let requirement = name.split(';').next().unwrap_or_default();
            requirement.split(',').any(|clause| clause.contains("==") && !clause.contains('*'))
                || after('@').is_some_and(is_numbered)
        }
        Ecosystem::Node => after('@').is_some_and(|version| {
            is_numbered(version) && version.matches('.').count() >= 2 && !version.ends_with(['x', '*'])
        }),
        Ecosystem::Rust | Ecosystem::Go => after('@').is_some_and(|version| is_numbered(version) || is_hash(version)),
        Ecosystem::Ruby => after(':').is_some_and(is_numbered),
        Ecosystem::Conda => after('=').is_some_and(is_numbered) && !name.contains(['<', '>']),
        // A distribution drops old versions from its archive, so a pin there would break the build.
        Ecosystem::System => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unpinned(text: &str) -> String {
        let shell = Shell::parse(text, 1);
        let installs: Vec<_> = shell.commands.iter().filter_map(|command| Install::of(command, &shell)).collect();
        installs.iter().flat_map(Install::unpinned).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn only_what_could_change_is_unpinned() {
        let hash = "a".repeat(40);
        let cases = [
            ("pip3.12 -q install -v a 'b>=1' c==1 d==1.* -r r.txt -e . ./e x.whl $Y", "a b>=1 d==1.*"),
            ("/v/bin/python3 -I -m pip install --target /t 'a; os_name==\"posix\"'", "a; os_name==\"posix\""),
            (
                &format!("uv pip install git+https://h.org/a@{hash} -e git+https://h.org/b@main"),
                "git+https://h.org/b@main",
            ),
            ("pip install -c pins.txt a; pip install -U pip; pip install --no-index a", ""),
            ("uvx -p 3.13 --with pytest==8 -w a pytest -k b; uvx ruff@0.1; uvx c; uv run --with d python", "a c d"),
            ("npm i -g a @s/b @s/c@1.2.3 d@1 e@latest; npm ci; npx -y f g; npx jest", "a @s/b d@1 e@latest f"),
            (
                "cargo install a b@1.0.0; cargo install c --version 1; go install h.org/d@latest h.org/e@v1.2.0",
                "a h.org/d@latest",
            ),
            ("gem install a; gem install b -v 1; conda install -c forge c d=1; apt-get -y install e", "a c"),
        ];
        for (text, expected) in cases {
            assert_eq!(unpinned(text), expected, "{text}");
        }
    }
}
