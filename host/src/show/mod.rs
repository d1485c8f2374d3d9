//! Shows results: on stdout in each format, and as one HTML page.

mod cause;
pub mod diff;
pub mod find;
pub mod human;
mod junit;
pub mod manual;
mod markdown;
mod outlook;
pub mod report;
mod results;
mod sarif;
pub mod summary;

use std::io::{self, Write};

use programgen_model::RuleDeclaration;
pub use results::Results;

use crate::pipeline::registry::Registry;
use crate::pipeline::verify::Verified;
use crate::system::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Human,
    /// One result a line
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// JUnit XML: a suite for each task, a case for each check
    Junit,
    /// A short summary for a pull request's comment or a job's page
    Markdown,
}

/// Takes results one at a time, so that a batch of any size is printed in bounded memory.
pub trait Printer {
    fn print(&mut self, out: &mut dyn Write, verified: &Verified) -> io::Result<()>;

    /// Takes a sentence about the whole run, if the format has a place for one.
    fn note(&mut self, _note: &str) {}

    /// Called once, after the last result or with none.
    fn finish(&mut self, _out: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }

    /// Describes what was left out for lack of room. Call it after `finish`.
    fn omission(&self) -> Option<String> {
        None
    }
}

impl Format {
    pub fn printer(self) -> Box<dyn Printer> {
        match self {
            Self::Human => Box::new(Human),
            Self::Json => Box::new(JsonLines),
            Self::Sarif => Box::<sarif::Sarif>::default(),
            Self::Junit => Box::<junit::Junit>::default(),
            Self::Markdown => Box::<markdown::Markdown>::default(),
        }
    }
}

struct Human;

impl Printer for Human {
    fn print(&mut self, out: &mut dyn Write, verified: &Verified) -> io::Result<()> {
        human::task(out, verified)
    }
}

struct JsonLines;

impl Printer for JsonLines {
    fn print(&mut self, out: &mut dyn Write, verified: &Verified) -> io::Result<()> {
        writeln!(out, "{}", serde_json::to_string(&verified.result)?)
    }
}

/// Writes text to stdout, in colour only where that is wanted. A closed pipe is not an error.
///
/// Every command's JSON passes through here, so this also escapes the deceptive characters that serde leaves raw.
pub fn to_stdout(print: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut buffer = anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stdout()));
    let mut printed = Vec::new();
    print(&mut printed)?;
    buffer.write_all(text::with_json_escapes(&String::from_utf8_lossy(&printed)).as_bytes())?;
    let mut stdout = io::stdout().lock();
    match stdout.write_all(&buffer.into_inner()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

/// The declaration of a rule that a check reports.
pub fn declared_rule<'a>(registry: &'a Registry, check: &str, rule: &str) -> Option<&'a RuleDeclaration> {
    let mut rules = registry.components().iter().flat_map(|component| &component.declaration.rules);
    rules.find(|declared| declared.id == rule && declared.checks.iter().any(|id| id == check))
}
