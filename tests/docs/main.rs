//! The manual is true: its commands run, its links lead somewhere, and its generated pages are current.
#![allow(clippy::unwrap_used)]

use programgen_test_support::{Folder, Programgen, Scratch, has_docker, has_program, manual, repository};

fn pages() -> Vec<String> {
    let names = std::fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let pages = names.map(|name| format!("docs/{}", name.display())).filter(|name| name.ends_with(".md"));
    pages.chain(["README.md".into(), "CHANGELOG.md".into()]).collect()
}

#[test]
fn every_command_runs() {
    if !(has_docker() && has_program("cosign") && manual::has_wasm_target()) {
        return;
    }
    let run = |page: &String| {
        let (copy, out) = (Scratch::new(), Scratch::new());
        for folder in ["fixtures", "tests"] {
            copy.copy(repository().join(folder), folder);
        }
        let output = manual::run(&manual::commands(&Folder(repository()).read(page)), &copy, &out);
        (output.code != 0).then(|| format!("{page} exits {}:\n{}{}", output.code, output.stdout, output.stderr))
    };
    let pages = pages();
    let failures: Vec<String> = std::thread::scope(|scope| {
        let halves = pages
            .chunks(pages.len().div_ceil(2))
            .map(|half| scope.spawn(|| half.iter().filter_map(run).collect::<Vec<_>>()));
        halves.collect::<Vec<_>>().into_iter().flat_map(|half| half.join().unwrap()).collect()
    });
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_link_leads_to_a_file_and_the_readme_lists_every_page() {
    let root = Folder(repository());
    for page in pages() {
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
    let schemas = ["result", "manifest", "certificate", "receipt", "record", "lock", "policy"];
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
            "{path} is stale: run UPDATE_DOCS=1 cargo test --test docs generated"
        );
    }
}

#[test]
fn completions_name_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        Programgen::new(["completions", shell]).run().exits(0).says("oracle-override");
    }
}
