use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use programgen_model::Status;
use programgen_model::text::count;

use super::components::Components;
use super::{Exit, PlainFormat};
use crate::keep::publish;
use crate::pipeline::audit::{Audit, Auditor};
use crate::pipeline::batch::index::Index;
use crate::pipeline::host::Host;
use crate::pipeline::registry::lock::Lock;
use crate::show::to_stdout;
use crate::system::text::{BOLD, indented, one_line, status_style};

#[derive(clap::Args)]
pub struct Arguments {
    /// A task's evidence, a dataset's, or a bundle
    evidence: PathBuf,

    /// The task or the dataset; a bundle holds its own
    #[arg(long)]
    task: Option<PathBuf>,

    #[command(flatten)]
    trust: Trust,

    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
}

/// What an auditor requires and trusts.
#[derive(clap::Args)]
pub struct Trust {
    /// Require a signature by this public key
    #[arg(long, value_name = "PUBLIC")]
    key: Option<PathBuf>,

    /// Trust the components in this lock, and require its third-party checks
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,

    /// Also look for components, named HEX.wasm, in this folder
    #[arg(long, value_name = "DIR")]
    store: Vec<PathBuf>,

    #[command(flatten)]
    components: Components,
}

impl Trust {
    pub fn auditor(&self) -> Result<Auditor> {
        let (policy, registry) = self.components.load(None)?;
        let mut auditor = Auditor::new(Host::with(registry)?, policy);
        (auditor.lock, auditor.stores) = (self.lock.as_deref().map(Lock::read).transpose()?, self.store.clone());
        match &self.key {
            Some(key) => auditor.with_key(key),
            None => Ok(auditor),
        }
    }
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let auditor = self.trust.auditor()?;
        let bundle = self.evidence.join(publish::INDEX).is_file();
        let evidence = if bundle { self.evidence.join(publish::EVIDENCE) } else { self.evidence.clone() };
        let task = self.task.clone().or_else(|| bundle.then(|| self.evidence.join(publish::TASK)));
        let task = task.context("name the task that this evidence is of, with --task")?;
        let Some(index) = Index::read(&evidence)? else {
            return Ok(self.print(&auditor.audit(&evidence, &task)?)?.into());
        };

        let mut worst = Status::Passed;
        for audit in auditor.audit_dataset(&index, &evidence, &task) {
            worst = worst.max(self.print(&audit)?);
        }
        if let Some(note) = index.partial_note() {
            let _ = writeln!(io::stderr(), "note: {}; the audit doesn't cover them", one_line(&note));
        }
        Ok(worst.into())
    }

    fn print(&self, audit: &Audit) -> Result<Status> {
        to_stdout(|out| match self.format {
            PlainFormat::Json => writeln!(out, "{}", serde_json::to_string(audit)?),
            PlainFormat::Human => describe(out, audit),
        })?;
        Ok(audit.status)
    }
}

fn describe(out: &mut dyn Write, audit: &Audit) -> io::Result<()> {
    write!(out, "{BOLD}{}{BOLD:#}", one_line(audit.task.as_deref().unwrap_or("evidence")))?;
    if let Some(result) = &audit.result {
        let diagnostic = if result.diagnostic { ", diagnostic" } else { "" };
        write!(out, " ({}, level {}, recorded as {}{diagnostic})", result.task.kind, result.level, result.status)?;
    }
    writeln!(out)?;
    let differences: Vec<String> = audit.differences.iter().map(ToString::to_string).collect();
    let groups = [
        ("differs", &differences),
        ("unverified", &audit.unverified),
        ("recorded policy is looser than yours", &audit.looser),
        ("note", &audit.notes),
    ];
    for (label, lines) in groups {
        lines.iter().try_for_each(|line| writeln!(out, "  {label}: {}", indented(line, 4)))?;
    }
    if let Some(key) = audit.signed_by {
        writeln!(out, "  signed by the key {key}")?;
    }
    let outcome = match audit.status {
        Status::Failed => count(differences.len(), "difference"),
        Status::Unverified => "nothing differs, but not all could be checked".into(),
        Status::Passed => {
            let certificate = audit
                .certificate
                .map_or("there is no certificate".into(), |kind| format!("the {kind} certificate holds"));
            format!("all hashes agree, {} repeated, and {certificate}", count(audit.repeated.len(), "verdict"))
        }
    };
    let style = status_style(audit.status);
    writeln!(out, "{style}audit {}{style:#}: {outcome}", audit.status)
}
