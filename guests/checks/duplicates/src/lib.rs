//! Finds tasks that are the same or nearly so. The check `fingerprint` samples one task's text, and the tool `groups`
//! compares the fingerprints of a dataset.

mod fingerprint;
mod groups;
mod likeness;
mod sets;
mod sketch;
mod template;
#[cfg(test)]
mod tests;
mod words;

use programgen_sdk::{Kind, Outcome, Report, Subject, Tree};
use programgen_tools::Open;

use self::fingerprint::Fingerprint;
use self::groups::Group;

const READ_BYTES: usize = 1 << 20;

fn check(subject: &Subject, report: &mut Report) -> Outcome {
    report.metric("fingerprint", Fingerprint::of(&subject.task()?, subject.kind)?.encode());
    Ok("the task's text is fingerprinted, so that its duplicates can be found".into())
}

fn fingerprint_tool(open: Open, kind: Kind) -> Outcome<String> {
    Ok(Fingerprint::of(&open("task")?, kind)?.encode())
}

/// The file `lines` has a fingerprint on each line. A group names its tasks by their lines, counted from 0.
fn groups_tool(open: Open, (): ()) -> Outcome<Vec<Group>> {
    Ok(groups::find(&read_lines(&open("fingerprints")?)?))
}

/// Decodes piece by piece, so that the text is never all in memory.
fn read_lines(tree: &Tree) -> Outcome<Vec<Fingerprint>> {
    let mut fingerprints = Vec::new();
    let mut offset = 0;
    loop {
        let piece = tree.read_at("lines", offset, READ_BYTES)?;
        if piece.is_empty() {
            return Ok(fingerprints);
        }
        let end = piece.iter().rposition(|byte| *byte == b'\n').unwrap_or(piece.len());
        for line in String::from_utf8_lossy(&piece[..end]).split('\n') {
            fingerprints.push(Fingerprint::decode(line)?);
        }
        offset += end as u64 + 1;
    }
}

programgen_sdk::export_checks! { "fingerprint" => check }

programgen_tools::export_tools! {
    "fingerprint" => fingerprint_tool,
    "groups" => groups_tool,
}
