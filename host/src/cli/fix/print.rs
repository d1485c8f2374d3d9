//! What `fix` prints for people.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};
use programgen_model::text::{count, some_of};
use programgen_model::{Level, Status};
use programgen_tree::{Digest, decode_name};

use super::Arguments;
use crate::make::fix::Outcome;
use crate::pipeline::settings::Settings;
use crate::system::text::{BOLD, DIM, one_line, shell_word};

const MAX_DIFF_LINES: usize = 80;
/// How many different reasons are listed for the findings that were left.
const MAX_REASONS: usize = 20;

#[derive(Default)]
pub struct Tally {
    /// The flags with which `verify` goes as deep as this run.
    depth: String,
    ran_containers: bool,
    tasks: usize,
    changed: usize,
    reused: usize,
    /// The edits that have been shown.
    shown: BTreeSet<Digest>,
    /// The number of tasks that each rule was mended in.
    mended: BTreeMap<String, usize>,
    /// The tasks in which a finding was left, by rule and reason.
    skipped: BTreeMap<(String, String), Vec<String>>,
    still_failing: BTreeMap<String, usize>,
    unverified: BTreeMap<String, usize>,
    unexamined: usize,
}

impl Tally {
    pub fn new(settings: &Settings) -> Self {
        let mut depth = format!("--level {}", settings.level);
        depth.extend(settings.options.quick.then_some(" --quick"));
        depth.extend(settings.options.hardening.then_some(" --hardening"));
        Self { depth, ran_containers: settings.level == Level::Full, ..Self::default() }
    }

    pub fn add(&mut self, outcome: &Outcome) {
        self.tasks += 1;
        self.changed += usize::from(outcome.changed);
        self.reused += usize::from(outcome.reused);
        self.unexamined += usize::from(outcome.error.is_some());
        let add_each = |counts: &mut BTreeMap<String, usize>, names: BTreeSet<&String>| {
            names.into_iter().for_each(|name| *counts.entry(name.clone()).or_default() += 1);
        };
        add_each(&mut self.mended, outcome.fixes.iter().map(|fix| &fix.rule).collect());
        add_each(&mut self.still_failing, outcome.errors.iter().collect());
        add_each(&mut self.unverified, outcome.unverified.iter().collect());
        for skipped in &outcome.skipped {
            self.skipped.entry((skipped.rule.clone(), skipped.reason.clone())).or_default().push(outcome.task.clone());
        }
    }

    pub fn is_complete(&self) -> bool {
        self.unexamined == 0
    }

    /// Prints a task's edits, unless an earlier task got the same.
    pub fn print_task(&mut self, out: &mut dyn Write, outcome: &Outcome) -> io::Result<()> {
        let name = one_line(&outcome.task);
        if let Some(error) = &outcome.error {
            let fate = if outcome.path.is_some() { "copied, but not examined" } else { "left out" };
            return writeln!(out, "{BOLD}{name}{BOLD:#}: {fate}: {}\n", one_line(error));
        } else if !outcome.changed || !self.shown.insert(Digest::of(&outcome.diff.essence)) {
            return Ok(());
        }
        writeln!(out, "{BOLD}{name}{BOLD:#}: mended, and now {}", outcome.status.unwrap_or(Status::Unverified))?;
        for fix in &outcome.fixes {
            writeln!(out, "  {}: {}", fix.rule, one_line(&fix.summary))?;
        }
        let diff = String::from_utf8_lossy(&outcome.diff.bytes);
        let lines: Vec<&str> = diff.split_terminator('\n').filter(|line| !line.starts_with("diff --git ")).collect();
        for line in lines.iter().take(MAX_DIFF_LINES) {
            let style = style_of(line);
            writeln!(out, "{style}{}{style:#}", one_line(line))?;
        }
        if let Some(rest) = lines.get(MAX_DIFF_LINES..).filter(|rest| !rest.is_empty()) {
            writeln!(out, "{DIM}... and {}; --patch writes them all{DIM:#}", count(rest.len(), "more line"))?;
        }
        writeln!(out)
    }

