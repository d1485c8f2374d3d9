//! Prints the results of a command, in any format, and keeps their summary.

use std::io;

use programgen_model::Status;

use super::{Format, Printer, human, to_stdout};
use crate::pipeline::verify::Verified;
use crate::show::summary::Summary;
use crate::system::text::one_line;

pub struct Results {
    format: Format,
    printer: Box<dyn Printer>,
    /// Absent for a single task.
    summary: Option<Summary>,
    notes: Vec<String>,
}

impl Results {
    /// Prints one task's result in full.
    pub fn one(format: Format, verified: &Verified) -> io::Result<Status> {
        let mut results = Self { format, printer: format.printer(), summary: None, notes: Vec::new() };
        results.add(verified)?;
        results.finish(verified.evidence.as_deref()).map(|_| verified.result.status)
    }

    pub fn many(format: Format) -> Self {
        Self { format, printer: format.printer(), summary: Some(Summary::default()), notes: Vec::new() }
    }

    /// Adds a sentence about the whole run.
    pub fn note(&mut self, note: String) {
        self.printer.note(&note);
        self.notes.push(note);
    }

    pub fn add(&mut self, verified: &Verified) -> io::Result<()> {
        self.summary.iter_mut().for_each(|summary| summary.add(&verified.result));
        match self.format {
            Format::Human if self.summary.is_some() => to_stdout(|out| human::line(out, &verified.result)),
            _ => to_stdout(|out| self.printer.print(out, verified)),
        }
    }

    /// Ends with the summary and the place of the evidence. Both go to stderr unless the format is for people.
    pub fn finish(mut self, evidence: Option<&std::path::Path>) -> io::Result<Status> {
        to_stdout(|out| self.printer.finish(out))?;
        let closing = |out: &mut dyn io::Write| {
            self.summary.iter().try_for_each(|summary| summary.print(out))?;
            for note in self.notes.iter().chain(&self.printer.omission()) {
                writeln!(out, "note: {}", one_line(note))?;
            }
            evidence
                .iter()
                .try_for_each(|folder| writeln!(out, "evidence: {}", one_line(&folder.display().to_string())))
        };
        match self.format {
            Format::Human => to_stdout(closing)?,
            _ => drop(closing(&mut anstream::stderr())),
        }
        Ok(self.summary.map_or(Status::Unverified, |summary| summary.status()))
    }
}
