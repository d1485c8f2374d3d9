//! Fails a task whose instruction still contains a marker such as TODO.

use programgen_sdk::{Finding, Outcome, Report, Subject};

const INSTRUCTION: &str = "instruction.md";

fn leftover_markers(subject: &Subject, report: &mut Report) -> Outcome {
    let markers: Vec<&str> = match subject.settings["markers"].as_array() {
        Some(markers) => markers.iter().filter_map(|marker| marker.as_str()).collect(),
        None => vec!["TODO", "FIXME"],
    };
    // If the file can't be read, `?` ends the check as unverified.
    let instruction = subject.task()?.text(INSTRUCTION)?;
    for (number, line) in (1..).zip(instruction.lines()) {
        for marker in markers.iter().filter(|marker| line.contains(**marker)) {
            let message = format!("the instruction still says {marker}");
            report.add(Finding::error("leftover_marker", message).in_file(INSTRUCTION).at_line(number));
        }
    }
    report.metric("lines", instruction.lines().count());
    Ok("the instruction holds no marker".into())
}

programgen_sdk::export_checks! { "my-check" => leftover_markers }

#[cfg(test)]
mod tests {
    use programgen_sdk::Kind;
    use programgen_sdk::testing::MemoryTree;

    use super::*;

    #[test]
    fn a_marker_is_found_on_its_line() {
        let subject = Subject::new(Kind::Harbor, MemoryTree::new().file(INSTRUCTION, "Do this.\nTODO\n"));
        assert_eq!(Report::of(leftover_markers, &subject).findings[0].line, Some(2));
    }
}
