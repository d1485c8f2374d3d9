use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use programgen_model::text::count;
use serde_json::json;

use super::{Exit, PlainFormat};
use crate::pipeline::duplicates::datasets::Member;
use crate::pipeline::duplicates::{Fingerprints, Group};
use crate::pipeline::host::Host;
use crate::show::to_stdout;
use crate::system::text::{BOLD, DIM, one_line};

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders of tasks, or tasks
    #[arg(value_name = "DATASET", required = true)]
    datasets: Vec<PathBuf>,

    /// List only the overlap with this held-out dataset; may be repeated
    #[arg(long, value_name = "DATASET")]
    against: Vec<PathBuf>,

    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let host = Host::new()?;
        let mut fingerprints = Fingerprints::default();
        let mut unread = fingerprints.add_own(&host, &self.datasets)?;
        let own = fingerprints.len();
        unread.extend(fingerprints.add_held_out(&host, &self.against)?);
        let mut groups = fingerprints.groups(&host)?;
        groups.retain(|group| self.against.is_empty() || (1..group.tasks.len()).contains(&held_out(group).len()));

        for (task, why) in &unread {
            tracing::warn!("{} was not compared: {}", one_line(task.label()), one_line(why));
        }
        let tally = self.tally(&groups, own, fingerprints.len() - own);
        if self.format == PlainFormat::Json {
            to_stdout(|out| groups.iter().try_for_each(|group| print_json(out, group)))?;
            host.progress.say(tally);
        } else {
            to_stdout(|out| {
                groups.iter().try_for_each(|group| print(out, group))?;
                writeln!(out, "{tally}")
            })?;
        }
        Ok(match (groups.is_empty(), unread.is_empty()) {
            (false, _) => Exit::Failed,
            (true, false) => Exit::Unverified,
            (true, true) => Exit::Passed,
        })
    }

    fn tally(&self, groups: &[Group<Member>], own: usize, others: usize) -> String {
        let grouped = groups.iter().flat_map(|group| &group.tasks).filter(|task| !task.is_held_out()).count();
        let tasks = count(own, "task");
        if !self.against.is_empty() {
            format!("{tasks} against {others} held out: {grouped} with a duplicate there")
        } else if groups.is_empty() {
            format!("{tasks}: no duplicates")
        } else {
            format!("{tasks}: {grouped} in {} of duplicates", count(groups.len(), "group"))
        }
    }
}

fn held_out(group: &Group<Member>) -> Vec<&String> {
    group.tasks.iter().filter(|task| task.is_held_out()).map(Member::label).collect()
}

fn print(out: &mut dyn Write, group: &Group<Member>) -> io::Result<()> {
    writeln!(out, "{BOLD}{}{BOLD:#}: {}", count(group.tasks.len(), "task"), one_line(&group.reason))?;
    for task in &group.tasks {
        let origin = if task.is_held_out() { "  (held out)" } else { "" };
        writeln!(out, "  {}{DIM}{origin}{DIM:#}", one_line(task.label()))?;
    }
    writeln!(out)
}

fn print_json(out: &mut dyn Write, group: &Group<Member>) -> io::Result<()> {
    let tasks: Vec<&String> = group.tasks.iter().map(Member::label).collect();
    let line =
        json!({"tasks": tasks, "against": held_out(group), "identical": group.identical, "reason": group.reason});
    writeln!(out, "{line}")
}
