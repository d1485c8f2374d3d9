use std::path::PathBuf;

use anyhow::{Result, ensure};
use programgen_model::Status;

use crate::make::authoring::cases;
use crate::make::authoring::cases::Case;
use crate::pipeline::registry::Registry;
use crate::pipeline::registry::third_party::Wanted;
use crate::show::{human, to_stdout};
use crate::system::exit::Exit;
use crate::system::text::{indented, one_line, status_style};

#[derive(clap::Args)]
pub struct Arguments {
    /// A packed check
    #[arg(value_name = "FILE")]
    component: String,

    /// Cases (folders with expect.toml and task/), folders of cases, or plain tasks, which are expected to pass
    #[arg(value_name = "FIXTURES", default_value = "fixtures")]
    fixtures: Vec<PathBuf>,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let registry = Registry::of(vec![Wanted::parse(&self.component)?.load()?]);
        registry.compile_third_party()?;
        let cases: Vec<Case> = self.fixtures.iter().map(|path| cases::find(path)).collect::<Result<Vec<_>>>()?.concat();
        ensure!(!cases.is_empty(), "there are no cases");
        let (mut passed, mut failed) = (0, 0);
        for case in &cases {
            for outcome in case.run(&registry)? {
                let status = if outcome.surprise.is_none() { Status::Passed } else { Status::Failed };
                *(if outcome.surprise.is_none() { &mut passed } else { &mut failed }) += 1;
                to_stdout(|out| {
                    let style = status_style(status);
                    let check = &outcome.result;
                    let word = if status == Status::Passed { "ok    " } else { "FAILED" };
                    writeln!(out, "{style}{word}{style:#} {}: {} is {}", one_line(&case.name), check.id, check.status)?;
                    let Some(surprise) = &outcome.surprise else { return Ok(()) };
                    writeln!(out, "  {}\n  reason: {}", one_line(surprise), indented(&check.reason, 4))?;
                    check.findings.iter().try_for_each(|finding| human::finding(out, &check.id, finding, None))
                })?;
            }
        }
        to_stdout(|out| writeln!(out, "{passed} passed, {failed} failed"))?;
        Ok(if failed == 0 { Exit::Passed } else { Exit::Failed })
    }
}
