//! The flags that hand values to a task.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};

use crate::pipeline::settings::Settings;

#[derive(clap::Args)]
pub struct Variables {
    /// A variable that a task may expand; its value is not recorded
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,

    /// An argument for image builds; its value is not recorded
    #[arg(long, value_name = "NAME[=VALUE]")]
    build_arg: Vec<String>,
}

impl Variables {
    /// Passes the values to the run. Only their names go into the recorded options.
    pub fn apply(&self, settings: &mut Settings) -> Result<()> {
        settings.env = read("--env", &self.env)?;
        settings.build_args = read("--build-arg", &self.build_arg)?;
        settings.options.env = settings.env.keys().cloned().collect();
        settings.options.build_args = settings.build_args.keys().cloned().collect();
        Ok(())
    }
}

/// Parses each `NAME=VALUE`. A bare `NAME` takes its value from this process's environment.
fn read(flag: &str, given: &[String]) -> Result<BTreeMap<String, String>> {
    let pair = |text: &String| match text.split_once('=') {
        Some(("", _)) => bail!("{flag} needs a name before `=`"),
        Some((name, value)) => Ok((name.to_owned(), value.to_owned())),
        None => {
            let value =
                std::env::var(text).ok().with_context(|| format!("{flag} {text}: that variable is not set here"));
            Ok((text.clone(), value?))
        }
    };
    given.iter().map(pair).collect()
}
