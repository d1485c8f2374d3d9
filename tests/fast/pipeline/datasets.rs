//! No task of a dataset, and no part of a policy, is passed over in silence.

use programgen_test_support::Scratch;

use super::batch::statuses;
use super::{run, task};

const VERIFY: &str = "verify set --level quality --format json";

#[test]
fn nothing_hides_a_task() {
    let scratch = Scratch::new();
    for path in ["set/a", "set/.hidden", "set/hard/b", "set/.tool/cache", "set/broken/environment/sample"] {
        task(&scratch, path);
    }
    scratch.write("set/hard/raw/data.csv", "").write("set/hard/manifest.json", "{}").write("set/broken/task.toml", "");
    scratch.write("set/unfinished/notes.md", "").link("set/gone", "../nowhere");
    for flags in ["", " --evidence e"] {
        let output = run(&scratch, &format!("{VERIFY}{flags}"));
        assert_eq!(
            statuses(&output),
            [".hidden passed", "a passed", "broken failed", "gone unverified", "hard/b passed"]
        );
        output.says("it is a link that leads nowhere").says("beside the tasks: hard/raw, unfinished");
    }
    assert!(!scratch.join("nowhere").exists());
    run(&scratch, "merge e").says("it is a link that leads nowhere");
}

#[test]
fn an_audit_names_the_tasks_that_were_added_where_the_run_looked() {
    let scratch = Scratch::new();
    ["set/one/a", "set/two/b", "set/three/c"].iter().for_each(|path| drop(task(&scratch, path)));
    run(&scratch, "verify set --level layout --evidence whole").exits(0);
    run(&scratch, "verify set/one set/two --level layout --evidence part").exits(0);
    run(&scratch, "audit part --task set").exits(0);
    task(&scratch, "set/two/added");
    for evidence in ["whole", "part"] {
        let audit = run(&scratch, &format!("audit {evidence} --task set"));
        audit.exits(3).says("two/added\n  unverified: it is in the dataset but has no evidence");
    }
}

#[test]
fn what_dataset_toml_pins_must_be_in_the_folder() {
    let scratch = Scratch::new();
    for name in ["a", "b"] {
        task(&scratch, &format!("set/{name}")).replace("task.toml", "programgen/sound", &format!("org/{name}"));
    }
    let results = run(&scratch, VERIFY).exits(0).json_lines();
    let pin = |name: &str, digest: &str| format!("[[tasks]]\nname = 'org/{name}'\ndigest = '{digest}'\n");
    let digest = |place: usize| results[place]["hashes"]["harbor"].as_str().unwrap();
    scratch.write("set/dataset.toml", format!("[dataset]\nname = 'org/set'\n{}", pin("a", digest(0))));
    run(&scratch, VERIFY).exits(0).says("dataset.toml does not list 1 task: b");

    let other = format!("sha256:{}", "0".repeat(64));
    scratch.append("set/dataset.toml", &(pin("b", &other) + &pin("c", &other) + "[[files]]\npath = 'metric.py'\n"));
    let output = run(&scratch, &format!("{VERIFY} --evidence e"));
    let absent =
        ["b@000000000000", "c@000000000000", "metric.py"].map(|name| format!("dataset.toml#{name} unverified"));
    assert_eq!(statuses(output.exits(3)), [&["a passed".into(), "b passed".into()][..], &absent].concat());
    output.says("pins another version of a task: b differs").says("not in its folder: org/c");

    scratch.write("set/dataset.toml", "[dataset");
    run(&scratch, VERIFY).exits(3).says("dataset.toml can't be read");
    scratch.write("set/dataset.toml", "title = 'Not from Harbor'");
    run(&scratch, VERIFY).exits(0);
}

#[test]
fn a_stricter_setting_that_matches_no_task_is_refused() {
    let scratch = Scratch::new();
    ["set/café", "set/other"].iter().for_each(|path| drop(task(&scratch, path)));
    let verify = |key: &str, min_gold: f64| {
        let policy = format!("[controls]\nmin_gold = 0.5\n[controls.task.'{key}']\nmin_gold = {min_gold:?}\n");
        scratch.write("policy.toml", policy);
        run(&scratch, "verify set/café --level layout --config policy.toml")
    };
    for key in ["café/", "cafe", "cafe\u{301}", "Café", "set/café", "set"] {
        verify(key, 1.0).exits(2).says("matches no task").says("the closest name is \"café\"");
    }
    verify("cafe", 0.1).exits(0).says("which matches none");
    for key in ["café", "other", "set/other"] {
        assert!(!verify(key, 1.0).exits(0).stderr.contains("match"), "{key}");
    }
}
