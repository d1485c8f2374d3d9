//! One step's instruction and grader: what the reviewer is shown, and what its answer must satisfy.

use programgen_harbor::Plan;
use programgen_sdk::{Entry, Outcome, Stop, Tree, text};
use programgen_shell::Grader;
use serde::{Deserialize, Serialize};

use crate::answer::{self, FOREIGN_CITATION, INEXACT_CITATION, MALFORMED_ANSWER, Problems, shown};
use crate::docs::Document;
use crate::question::{self, Question};

/// What the name of each question starts with.
pub const PREFIX: &str = "instruction-";
const INSTRUCTIONS: &str = include_str!("instructions.txt");
const MIN_QUOTE_CHARS: usize = 10;
/// A larger file is sent only if the grader is known to run it.
const MAX_OPTIONAL_BYTES: u64 = 64 << 10;
const MAX_OPTIONAL_FILES: usize = 200;
const MAX_OMITTED_NAMES: usize = 50;

#[derive(Serialize, Deserialize)]
pub struct Pairing {
    pub instruction: Document,
    given: Vec<Document>,
    grader: Vec<Document>,
    omitted: Vec<String>,
    /// How many files were left out, of which `omitted` names the first.
    pub omitted_count: usize,
}

#[derive(Deserialize)]
pub struct Answer {
    pub requirements: Vec<Requirement>,
    pub demands: Vec<Demand>,
}

#[derive(Deserialize)]
pub struct Requirement {
    pub requirement: String,
    pub quote: String,
    // With `deserialize_with`, a field that is left out is an error and not a null.
    #[serde(deserialize_with = "Option::deserialize")]
    pub checked_by: Option<Citation>,
}

#[derive(Deserialize)]
pub struct Demand {
    pub demand: String,
    pub path: String,
    pub quote: String,
    #[serde(deserialize_with = "Option::deserialize")]
    pub stated_in: Option<Citation>,
}

#[derive(Deserialize)]
pub struct Citation {
    path: String,
    quote: String,
}

impl Pairing {
    /// The instructions and the code that runs must fit whole. Other files fill the room that is left, smallest first.
    pub fn of(task: &Tree, plan: &Plan, step: usize, max_bytes: usize) -> Outcome<Self> {
        let told = plan.steps.iter().take(step + 1).map(|step| document(task, &step.instruction));
        let mut given = told.collect::<Outcome<Vec<_>>>()?;
        let instruction = given.pop().filter(|it| !it.text.trim().is_empty());
        let instruction = instruction.ok_or_else(|| Stop::unverified("there is no instruction to review"))?;
        let grader = plan.steps.get(step).map(|step| Grader::of(task, step)).transpose()?.flatten();
        let grader = grader.ok_or_else(|| Stop::unverified("the task has no test.sh to review"))?;
        let running = programgen_lint::grader_files(task, &grader)?;
        let code = running.iter().map(|path| document(task, path)).collect::<Outcome<_>>()?;
        let mut pairing = Self { instruction, given, grader: code, omitted: Vec::new(), omitted_count: 0 };

        // The count of omitted files may still grow by some digits.
        let needed = question::size(&pairing) + 20;
        let mut room = question::room(max_bytes, INSTRUCTIONS).checked_sub(needed).ok_or_else(|| {
            Stop::unverified("the instruction and the grader don't fit the reviewer's prompt; raise `max_prompt_bytes` under [review]")
        })?;
        let mut fits = |size: usize| room.checked_sub(size).map(|left| room = left).is_some();
        for (folders, is_grader) in
            [(grader.folders.as_slice(), true), (&[plan.environment.folder.as_str()][..], false)]
        {
            let mut files = folders.iter().map(|folder| task.walk(folder)).collect::<Result<Vec<_>, _>>()?.concat();
            files.retain(|file| file.is_file() && !running.contains(&file.path));
            files.sort_by_key(|file| file.size);
            for (number, Entry { path, size, .. }) in files.into_iter().enumerate() {
                let is_small = size <= MAX_OPTIONAL_BYTES && number < MAX_OPTIONAL_FILES;
                let read = is_small.then(|| document(task, &path)).transpose()?;
                match read.filter(|it| !it.text.contains('\0') && fits(question::size(it))) {
                    Some(document) if is_grader => pairing.grader.push(document),
                    Some(document) => pairing.given.push(document),
                    None => {
                        pairing.omitted_count += 1;
                        if pairing.omitted.len() < MAX_OMITTED_NAMES && fits(question::size(&path)) {
                            pairing.omitted.push(path);
                        }
                    }
                }
            }
        }
        Ok(pairing)
    }

    pub fn question(&self, step: usize, max_bytes: usize) -> Question {
        Question {
            name: format!("{PREFIX}{:03}", step + 1),
            instructions: INSTRUCTIONS,
            data: question::json(self),
            max_bytes,
        }
    }

    pub fn accept(&self, answer: &str) -> Result<Answer, Problems> {
        let answer: Answer = answer::parse(answer)?;
        let mut problems = Problems::default();
        if answer.requirements.is_empty() {
            problems.add(MALFORMED_ANSWER, "`requirements` is empty, but an instruction asks for something".into());
        } else if answer.demands.is_empty() && answer.requirements.iter().any(|it| it.checked_by.is_some()) {
            problems.add(MALFORMED_ANSWER, "`demands` is empty, but the grader checks a requirement".into());
        }
        for Requirement { quote, checked_by, .. } in &answer.requirements {
            self.check_citation(&self.instruction.path, quote, false, &mut problems);
            checked_by.iter().for_each(|it| self.check_citation(&it.path, &it.quote, true, &mut problems));
        }
        for Demand { path, quote, stated_in, .. } in &answer.demands {
            self.check_citation(path, quote, true, &mut problems);
            stated_in.iter().for_each(|it| self.check_citation(&it.path, &it.quote, false, &mut problems));
        }
        problems.or(answer)
    }

    /// The line on which a quotation starts.
    pub fn line_of(&self, path: &str, quote: &str) -> Option<u32> {
        let documents = std::iter::once(&self.instruction).chain(&self.given).chain(&self.grader);
        documents.filter(|it| it.path == path).find_map(|it| Some(text::line_at(&it.text, it.text.find(quote)?)))
    }

    fn check_citation(&self, path: &str, quote: &str, needs_grader: bool, problems: &mut Problems) {
        let is_whole_instruction = quote.trim() == self.instruction.text.trim();
        let is_long = quote.trim().chars().count() >= MIN_QUOTE_CHARS || is_whole_instruction;
        if !is_long || self.line_of(path, quote).is_none() {
            let message = format!("{:?} is not {MIN_QUOTE_CHARS} or more characters of {}", shown(quote), shown(path));
            problems.add(INEXACT_CITATION, message);
        } else if self.grader.iter().any(|it| it.path == path) != needs_grader {
            let side = if needs_grader { "is no part of the grader" } else { "is not shown to the agent" };
            problems.add(FOREIGN_CITATION, format!("{path}, cited for {:?}, {side}", shown(quote)));
        }
    }
}

fn document(task: &Tree, path: &str) -> Outcome<Document> {
    Ok(Document { path: path.to_owned(), text: task.text(path)?.replace("\r\n", "\n") })
}
