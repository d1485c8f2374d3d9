//! The manual is true: its links lead somewhere and its generated pages are current.

use programgen_test_support::{Folder, Programgen, manual, repository};

#[test]
fn every_link_leads_to_a_file_and_the_readme_lists_every_page() {
    let root = Folder(repository());
    for page in manual::pages() {
        let text = root.read(&page);
        let prose = text.split("```").step_by(2).flat_map(|part| part.split('`').step_by(2)).collect::<String>();
        for target in prose.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap()) {
            assert!(
                target.contains("://") || root.join(&page).with_file_name(target).exists(),
                "{page} links to {target}"
            );
        }
        assert!(
            page == "README.md" || root.read("README.md").contains(&format!("({page})")),
            "{page} is not in the README"
        );
    }
}

/// With `UPDATE_DOCS=1` this writes the pages instead.
#[test]
fn generated_pages_are_current() {
    let schemas =
        ["result", "manifest", "certificate", "receipt", "record", "lock", "policy", "trial", "footprint", "downloads"];
    let schemas = schemas.map(|name| (format!("docs/schemas/{name}.json"), format!("schema {name}")));
    let pages = [("docs/checks.md", "checks list --format markdown"), ("docs/rules.md", "explain")];
    let root = Folder(repository());
    for (path, call) in schemas.into_iter().chain(pages.map(|(path, call)| (path.into(), call.into()))) {
        let output = Programgen::new(call.split(' ')).run();
        if std::env::var_os("UPDATE_DOCS").is_some() {
            root.write(&path, &output.stdout);
        }
        assert!(
            root.read(&path) == output.exits(0).stdout,
            "{path} is stale: run UPDATE_DOCS=1 tests/run fast -- generated"
        );
    }
}

#[test]
fn completions_name_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        Programgen::new(["completions", shell]).run().exits(0).says("oracle-override");
    }
}
