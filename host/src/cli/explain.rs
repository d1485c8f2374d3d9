use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use programgen_model::text::some_of;

use super::Exit;
use super::components::Components;
use crate::pipeline::registry::lock::Lock;
use crate::show::{manual, to_stdout};
use crate::system::text::indented;

#[derive(clap::Args)]
pub struct Arguments {
    /// A rule or a check [default: the pages of all rules]
    rule: Option<String>,

    #[command(flatten)]
    components: Components,

    /// Explain the components of this lock
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let (_, registry) = self.components.load(self.lock.as_deref().map(Lock::read).transpose()?.as_ref())?;
        let page = match &self.rule {
            None => manual::all_rules(&registry),
            Some(name) => manual::page(&registry, name),
        };
        if page.is_empty() {
            let name = self.rule.unwrap_or_default();
            let words: Vec<&str> = name.split(['_', '-', ' ']).filter(|word| word.len() > 2).collect();
            let rules = registry.components().iter().flat_map(|component| &component.declaration.rules);
            let alike: BTreeSet<&str> =
                rules.map(|rule| &*rule.id).filter(|id| words.iter().any(|word| id.contains(word))).collect();
            let hint = if alike.is_empty() {
                "`programgen explain` prints all".into()
            } else {
                format!("perhaps {}", some_of(alike, 6))
            };
            bail!("there is no rule or check `{name}`; {hint}");
        }
        to_stdout(|out| writeln!(out, "{}", indented(page.trim_end(), 0)))?;
        Ok(Exit::Passed)
    }
}
