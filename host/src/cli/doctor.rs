//! `programgen doctor`: what works on this machine, and what to do about the rest.

use std::path::{Path, PathBuf};

use anyhow::Result;
use programgen_docker::{Build, Engine, engine_address};
use programgen_tree::Tree;
use serde::Serialize;

use super::{Exit, PlainFormat};
use crate::output::text::one_line;
use crate::output::to_stdout;
use crate::{Host, folders, policy};

#[derive(clap::Args)]
pub struct Arguments {
    /// The policy to check [default: programgen/config.toml in your configuration folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Ok,
    /// Verification works, with a limit.
    Warning,
    /// Something can't be verified here.
    Problem,
}

#[derive(Serialize)]
struct Item {
    id: &'static str,
    state: State,
    detail: String,
    advice: Option<&'static str>,
}

impl Item {
    fn ok(id: &'static str, detail: impl ToString) -> Self {
        Self { id, state: State::Ok, detail: detail.to_string(), advice: None }
    }

    fn warning(id: &'static str, detail: impl ToString, advice: &'static str) -> Self {
        Self { state: State::Warning, advice: Some(advice), ..Self::ok(id, detail) }
    }

    fn problem(id: &'static str, detail: impl ToString, advice: &'static str) -> Self {
        Self { state: State::Problem, ..Self::warning(id, detail, advice) }
    }
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let host = Host::new()?;
        host.cancel_on_signals()?;
        let checks = host.registry.check_ids().len();
        let mut items = vec![Item::ok("programgen", format!("{}, with {checks} checks", crate::VERSION))];
        items.extend(host.block_on(docker(&host)));
        items.extend([cache(), policy(self.config.as_deref())]);
        let ready = items.iter().all(|item| item.state != State::Problem);
        to_stdout(|out| match self.format {
            PlainFormat::Json => writeln!(out, "{}", serde_json::json!({"ready": ready, "items": items})),
            PlainFormat::Human => items.iter().try_for_each(|item| {
                let state = match item.state {
                    State::Ok => "ok",
                    State::Warning => "warning",
                    State::Problem => "problem",
                };
                writeln!(out, "{state:8} {:11} {}", item.id, one_line(&item.detail))?;
                item.advice.map_or(Ok(()), |advice| writeln!(out, "{:20} {advice}", ""))
            }),
        })?;
        Ok(if ready { Exit::Passed } else { Exit::Unverified })
    }
}

async fn docker(host: &Host) -> Vec<Item> {
    let engine = match host.engine().await {
        Ok(engine) => engine,
        Err(failure) => {
            return vec![Item::problem("engine", failure, "Levels layout and quality work without it; full does not.")];
        }
    };
    let version = engine.version();
    let (major, minor) = version.api;
    let platform = format!("{}/{}", version.os, version.architecture);
    let about = format!("Docker {} (API {major}.{minor}, {platform}) at {}", version.engine, engine_address());
    vec![Item::ok("engine", about), buildkit(&engine).await]
}

/// Builds an image that needs no base, with syntax that only BuildKit has.
async fn buildkit(engine: &Engine) -> Item {
    let dockerfile = b"FROM scratch\nCOPY --chmod=644 Dockerfile /programgen-doctor\n".to_vec();
    match engine.build(&Build::new(Tree::from_files([("Dockerfile".to_owned(), 0o644, dockerfile)]))).await {
        Err(failure) => Item::problem("buildkit", failure, "Only tasks with a prebuilt `docker_image` can run."),
        Ok(_) if engine.version().has_modern_syntax() => Item::ok("buildkit", "builds images"),
        Ok(_) => Item::warning(
            "buildkit",
            "builds images, but has no here-documents or COPY --link",
            "Tasks that use them are unverified. Docker 23 has both.",
        ),
    }
}

fn cache() -> Item {
    const ADVICE: &str = "Checks are compiled again on every run. Set XDG_CACHE_HOME to a folder of your own.";
    let Some(folder) = folders::cache() else { return Item::warning("cache", "there is no home folder", ADVICE) };
    let nearest = folder.ancestors().find(|folder| folder.exists()).unwrap_or(&folder);
    match tempfile::tempfile_in(nearest) {
        Ok(_) => Item::ok("cache", folder.display()),
        Err(error) => Item::warning("cache", format!("{} can't be written: {error}", folder.display()), ADVICE),
    }
}

fn policy(named: Option<&Path>) -> Item {
    let source = policy::policy_file(named).map_or("the defaults".into(), |file| file.display().to_string());
    match policy::load_policy(named).map(|policy| crate::format::policy::lowered_gates(&serde_json::json!(policy))) {
        Err(error) => Item::problem("policy", format!("{error:#}"), "Nothing is verified until the file is fixed."),
        Ok(lowered) if lowered.is_empty() => Item::ok("policy", source),
        Ok(lowered) => {
            Item::warning("policy", format!("{source}: {}", lowered.join("; ")), "Runs under it are never certified.")
        }
    }
}
