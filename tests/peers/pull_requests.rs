//! The GitHub Action and the pre-commit hook, on a repository of tasks.

use programgen_test_support::{Folder, Output, Programgen, Scratch, Value, needs, repository, sound_task};

const IDENTITY: &str = "git() { command git -c user.name=test -c user.email=test@example.com \"$@\"; }";

/// A shell that has programgen on its PATH.
fn shell(folder: &Folder, script: &str) -> Programgen {
    let path = format!("{}:{}", Programgen::binary().with_file_name("").display(), std::env::var("PATH").unwrap());
    Programgen::through("bash", ["-ec", &format!("{IDENTITY}\n{script}")]).env("PATH", path).current_dir(folder)
}

/// A repository `origin` with two sound tasks on the branch `main`.
fn dataset() -> Scratch {
    let scratch = Scratch::new();
    for name in ["edited", "other"] {
        sound_task(&scratch, &format!("origin/my tasks/{name}"));
    }
    shell(&scratch, "cd origin; git init -qb main; git add -A; git commit -qm tasks").run().exits(0);
    scratch
}

/// The first `yaml` block of the manual's page that contains a text.
fn example(text: &str) -> String {
    let page = Folder(repository()).read("docs/pull-requests.md");
    let mut blocks = page.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    blocks.find(|block| block.contains(text)).unwrap().to_owned()
}

/// Runs the steps of action.yml in `clone` as GitHub's runner does. Returns the output of the last that ran.
fn action(scratch: &Scratch, inputs: &[(&str, &str)]) -> Output {
    let action: Value = serde_saphyr::from_str(&Folder(repository()).read("action.yml")).unwrap();
    scratch.write("summary", "").write("outputs", "");
    let run = |step: &Value| {
        let script = step["run"].as_str().unwrap();
        assert!(!script.contains("${{"), "a shell would parse an input");
        let mut call = shell(&scratch.folder("clone"), script).env("GITHUB_ACTION_PATH", repository());
        for (variable, file) in [("RUNNER_TEMP", ""), ("GITHUB_STEP_SUMMARY", "summary"), ("GITHUB_OUTPUT", "outputs")]
        {
            call = call.env(variable, scratch.join(file));
        }
        for (variable, expression) in step["env"].as_object().unwrap() {
            let name = expression.as_str().unwrap().strip_prefix("${{ inputs.").unwrap().strip_suffix(" }}").unwrap();
            let given = inputs.iter().rfind(|(input, _)| *input == name).map(|(_, value)| *value);
            call = call.env(variable, given.or(action["inputs"][name]["default"].as_str()).unwrap());
        }
        call.env("DOCKER_HOST", format!("unix://{}/none.sock", scratch.display())).run()
    };
    let [install, verify] = action["runs"]["steps"].as_array().unwrap().as_slice() else { panic!("two steps") };
    run(install).exits(0);
    run(verify)
}

#[test]
fn the_action_fetches_the_base_and_reports_the_changed_task() {
    let scratch = dataset();
    let branch = "cd origin; git checkout -qb pull; git rm -q 'my tasks/edited/instruction.md'; git commit -qm break
        git clone -q --depth 1 \"file://$PWD\" ../clone; git rev-parse main";
    let base = shell(&scratch, branch).run().exits(0).stdout.trim().to_owned();
    let with = |inputs: &[(&str, &str)]| {
        action(&scratch, &[&[("dataset", "my tasks"), ("changed-since", &base)], inputs].concat())
    };
    with(&[]).exits(1).says("::stop-commands::");
    let summary = scratch.read("summary");
    assert!(summary.contains("edited") && summary.contains("left out 1 task"), "{summary}");
    assert!(scratch.read("outputs").starts_with("status=failed\n"));
    with(&[("changed-since", "origin/main"), ("allow-unverified", "true")]).exits(1);
    with(&[("changed-since", "HEAD")]).exits(0);

    let unverified = [("dataset", "my tasks/other"), ("changed-since", ""), ("arguments", "--quick\r\n\n--offline")];
    with(&unverified).exits(3);
    with(&[&unverified[..], &[("allow-unverified", "true")]].concat()).exits(0);
    assert!(scratch.read("outputs").starts_with("status=unverified\n"));

    for input in ["dataset", "changed-since", "level", "fail-fast", "arguments"] {
        with(&[(input, "$(touch ran); touch ran")]).exits(2);
    }
    assert!(!scratch.join("clone/ran").exists());
}

#[test]
fn the_manuals_workflow_uses_the_action_as_it_is_declared() {
    needs::program("actionlint");
    let scratch = Scratch::new();
    scratch.write("action.yml", Folder(repository()).read("action.yml"));
    let workflow = example("pull_request").replace("OWNER/programgen@VERSION", "./");
    scratch.write(".github/workflows/tasks.yml", &workflow);
    shell(&scratch, "git init -q; actionlint").run().exits(0);
    scratch.replace(".github/workflows/tasks.yml", "dataset:", "datset:");
    shell(&scratch, "actionlint").run().exits(1).says("datset");
}

#[test]
fn the_hook_stops_a_commit_that_breaks_a_task() {
    needs::program("pre-commit");
    let scratch = dataset();
    scratch.write("hooks/.pre-commit-hooks.yaml", Folder(repository()).read(".pre-commit-hooks.yaml"));
    let publish = "cd hooks; git init -q; git add -A; git commit -qm hook; git tag VERSION";
    shell(&scratch, publish).run().exits(0);
    let config = example("repos:").replace("https://github.com/OWNER/programgen", "../hooks");
    let origin = scratch.folder("origin");
    origin.write(".pre-commit-config.yaml", config.replace("--files-of=tasks", "--files-of=my tasks"));
    let run = |script| shell(&origin, script).env("PRE_COMMIT_HOME", scratch.join("home")).run();

    run("pre-commit install; touch ./--level=none; echo >>'my tasks/other/task.toml'; git add -A; git commit -m fine")
        .exits(0);
    let refused = run("rm 'my tasks/edited/instruction.md'; git commit -am break");
    refused.exits(1).says("edited").says("left out 1 task");
    run("git checkout -q .; pre-commit run --all-files --verbose").exits(0).says("2 passed");
    assert_eq!(run("git status --porcelain").stdout, "");
}