    /// `task` is the task's name, if one task was given.
    pub fn print_summary(&self, out: &mut dyn Write, arguments: &Arguments, task: Option<&str>) -> io::Result<()> {
        let place = one_line(&arguments.out.display().to_string());
        writeln!(
            out,
            "{BOLD}Mended {} of {}{BOLD:#}, and wrote the result to {place}.",
            self.changed,
            count(self.tasks, "task")
        )?;
        for (rule, tasks) in &self.mended {
            writeln!(out, "  {tasks:>6}  {rule}")?;
        }
        if self.changed > self.shown.len() {
            writeln!(
                out,
                "{} got the same edits as one that is shown above.",
                count(self.changed - self.shown.len(), "task")
            )?;
        }
        self.print_remains(out)?;
        if arguments.from.is_some() && self.reused + self.unexamined < self.tasks {
            let tasks = count(self.tasks - self.reused - self.unexamined, "task");
            writeln!(
                out,
                "The evidence was of no use for {tasks}: it has other files, checks, flags or policy, or no verdict."
            )?;
        }
        if !self.ran_containers {
            writeln!(
                out,
                "No container ran. Level full finds more to mend, and shows that each solution still passes."
            )?;
        }
        if self.changed > 0 { self.print_next(out, arguments, task) } else { Ok(()) }
    }

    fn print_remains(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut skipped: Vec<_> = self.skipped.iter().collect();
        skipped.sort_by_key(|(_, tasks)| std::cmp::Reverse(tasks.len()));
        if !skipped.is_empty() {
            writeln!(out, "Not mended:")?;
        }
        for ((rule, reason), tasks) in skipped.iter().take(MAX_REASONS) {
            writeln!(
                out,
                "  {:>6}  {}",
                tasks.len(),
                one_line(&format!("{rule}: {reason} ({})", some_of(tasks.iter(), 3)))
            )?;
        }
        if skipped.len() > MAX_REASONS {
            writeln!(
                out,
                "  ... and {}; --format json lists them all",
                count(skipped.len() - MAX_REASONS, "more reason")
            )?;
        }
        for (title, counts) in [
            ("Errors that mended tasks still have", &self.still_failing),
            ("Checks that gave no verdict", &self.unverified),
        ] {
            if !counts.is_empty() {
                let listed = some_of(counts.iter().map(|(name, tasks)| format!("{name} ({tasks})")), MAX_REASONS);
                writeln!(out, "{title}: {}.", one_line(&listed))?;
            }
        }
        Ok(())
    }

    fn print_next(&self, out: &mut dyn Write, arguments: &Arguments, task: Option<&str>) -> io::Result<()> {
        let word = |path: &Path| shell_word(path.components().as_path());
        let mended = word(&task.map_or(arguments.out.clone(), |name| arguments.out.join(decode_name(name))));
        let mut new = arguments.out.components().as_path().as_os_str().to_owned();
        new.push("-evidence");
        let new = word(Path::new(&new));
        let verify = format!("programgen verify {mended} {} --evidence {new}", self.depth);
        match arguments.from.as_deref().map(word) {
            Some(old) => writeln!(
                out,
                "\nNext, verify the changed tasks and compare:\n  cp -a {old} {new}\n  {verify} --resume\n  programgen diff {old} {new}"
            ),
            None => writeln!(out, "\nNext, make evidence:\n  {verify}"),
        }
    }
}

fn style_of(line: &str) -> Style {
    match line.as_bytes() {
        [b'-', b'-', b'-', b' ', ..] | [b'+', b'+', b'+', b' ', ..] => BOLD,
        [b'-', ..] => AnsiColor::Red.on_default(),
        [b'+', ..] => AnsiColor::Green.on_default(),
        [b'@', ..] => DIM,
        _ => Style::new(),
    }
}
