//! Stock Harbor takes what `select` writes.

use programgen_test_support::dataset::task_about;
use programgen_test_support::{Programgen, Scratch, needs, run};

#[test]
fn harbor_accepts_the_pins_and_runs_a_selected_task() {
    needs::harbor();
    needs::docker();
    let scratch = Scratch::new();
    task_about(&scratch, "set/hard/good", "good");
    task_about(&scratch, "set/broken", "broken").write("tests/test.sh", "#!/bin/bash\nif then\n");
    run(&scratch, "verify set --level quality --evidence evidence").exits(1);
    run(&scratch, "select evidence --task set --out selected --flatten").exits(0);

    let harbor = |arguments: &str| {
        let call = Programgen::through("harbor", arguments.split(' ')).current_dir(&scratch);
        call.env("HARBOR_TELEMETRY", "off").env("LITELLM_LOCAL_MODEL_COST_MAP", "True").run().exits(0);
    };
    let pins = || toml::from_str::<toml::Table>(&scratch.read("selected/dataset.toml")).unwrap()["tasks"].clone();
    let ours = pins();
    // `sync` parses the file, computes each task's digest, and writes the file again.
    harbor("sync selected");
    assert_eq!(pins(), ours);

    harbor("run --yes --path selected --agent oracle --jobs-dir jobs --job-name job");
    let entries = std::fs::read_dir(scratch.join("jobs/job")).unwrap().map(|entry| entry.unwrap().path());
    let trials: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    assert_eq!(trials.len(), 1, "{trials:?}");
    let trial = scratch.folder(trials[0].to_str().unwrap());
    assert_eq!(trial.json("result.json")["verifier_result"]["rewards"]["reward"], 1.0);
    assert_eq!(trial.json("lock.json")["task"]["digest"].as_str(), ours[0]["digest"].as_str());
}
