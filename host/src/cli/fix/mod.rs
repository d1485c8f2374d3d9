mod print;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use programgen_downloads::Origins;
use programgen_evidence::files;
use programgen_model::Level;

use self::print::Tally;
use super::inputs::Inputs;
use super::{Exit, PlainFormat, one_of};
use crate::make::fix::Fixer;
use crate::make::fix::earlier::Earlier;
use crate::make::fix::rules::Fixable;
use crate::pipeline::host::Host;
use crate::pipeline::policy;
use crate::pipeline::settings::Settings;
use crate::pipeline::task::discover::{Found, discover};
use crate::pipeline::verify::Verifier;
use crate::show::to_stdout;

const VERIFYING: &str = "Verifying";

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 every task was examined and written; 2 wrong call; 3 a task was not.")]
pub struct Arguments {
    /// Tasks, or folders of tasks; they are never changed
    #[arg(value_name = "TASK", required = true)]
    tasks: Vec<PathBuf>,

    /// A new folder for every task, mended or not
    #[arg(long, value_name = "NEW_DIR")]
    out: PathBuf,

    /// Start from the verdicts in this evidence, and verify at its level
    #[arg(long, value_name = "EVIDENCE")]
    from: Option<PathBuf>,

    /// Apply only this rule's fix
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    rule: Vec<String>,

    /// Don't apply this rule's fix
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    except: Vec<String>,

    /// Write all edits to this file, for `git apply`
    #[arg(long, value_name = "NEW_FILE")]
    patch: Option<PathBuf>,

    /// List the new folders of the changed tasks in this file, one a line
    #[arg(long, value_name = "NEW_FILE")]
    changed: Option<PathBuf>,

    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,

    /// The most tasks at once [default: the CPUs]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,

    /// How deep to look for faults and to verify fixes [default: full, or quality without Docker]
    #[arg(long, value_parser = one_of(Level::ALL, Level::as_str), help_heading = VERIFYING)]
    level: Option<Level>,

    /// Leave out forgery, mutation, instruction-match and stability
    #[arg(long, conflicts_with = "hardening", help_heading = VERIFYING)]
    quick: bool,

    /// Also try the forgeries that attack the container or the test runner's process
    #[arg(long, help_heading = VERIFYING)]
    hardening: bool,

    #[command(flatten, next_help_heading = VERIFYING)]
    inputs: Inputs,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let earlier = self.from.as_deref().map(Earlier::open).transpose()?;
        let found = discover(&self.tasks)?;
        self.check_outputs(&found)?;
        let (mut settings, registry) = self.inputs.load(Level::Full)?;
        policy::check_task_names(&settings.policy, found.tasks())?;
        let host = Host::with(registry)?;
        self.choose_depth(&mut settings, earlier.as_ref(), &host);
        let fixable = Fixable::choose(&host.registry, settings.level, &self.rule, &self.except)?;
        host.registry.compile_third_party()?;
        host.cancel_on_signals()?;
        // A task gets the same downloads before and after its fix.
        settings.origins = Some(Origins::new(&settings.policy.downloads).map_err(anyhow::Error::msg)?);
        if found.tasks().len() > 1 {
            settings.threads = 1;
            host.progress.hide_steps();
            host.docker.stop_caching_images();
        }

        let mut tally = Tally::new(&settings);
        let mut patch = Vec::new();
        let mut changed = String::new();
        let jobs = self.jobs.map_or_else(crate::system::cores, usize::from);
        Fixer::new(Verifier::new(host, settings), fixable, earlier).run(
            &self.tasks,
            &found,
            &self.out,
            jobs,
            |outcome| {
                patch.extend(outcome.diff.bytes.iter().filter(|_| self.patch.is_some()));
                changed.extend(outcome.path.iter().filter(|_| outcome.changed).flat_map(|path| [path, "\n"]));
                tally.add(outcome);
                Ok(to_stdout(|out| match self.format {
                    PlainFormat::Json => writeln!(out, "{}", serde_json::to_string(outcome)?),
                    PlainFormat::Human => tally.print_task(out, outcome),
                })?)
            },
        )?;
        for (file, bytes) in [(&self.patch, patch.as_slice()), (&self.changed, changed.as_bytes())] {
            file.as_deref().map(|file| files::write(file, bytes, 0o666, false)).transpose()?;
        }
        if self.format == PlainFormat::Human {
            let task = if let Found::One(task) = &found { Some(task.name.as_str()) } else { None };
            to_stdout(|out| tally.print_summary(out, &self, task))?;
        }
        Ok(if tally.is_complete() { Exit::Passed } else { Exit::Unverified })
    }

    /// Refuses, before any work is done, an output that exists or that lies in an input.
    fn check_outputs(&self, found: &Found) -> Result<()> {
        let inputs = self.tasks.iter().chain(&self.from).chain(found.tasks().iter().map(|task| &task.root));
        let inputs: Vec<PathBuf> = inputs.filter_map(|input| input.canonicalize().ok()).collect();
        let out = files::resolve(&self.out)?;
        let mut seen = Vec::new();
        for output in [&self.out].into_iter().chain(&self.patch).chain(&self.changed) {
            files::refuse_existing(output)?;
            let real = files::resolve(output)?;
            let shown = output.display();
            ensure!(
                !inputs.iter().any(|input| real.starts_with(input)),
                "{shown} is inside an input, which is never changed; name a place outside"
            );
            ensure!(
                real == out || real.parent().is_some_and(|it| Path::is_dir(it) || out.starts_with(it)),
                "the folder of {shown} does not exist"
            );
            ensure!(!seen.contains(&real), "{shown} is named twice");
            seen.push(real);
        }
        Ok(())
    }

    fn choose_depth(&self, settings: &mut Settings, earlier: Option<&Earlier>, host: &Host) {
        let inherited = earlier.map(|earlier| &earlier.options).filter(|_| !self.quick && !self.hardening);
        settings.options.quick = inherited.map_or(self.quick, |options| options.quick);
        settings.options.hardening = inherited.map_or(self.hardening, |options| options.hardening);
        settings.options.target_package = earlier.and_then(|earlier| earlier.options.target_package.clone());
        settings.level = self.level.or(earlier.map(|earlier| earlier.level)).unwrap_or_else(|| {
            host.block_on(host.engine()).map(|_| Level::Full).unwrap_or_else(|failure| {
                host.progress.say(format!("using level quality, since Docker can't be used: {failure}"));
                Level::Quality
            })
        });
    }
}
