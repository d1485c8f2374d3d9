//! `fix` for the causes that only containers show.

use programgen_test_support::origin::{HOST, Origin, Reply};
use programgen_test_support::{Folder, Scratch, Value, needs, run, sound_task};

const GRADER: &str = "tests/test.sh";

/// Mends the sound task after an edit, and returns the rules that were mended and the line of JSON.
fn fix(scratch: &Folder, flags: &str, edit: impl FnOnce(&Folder)) -> (Vec<String>, Value) {
    needs::docker();
    edit(&sound_task(scratch, "task"));
    let line = run(scratch, &format!("fix task --out new --format json {flags}")).exits(0).json_lines().remove(0);
    let fixes = line["fixes"].as_array().unwrap().iter();
    (fixes.map(|fix| fix["rule"].as_str().unwrap().to_owned()).collect(), line)
}

#[test]
fn a_lost_reward_a_copied_answer_and_a_moving_download_are_mended_together() {
    let scratch = Scratch::new();
    let origin = Origin::default();
    origin.reply("/latest/note", Reply::status(302).with("location", format!("http://{HOST}/v1.2/note")));
    scratch.write("policy.toml", origin.serve("/v1.2/note", "a note").policy(""));
    let (mended, line) = fix(&scratch, "--quick --config policy.toml", |task| {
        let answer = "{\"slugs\": [\"a-tale-of-2-cities\", \"moby-dick\"], \"count\": 2}\n";
        let download =
            format!("python3 -c 'import sys, urllib.request as r; r.urlopen(sys.argv[1])' http://{HOST}/latest/note");
        task.write("solution/solve.sh", format!("#!/bin/bash\n{download}\ncat >/app/out.json <<E\n{answer}E\n"));
        task.write("instruction.md", format!("Write the titles' slugs to `/app/out.json`. See {HOST}."));
        task.write(
            GRADER,
            "#!/bin/bash\nset -e\ncmp /app/out.json /tests/expected.json\necho 1 >/logs/verifier/reward.txt\n",
        );
        task.remove("tests/test_slug.py")
            .write("tests/expected.json", answer)
            .write("environment/expected.json", answer);
        task.append("environment/Dockerfile", "COPY expected.json /opt/cache/\n");
    });
    assert_eq!((mended.len(), &line["status"]), (3, &"passed".into()), "{line:#}");
    assert!(scratch.read("new/task/solution/solve.sh").contains("/v1.2/note"));
    assert!(!scratch.read("new/task/environment/Dockerfile").contains("expected.json"));
}

#[test]
fn a_runner_that_the_workspace_can_shadow_or_configure_is_isolated() {
    let scratch = Scratch::new();
    let flags = "--rule forged_replaced_runner,forged_runner_config,forged_conftest";
    let (mended, line) = fix(&scratch, flags, |task| {
        let pay = "if [ $? = 0 ]; then echo 1; else echo 0; fi >/logs/verifier/reward.txt";
        task.write(
            GRADER,
            format!("#!/bin/bash\ncp /tests/test_slug.py .\npython3 -m pytest -q test_slug.py\n{pay}\n"),
        );
    });
    assert_eq!((mended.len(), &line["status"]), (3, &"passed".into()), "{line:#}");
}

#[test]
fn a_fix_that_costs_the_solution_its_score_is_dropped() {
    let scratch = Scratch::new();
    let (mended, line) = fix(&scratch, "--quick", |task| {
        // The grader needs the copy, under a name that no search for it finds.
        task.write("environment/key.sh", task.read("solution/solve.sh"))
            .append("environment/Dockerfile", "COPY key.sh .\n");
        task.replace(GRADER, "if python3", "if ls /app/k*.sh && python3");
    });
    assert!(mended.is_empty() && line["skipped"][0]["reason"].as_str().unwrap().starts_with("gold would"), "{line:#}");
    assert!(scratch.read("new/task/environment/Dockerfile").contains("key.sh"));
}
