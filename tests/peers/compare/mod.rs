//! The comparisons with the real Harbor and ProgramBench tools, called as the manual gives them.

mod imported;
mod probes;

use programgen_test_support::{Programgen, Scratch, compose, needs, repository};

/// Runs a script of `tests/compare` with the Python that has `tool` installed.
fn script(tool: &str, name: &str) -> Programgen {
    let python = needs::program(tool).canonicalize().unwrap().with_file_name("python");
    Programgen::through(python, [format!("tests/compare/{name}")]).current_dir(&repository())
}

#[test]
fn harbor_loads_the_same_configurations() {
    let compare = script("harbor", "static/harbor_config.py");
    compare.run().exits(0).says("verdicts are Harbor's");
}

#[test]
fn harbors_linter_finds_nothing_more_in_the_fixtures() {
    let compare = script("harbor", "static/harbor_lint.py");
    compare.arg(Programgen::binary()).arg("fixtures/harbor").run().exits(0).says("\n0 disagreements");
}

#[test]
fn harbor_leaves_out_the_same_files() {
    let compare = script("harbor", "static/harbor_ignore.py");
    compare.arg(Programgen::binary()).run().exits(0).says("300 tasks, 0 disagreements");
}

#[test]
fn harbor_gives_the_fixtures_and_the_probes_the_same_rewards_and_digests() {
    needs::docker();
    let compare = script("harbor", "harbor.py");
    let scratch = Scratch::new();
    let fixtures = std::fs::read_dir(repository().join("fixtures/harbor")).unwrap().map(|task| task.unwrap().path());
    let tasks = fixtures.filter(|task| task.is_dir()).chain(probes::write(&scratch));
    let output = compare.arg("--programgen").arg(Programgen::binary()).args(tasks).run();
    output.exits(0).says("sound                oracle  same     {'reward': 1.0}");
    for (probe, agent, rewards) in probes::EXPECTED {
        let row = output.stdout.lines().find(|row| row.starts_with(&format!("{probe:20} {agent:7} same")));
        assert!(row.is_some_and(|row| row.contains(rewards) && !row.contains("0.0")), "{}", output.stdout);
    }
}

#[test]
fn what_compose_files_do_here_they_do_under_harbor() {
    needs::docker();
    let scratch = Scratch::new();
    for (probes, flags) in [(&compose::PROBES[..], &[][..]), (&[compose::LOGS], &["--auto-mounting"])] {
        let compare = script("harbor", "harbor.py").arg("--programgen").arg(Programgen::binary()).args(flags);
        let output = compare.args(probes.iter().map(|probe| probe.write(&scratch).0)).run();
        output.exits(0);
        for probe in probes {
            let row = output.stdout.lines().find(|row| row.starts_with(&format!("{:20} oracle  same", probe.name)));
            assert!(row.is_some_and(|row| row.contains("1.0") && !row.contains("0.0")), "{}", output.stdout);
        }
    }
}

#[test]
fn the_sdk_gives_each_test_the_same_outcome() {
    needs::docker();
    let compare = script("programbench", "programbench_sdk.py");
    compare.args(["eval", "--programgen"]).arg(Programgen::binary()).run().exits(0).says("denominator (plain)");
}

#[test]
fn every_catalog_of_the_sdk_passes_layout() {
    let compare = script("programbench", "programbench_sdk.py");
    let output = compare.args(["catalogs", "--programgen"]).arg(Programgen::binary()).run();
    output.exits(0).says("200 catalogs, 247,444 active tests, 39 with no guard hash");
}
