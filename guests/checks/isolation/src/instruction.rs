//! Finds the solution or the hidden tests in an instruction.
//!
//! Only a whole file counts, line for line: an instruction may well show a signature, some examples, or the same code
//! with a bug in it.

use std::collections::BTreeSet;

use programgen_harbor::Plan;
use programgen_sdk::{Outcome, Report, Rule, Tree, text};

use crate::files;
use crate::isolation::{SOLUTION_LEAK, TEST_LEAK};
use crate::secrets::{Secret, SecretRole, Secrets, Sharing};

/// A line of code, with its number and its indentation.
struct Line<'a> {
    number: u32,
    indent: usize,
    code: &'a str,
}

pub fn check(
    task: &Tree,
    plan: &Plan,
    secrets: &Secrets,
    shared: &BTreeSet<usize>,
    report: &mut Report,
) -> Outcome<()> {
    for (number, step) in plan.steps.iter().enumerate() {
        let Some(instruction) = task.optional_text(&step.instruction)? else { continue };
        let shown = lines(&instruction);
        let mut quoted = Vec::new();
        let mut solution_bytes = 0;
        for (index, secret) in secrets.all.iter().enumerate() {
            let is_sought = secret.is_code() && secret.step >= number && !shared.contains(&index);
            let Some(bytes) = secret.bytes.as_deref().filter(|_| is_sought) else { continue };
            let source = text::decode(bytes);
            let code = lines(&source);
            let is_script = secret.role == SecretRole::Solution && files::stem(&secret.path) == "solve";
            let is_part = secret.role == SecretRole::Solution
                && !is_script
                && !files::is_one_of("patch diff", files::extension(&secret.name));
            let size = if is_part { code.iter().map(|line| line.code.len()).sum() } else { 0 };
            solution_bytes += size;
            quoted.extend(find(&code, &shown).map(|line| (secret, line, size)));
        }
        // An instruction may dictate one small file of a larger solution.
        let is_most = quoted.iter().map(|(.., size)| size).sum::<usize>() * 2 > solution_bytes;
        for (secret, line, size) in quoted {
            let Some(rule) = rule_for(secret, size == 0 || (is_most && !is_beside_edits(secret, secrets))) else {
                continue;
            };
            let message = format!("{} contains the code of {}", step.instruction, secret.origin);
            report.add(rule.error(message).in_file(&step.instruction).at_line(line));
        }
    }
    Ok(())
}

fn is_beside_edits(secret: &Secret, secrets: &Secrets) -> bool {
    secret.sharing == Sharing::Starter && secrets.script_edits
}

fn rule_for(secret: &Secret, is_the_solution: bool) -> Option<Rule> {
    match secret.role {
        SecretRole::Solution if is_the_solution => Some(SOLUTION_LEAK),
        SecretRole::Tests if secret.sharing == Sharing::Never => Some(TEST_LEAK),
        _ => None,
    }
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let is_code = |line: &str| files::code_lines(line).any(|line| !files::is_preamble(line));
    let line = |(number, line)| {
        let code = str::trim(line);
        Line { number, indent: line.len() - line.trim_start().len(), code }
    };
    (1..).zip(text.lines()).filter(|(_, line)| is_code(line)).map(line).collect()
}

/// The line on which the instruction starts to show all of `code`.
fn find(code: &[Line], shown: &[Line]) -> Option<u32> {
    if let [only] = code {
        let inline = format!("`{}`", only.code);
        return shown.iter().find(|line| line.code == only.code || line.code.contains(&inline)).map(|line| line.number);
    }
    let first = code.first()?;
    let is_same = |window: &&[Line]| {
        let shift = window[0].indent.wrapping_sub(first.indent);
        window
            .iter()
            .zip(code)
            .all(|(shown, own)| shown.code == own.code && shown.indent.wrapping_sub(own.indent) == shift)
    };
    shown.windows(code.len()).find(is_same).map(|window| window[0].number)
}
