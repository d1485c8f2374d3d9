//! Imported tasks under Harbor itself.

use std::process::Command;

use programgen_test_support::nl2repo::{NODE, PYTHON};
use programgen_test_support::programbench::{Size, import, inputs, task};
use programgen_test_support::{Output, Programgen, Scratch, needs};

/// Passes the one test whose answer it has asked the oracle for.
const ASKS_THE_ORACLE: &str = r##"#!/bin/bash
set -e
oracle convert 1 ft in >answer.txt
echo 'printf "#!/bin/sh\ncat /workspace/answer.txt\n" >executable' >compile.sh
"##;

#[test]
fn nothing_scores_zero_and_an_answer_of_the_oracle_earns_its_test() {
    needs::harbor();
    let scratch = Scratch::new();
    let task = task(&scratch, Size::Small);
    // Harbor closes a network with an image from a registry, which this test must not need. The catalog stays.
    import(&inputs(&scratch, Size::Small), &task).arg("--agent-online").arg("--force").run().exits(0);
    task.script("solution/solve.sh", ASKS_THE_ORACLE);
    std::thread::scope(|scope| {
        for (agent, reward) in [("nop", 0.0), ("oracle", 1.0 / 6.0)] {
            let (scratch, task) = (&scratch, &task);
            scope.spawn(move || {
                let name = format!("reckon-{agent}-{}", std::process::id());
                let mut harbor = Command::new("harbor");
                harbor
                    .current_dir(&scratch.0)
                    .env("HARBOR_TELEMETRY", "off")
                    .env("LITELLM_LOCAL_MODEL_COST_MAP", "True");
                harbor.args(["trial", "start", "--agent", agent, "--trial-name", &name, "--trials-dir", ".", "--path"]);
                Output::from(harbor.arg(task).output().unwrap()).exits(0);
                let result = scratch.json(&format!("{name}/result.json"));
                assert_eq!(result["verifier_result"]["rewards"]["reward"], reward, "{}", result["exception_info"]);
            });
        }
    });
}

#[test]
fn stock_harbor_scores_the_oracle_one_and_nothing_zero() {
    needs::harbor();
    let scratch = Scratch::new();
    let tasks = [("python", PYTHON), ("node", NODE)];
    let copies = tasks.map(|(name, fixture)| scratch.copy(fixture.task(&Scratch::new()), name));
    for task in &copies {
        // As `--agent-online` writes it: Harbor closes a network with an image from a registry.
        task.replace("task.toml", "\"no-network\"", "\"public\"");
    }
    let output = super::script("harbor", "harbor.py").arg("--programgen").arg(Programgen::binary()).args(copies).run();
    for (name, _) in tasks {
        output.exits(0).says(&format!("{name:20} oracle  same     {{'reward': 1.0}}"));
        output.says(&format!("{name:20} nop     same     {{'reward': 0.0}}"));
    }
}
