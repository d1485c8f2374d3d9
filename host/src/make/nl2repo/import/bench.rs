//! A task's folder from NL2RepoBench: its count, its test files, and what its commands do.

use std::path::Path;

use anyhow::{Context, Result};
use programgen_model::task::{NL2REPOBENCH_COMMANDS, NL2REPOBENCH_COUNT};
use programgen_tree::paths;

use super::repository::Files;
use super::request::read_text;
use crate::system::text::one_line;

const TEST_FILES: &str = "test_files.json";

/// pytest's options that take the next word as their value.
const OPTIONS_WITH_VALUE: &[&str] = &["--deselect", "--ignore", "-W", "-k", "-m", "-n", "-o", "-p"];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Bench {
    pub count: Option<u32>,
    test_files: Vec<String>,
    /// The paths that pytest is given. `None` if there is no such command, and empty if pytest searches by itself.
    pub collected: Option<Vec<String>>,
    pub runner_arguments: Vec<String>,
    /// What pip installs besides the package: names, `-r FILE` and `.[EXTRA]`.
    pub dependencies: Vec<String>,
    /// The other commands, which run before the build.
    pub preparation: Vec<String>,
    /// The variables that the commands set, as `NAME=VALUE`.
    pub variables: Vec<String>,
}

impl Bench {
    /// A file that is absent says nothing.
    pub fn read(folder: &Path) -> Result<Self> {
        let mut bench = Self {
            count: parsed::<std::num::NonZeroU32>(folder, NL2REPOBENCH_COUNT, "a number above 0")?.map(u32::from),
            test_files: parsed(folder, TEST_FILES, "a list of paths")?.unwrap_or_default(),
            ..Self::default()
        };
        let commands: Vec<String> = parsed(folder, NL2REPOBENCH_COMMANDS, "a list of commands")?.unwrap_or_default();
        for command in commands.iter().flat_map(|line| line.split(" && ")).flat_map(|part| part.split(" & ")) {
            bench.add_command(command.trim())?;
        }
        Ok(bench)
    }

    fn add_command(&mut self, command: &str) -> Result<()> {
        let words = shlex::split(command).with_context(|| {
            format!("{NL2REPOBENCH_COMMANDS} has a command with an open quote: {}", one_line(command))
        })?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let is_assignment = |word: &&&str| word.split_once('=').is_some_and(|(name, _)| is_variable(name));
        let start = usize::from(matches!(words.first(), Some(&("export" | "set"))));
        let assignments: Vec<_> =
            words[start..].iter().take_while(is_assignment).map(|word| (*word).to_owned()).collect();
        let rest = &words[start + assignments.len()..];
        self.variables.extend(assignments);
        if let Some(at) = rest.windows(2).position(|pair| pair[0].starts_with("pip") && pair[1] == "install") {
            self.add_installs(&rest[at + 2..]);
        } else if let Some(at) = rest.iter().position(|word| *word == "pytest") {
            if !matches!(rest[..at], [] | [_, "-m"]) {
                tracing::warn!("the grader runs pytest without `{}`", one_line(&rest[..at].join(" ")));
            }
            self.add_pytest(&rest[at + 1..]);
        } else if !rest.is_empty() {
            self.preparation.push(command.to_owned());
        }
        Ok(())
    }

    fn add_installs(&mut self, words: &[&str]) {
        let mut words = words.iter();
        while let Some(word) = words.next() {
            match *word {
                "-r" => self.dependencies.extend(words.next().map(|file| format!("-r {file}"))),
                "." => {}
                option if option.starts_with('-') => {}
                package => self.dependencies.push(package.to_owned()),
            }
        }
    }

    fn add_pytest(&mut self, words: &[&str]) {
        let collected = self.collected.get_or_insert_default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            match *word {
                // The grader decides how the run is shown, and that it is one process.
                "--continue-on-collection-errors" | "-q" | "-s" | "-v" | "-vv" => {}
                "-n" => drop(words.next()),
                option if option.starts_with('-') => {
                    let value = OPTIONS_WITH_VALUE.contains(&option).then(|| words.next()).flatten();
                    self.runner_arguments.extend([word].into_iter().chain(value).map(|word| (*word).to_owned()));
                }
                path => collected.extend(paths::normalize(path.trim_start_matches("/workspace/"))),
            }
        }
    }

    /// The source's paths that the test files and the commands name. The benchmark moved some tests, so a path that
    /// is not there is looked for in the source's folders.
    pub fn test_paths(&self, files: &Files) -> Vec<String> {
        let is_only_tests =
            |path: &&String| files.contains_key(*path) || ["test", "tests"].contains(&paths::file_name(path));
        let named = self.test_files.iter().chain(self.collected.iter().flatten().filter(is_only_tests));
        let locate = |wanted: &String| {
            let wanted = paths::normalize(wanted)?;
            let ends = |path: &String| {
                let end = format!("/{path}/").find(&format!("/{wanted}/"))? + wanted.len();
                path.get(..end).map(str::to_owned)
            };
            let found = files.keys().filter_map(ends).min_by_key(String::len);
            if found.is_none() {
                tracing::warn!("the source has no {}, which NL2RepoBench's folder names", one_line(&wanted));
            }
            found
        };
        named.collect::<std::collections::BTreeSet<_>>().into_iter().filter_map(locate).collect()
    }
}

fn is_variable(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

fn parsed<T: serde::de::DeserializeOwned>(folder: &Path, name: &str, what: &str) -> Result<Option<T>> {
    let file = folder.join(name);
    let read = || anyhow::Ok(serde_json::from_str(&read_text(&file)?)?);
    file.exists().then(read).transpose().with_context(|| format!("{} must hold {what}", file.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_sorted_by_what_they_do() {
        let mut bench = Bench::default();
        for command in [
            "echo \"v = '1'\" > a/v.py",
            "set REGION=north",
            "V=1 pip install  -e .[dev] 'b>=2' -r more.txt",
            "python -m pytest --continue-on-collection-errors -n 0 -k 'not slow' /workspace/tests/ -v",
        ] {
            bench.add_command(command).unwrap();
        }
        assert_eq!(bench.preparation, ["echo \"v = '1'\" > a/v.py"]);
        assert_eq!(bench.variables, ["REGION=north", "V=1"]);
        assert_eq!(bench.dependencies, [".[dev]", "b>=2", "-r more.txt"]);
        assert_eq!(
            (bench.runner_arguments.join("|"), bench.collected),
            ("-k|not slow".into(), Some(vec!["tests".into()]))
        );
    }
}
