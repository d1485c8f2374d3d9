//! `instruction-match` with the real component and real containers.

use programgen_test_support::{Folder, Programgen, Scratch, Verification, needs};

const CHECK: &str = "instruction-match";

fn verify(task: &Folder) -> Verification {
    needs::docker();
    Verification::of(task, &["--only", CHECK])
}

/// A task whose solution writes `/app/stats/mean.json`, and whose test compares that file's one float exactly.
fn mean_task(scratch: &Scratch, instruction: &str) -> Folder {
    let task = scratch.fixture("harbor/sound");
    task.write("instruction.md", instruction);
    task.script(
        "solution/solve.sh",
        "#!/bin/bash\nmkdir stats\necho '{\"mean_length\": 2.3333333333333335}' >stats/mean.json\n",
    );
    task.write(
        "tests/test_slug.py",
        "import json\n\n\ndef test_mean():\n    assert json.load(open('/app/stats/mean.json'))['mean_length'] == 7 / 3\n",
    );
    task
}

#[test]
fn what_the_agent_is_told_nowhere_is_named_and_an_audit_agrees() {
    let scratch = Scratch::new();
    let task = mean_task(&scratch, "Average the words in `/app/words.txt`, which holds three. Write `mean.json`.\n");
    task.append("instruction.md", "`/app/FORMAT.md` describes that file.\n");
    let verification = verify(&task);
    let message = verification.failed(CHECK, "path_not_stated")["message"].as_str().unwrap();
    assert!(message.contains("/app/stats/mean.json") && message.contains("leads to /app/mean.json"), "{message}");
    let rules = ["path_not_stated", "equivalent_output_refused", "name_not_stated", "promised_path_absent"];
    for rule in rules {
        verification.finding(CHECK, rule);
    }
    Programgen::new(["audit"]).arg(&verification.evidence).arg("--task").arg(&task).run().exits(0);
}

#[test]
fn a_file_that_only_the_image_has_can_tell_the_agent() {
    let scratch = Scratch::new();
    let task = mean_task(&scratch, "Work out a mean. `/app/FORMAT.md` describes the result.\n");
    let format = "Put mean_length in stats/mean.json, with all the digits of its repr.";
    task.append("environment/Dockerfile", &format!("RUN echo '{format}' >FORMAT.md\n"));
    assert_eq!(verify(&task).passed(CHECK).rules(CHECK), [""; 0]);
}

#[test]
fn a_library_that_the_separate_verifier_lacks_is_named() {
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    task.replace("task.toml", "[task]", "artifacts = [\"/app/slug.py\"]\n\n[task]");
    task.append("task.toml", "environment_mode = \"separate\"\n");
    task.write("tests/Dockerfile", "FROM programgen-fixtures:1\nCOPY . /tests/\n");
    let install = "RUN folder=$(python3 -c 'import site; print(site.getsitepackages()[0])') \
                   && mkdir -p $folder && echo 'LETTERS = 26' >$folder/alphabet.py\n";
    task.append("environment/Dockerfile", install);
    let verification = verify(&task);
    let message = verification.passed(CHECK).finding(CHECK, "verifier_lacks_library")["message"].as_str().unwrap();
    assert!(message.contains("offers `alphabet`, but /app/slug.py"), "{message}");
}
