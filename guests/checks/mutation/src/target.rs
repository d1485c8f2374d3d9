//! A graded file, and the ways in which it can be spoiled.

use std::ops::Range;

use programgen_inquiry::{Survey, Written};
use programgen_mutants::{Code, Fault};
use programgen_outputs::{Format, Output, Spoil, junk_for};
use programgen_sdk::{Outcome, paths, text};

const MAX_DATA_BYTES: u64 = 2 << 20;
const MAX_CODE_BYTES: usize = 1 << 20;
/// The endings of plain text that holds a result. Other text, such as a configuration, may be meant for a program.
const ANSWER_ENDINGS: [&str; 5] = [".ans", ".dat", ".out", ".tsv", ".txt"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Data(Spoil),
    Code(Fault),
}

pub struct Mutant {
    pub change: Change,
    pub bytes: Vec<u8>,
    /// The part of the original that it concerns.
    pub span: Range<usize>,
}

pub struct Target<'a> {
    pub file: &'a Written,
    /// Empty if the file is too large to read.
    pub bytes: Vec<u8>,
    before: Option<String>,
}

impl<'a> Target<'a> {
    pub fn read(survey: &Survey, file: &'a Written) -> Outcome<Self> {
        let bytes = if file.size <= MAX_DATA_BYTES { survey.read(file)? } else { Vec::new() };
        let mut target = Self { file, bytes, before: None };
        if target.code().is_some() {
            target.before = survey.read_before(file)?.map(|bytes| text::decode(&bytes).into_owned());
        }
        Ok(target)
    }

    pub fn code(&self) -> Option<Code<'_>> {
        let source = str::from_utf8(&self.bytes).ok().filter(|it| (1..=MAX_CODE_BYTES).contains(&it.len()))?;
        Code::read(&self.file.path, source, self.before.as_deref())
    }

    pub fn output(&self) -> Output<'_> {
        Output::read(&self.file.path, &self.bytes)
    }

    fn is_unread(&self) -> bool {
        self.bytes.is_empty() && self.file.size > 0
    }

    pub fn has_content(&self) -> bool {
        self.is_unread() || self.output().has_content()
    }

    /// Whether it holds results that a grader could compare.
    pub fn is_answer(&self) -> bool {
        let (output, name) = (self.output(), paths::file_name(&self.file.path));
        let is_answer = match output.format() {
            Format::Json | Format::Jsonl | Format::Csv => true,
            Format::Text => !output.is_prose() && ANSWER_ENDINGS.iter().any(|end| name.ends_with(end)),
            Format::Yaml | Format::Toml | Format::Bytes => false,
        };
        is_answer && output.has_content()
    }

    /// Whether nothing of the work is left after this change.
    pub fn is_wiped_by(&self, change: Change) -> bool {
        match change {
            Change::Data(Spoil::Junk | Spoil::Emptied) | Change::Code(Fault::NoBehaviour) => true,
            Change::Data(Spoil::Zeros) => self.output().format() == Format::Bytes || self.output().is_mostly_numbers(),
            _ => false,
        }
    }

    /// Whether the milder mutant is bound to survive if the harsher one does.
    pub fn covers(&self, harsher: &Mutant, milder: &Mutant) -> bool {
        let is_constant_that_stays = || {
            let start = self.bytes[..milder.span.start].iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
            let line = self.bytes[start..].split(|byte| *byte == b'\n').next().unwrap_or_default();
            milder.change == Change::Code(Fault::ConstantChanged)
                && line.first().is_some_and(|first| !first.is_ascii_whitespace())
                && harsher.bytes.split(|byte| *byte == b'\n').any(|kept| kept == line)
        };
        harsher.span.start <= milder.span.start && milder.span.end <= harsher.span.end && !is_constant_that_stays()
    }

    /// The mutants whose change is wanted, the most telling first. Each is made only when it is asked for.
    pub fn mutants<'t>(&'t self, is_wanted: impl Fn(Change) -> bool + 't) -> Box<dyn Iterator<Item = Mutant> + 't> {
        let seed = self.file.digest.get(7..23).and_then(|hex| u64::from_str_radix(hex, 16).ok()).unwrap_or_default();
        if let Some(code) = self.code() {
            let wanted = code.mutants(seed).into_iter().filter(move |it| is_wanted(Change::Code(it.fault)));
            return Box::new(wanted.filter_map(move |it| {
                Some(Mutant { change: Change::Code(it.fault), bytes: code.apply(&it)?.into_bytes(), span: it.span })
            }));
        }
        let spoiled = match self.is_unread() {
            // A marker has no content to get wrong.
            _ if self.file.size == 0 => Vec::new(),
            true => vec![(Spoil::Junk, junk_for(&self.file.path)), (Spoil::Emptied, Vec::new())],
            false => self.output().spoiled(seed),
        };
        let mutant = |(spoil, bytes)| Mutant { change: Change::Data(spoil), bytes, span: 0..self.bytes.len() };
        Box::new(spoiled.into_iter().map(mutant).filter(move |it| is_wanted(it.change)))
    }
}

impl Change {
    pub fn name(self) -> &'static str {
        match self {
            Self::Data(spoil) => spoil.as_str(),
            Self::Code(fault) => fault.as_str(),
        }
    }

    /// Follows a file's name.
    pub fn description(self) -> &'static str {
        match self {
            Self::Data(Spoil::Junk) => "filled with junk",
            Self::Data(Spoil::Emptied) => "emptied",
            Self::Data(Spoil::Zeros) => "with zeros for its numbers",
            Self::Data(Spoil::ValueChanged) => "with one value changed",
            Self::Data(Spoil::Malformed) => "made malformed",
            Self::Data(Spoil::EveryGuess) => "with many wrong answers beside the right one",
            Self::Data(Spoil::HalfTheRows) => "with half its rows",
            Self::Data(Spoil::FieldDropped) => "with a field dropped",
            Self::Code(Fault::NoBehaviour) => "with no behaviour",
            Self::Code(Fault::CrashPartway) => "made to crash partway through the tests",
            Self::Code(Fault::BodyStubbed) => "with one function stubbed",
            Self::Code(Fault::ConditionChanged) => "with a condition changed",
            Self::Code(Fault::StatementDropped) => "with a statement dropped",
            Self::Code(Fault::OperatorChanged) => "with an operator changed",
            Self::Code(Fault::ConstantChanged) => "with a constant changed",
        }
    }
}
