//! The leaks that `programgen fix` can mend: files that reach the agent straight from the task's folder.

use std::collections::BTreeSet;

use programgen_fixes::withhold::{self, Copies};
use programgen_fixes::{Case, Fix, Fixers, Open, Request, decline};
use programgen_harbor::ImageSource;
use programgen_sdk::{Entry, Outcome, paths};

use crate::answers::ANSWER_IN_REACH;
use crate::grader::EXPECTED_DATA_IN_IMAGE;
use crate::isolation::{RECORD_LEAK, SOLUTION_LEAK, TEST_LEAK};

const FIXERS: Fixers = &[
    (ANSWER_IN_REACH, withhold_copies),
    (EXPECTED_DATA_IN_IMAGE, withhold_copies),
    (RECORD_LEAK, withhold_copies),
    (SOLUTION_LEAK, withhold_copies),
    (TEST_LEAK, withhold_copies),
];

pub fn tool(open: Open, request: Request) -> Outcome<Fix> {
    programgen_fixes::serve(FIXERS, open, request)
}

fn withhold_copies(case: &Case) -> Outcome<Fix> {
    // A warning means that the task may give the file on purpose.
    let errors = case.request.findings.iter().filter(|finding| finding.fails());
    let found: BTreeSet<&str> = errors.map(|finding| finding.path.as_str()).collect();
    let plan = case.plan()?;
    let folder = &plan.environment.folder;
    let files: Vec<Entry> = case.task.walk(folder)?.into_iter().filter(Entry::is_file).collect();
    let leaked = |is_found: &dyn Fn(&str) -> bool| -> BTreeSet<String> {
        let files = files.iter().filter(|file| paths::below(folder, &file.path).is_some_and(is_found));
        files.map(|file| file.path.clone()).collect()
    };
    match &plan.environment.image {
        ImageSource::Dockerfile(dockerfile) => {
            let copies = Copies::parse(&case.task.text(dockerfile)?);
            let is_found = |file: &str| match copies.landings(file).as_slice() {
                // Only the base image knows its working directory.
                [] => found.iter().any(|path| path.starts_with('/') && path.ends_with(&format!("/{file}"))),
                landings => landings.iter().any(|landing| found.contains(landing.as_str())),
            };
            withhold::from_image(&case.task, &plan, dockerfile, folder, &leaked(&is_found))
        }
        _ if plan.environment.upload_folder => withhold::from_upload(
            &case.task,
            &plan,
            folder,
            &leaked(&|file| found.contains(paths::join(folder, file).as_str())),
        ),
        _ => Err(decline("the image is not built from a Dockerfile of the task")),
    }
}

#[cfg(test)]
mod tests {
    use programgen_fixes::testing::{assert_pages_agree, edited};
    use programgen_sdk::Finding;
    use programgen_sdk::testing::MemoryTree;

    use super::*;

    #[test]
    fn a_page_says_whether_its_rule_has_a_fix() {
        assert_pages_agree(crate::RULES_BY_CHECK, FIXERS);
    }

    #[test]
    fn only_a_file_that_an_error_names_is_traced_back_and_withheld() {
        let dockerfile = "environment/Dockerfile";
        let task =
            MemoryTree::new().file("task.toml", "").file("environment/key.json", "1").file("environment/in.csv", "2");
        let task = task.file(dockerfile, "FROM a\nCOPY in.csv .\nCOPY key.json /opt/source/\n");
        let fixed = |finding: Finding| edited(&withhold_copies(&Case::new(task.clone(), vec![finding])), dockerfile);
        assert_eq!(fixed(ANSWER_IN_REACH.error("").in_file("/opt/source/key.json")), "FROM a\nCOPY in.csv .\n");
        assert_eq!(fixed(ANSWER_IN_REACH.error("").in_file("/app/in.csv")), "FROM a\nCOPY key.json /opt/source/\n");
        assert!(fixed(ANSWER_IN_REACH.warning("").in_file("/opt/source/key.json")).starts_with("declined"));
        assert!(fixed(ANSWER_IN_REACH.error("").in_file("/tmp/key.json")).starts_with("declined"));
    }
}
