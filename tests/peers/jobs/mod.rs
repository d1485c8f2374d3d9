//! Real jobs of Harbor's own agents, turned into references that gold then proves.

mod model;

use programgen_test_support::jobs::Trial;
use programgen_test_support::{Folder, Programgen, Scratch, Value, Verification, json, needs, run};

use self::model::Model;

const KEY: &str = "key-of-the-scripted-model";

/// A grader that gives 1 if a shell condition holds.
fn grader(condition: &str) -> String {
    format!("#!/bin/bash\ncd /app\nif {condition}; then echo 1; else echo 0; fi >/logs/verifier/reward.txt\n")
}

fn task(scratch: &Scratch, name: &str, image: &str, config: &str) -> Folder {
    let task = scratch.folder(&format!("set/{name}"));
    task.write("task.toml", config).write("environment/Dockerfile", format!("FROM {image}\nWORKDIR /app\n"));
    task
}

fn harbor(scratch: &Scratch, agent: &str, flags: &[&str]) {
    let call = Programgen::through("harbor", ["run", "--yes", "--path", "set", "--jobs-dir", "jobs"]);
    let call = call.args(["--job-name", agent, "--agent", agent]).args(flags).current_dir(scratch);
    // Neither Harbor nor its library for models may call anything but the scripted model.
    let call = call.env("HARBOR_TELEMETRY", "off").env("LITELLM_LOCAL_MODEL_COST_MAP", "True");
    call.env("OPENAI_API_KEY", KEY).env("NO_PROXY", "127.0.0.1").run().exits(0);
}

#[track_caller]
fn prove(scratch: &Scratch, name: &str) {
    let references = scratch.join("refs");
    let flags = ["--only", "gold,dummy", "--solutions", references.to_str().unwrap()];
    let verified = Verification::of(&scratch.join("set").join(name), &flags);
    let log = std::fs::read_to_string(verified.evidence.join("raw/controls/gold/solution.log")).unwrap_or_default();
    assert_eq!(verified.check("gold")["status"], "passed", "{name}: {:#}\n{log}", verified.check("gold"));
    verified.passed("dummy");
}

fn import(scratch: &Scratch) -> Vec<Value> {
    run(scratch, "import harbor-job jobs --out refs --format json").exits(0).json_lines()
}

#[test]
fn what_terminus_typed_solves_its_tasks_again() {
    needs::harbor();
    needs::docker_with_tmux();
    let scratch = Scratch::new();
    let image = "programgen-fixtures-tmux:1";
    let simple = |name: &str, config: &str, condition: &str| {
        let task = task(&scratch, name, image, config);
        task.write("instruction.md", format!("Do {name}.")).script("tests/test.sh", &grader(condition));
        task
    };
    simple("keys", "", r#"[[ $(cat sub/{kept,typed,python,edited,long}) == $'hello\né\n42\nby nano\n300' ]]"#);
    simple(
        "server",
        "agent.user = 'nobody'",
        r#"[[ $(python3 -c 'import urllib.request as web; print(web.urlopen("http://127.0.0.1:8000").status)') == 200 ]]"#,
    );
    simple("hard", "", "[[ -e never ]]");
    let steps = task(&scratch, "steps", image, "[[steps]]\nname = 'one'\n[[steps]]\nname = 'two'\n");
    for step in ["one", "two"] {
        steps.write(&format!("steps/{step}/instruction.md"), format!("Do step {step}."));
        steps.script(&format!("steps/{step}/tests/test.sh"), &grader(&format!("grep -q kept {step}")));
    }
    let long = format!("wc -l >long <<'END'\n{}END\n", "a line of a long here-document\n".repeat(300));
    let model = Model::new(json!({
        "Do keys.": [
            [["mkdir sub && cd sub && export WORD=hello\n", 0.2], ["cat >typed\n", 1], ["é\n", 0.2], ["C-d", 0.5]],
            [["sleep 900\n", 2], ["C-c", 1], ["echo $WORD >kept", 0.1], ["Enter", 0.2], ["if then\n", 0.1]],
            [["python3\n", 3], ["open('python', 'w').write(f'{6 * 7}\\n')\n", 0.5], ["C-d", 2]],
            [["nano edited\n", 3], ["by nano", 0.5], ["C-o", 0.5], ["Enter", 0.5], ["C-x", 2], [long, 2]],
        ],
        "Do server.": [[["python3 -m http.server --bind 127.0.0.1\n", 8]]],
        "Do hard.": [[["ls\n", 0.1]]],
        "Do step one.": [[["STATE=kept; echo $STATE >one\n", 1]]],
        "Do step two.": [[["echo $STATE >two\n", 1]]],
    }));
    let address = format!("api_base={}", model.address());
    harbor(
        &scratch,
        "terminus-2",
        &["--model", "openai/scripted", "--ak", &address, "--ak", "record_terminal_session=false"],
    );

    let tasks = import(&scratch);
    let reasons: Vec<_> = tasks.iter().map(|task| json!([task["task"], task["reason"]])).collect();
    let unsolved = "of 1 trial, none scored 1: the best score is 0";
    assert_eq!(json!(reasons), json!([["hard", unsolved], ["keys", null], ["server", null], ["steps", null]]));
    Programgen::through("grep", ["-r", KEY, "refs"]).current_dir(&scratch).run().exits(1);
    ["keys", "server", "steps"].iter().for_each(|name| prove(&scratch, name));

    scratch.append("set/keys/instruction.md", " Please.");
    run(&scratch, "verify set --level layout --evidence evidence").exits(0);
    let page = run(&scratch, "report evidence --job jobs/terminus-2 --out -");
    for rate in [
        r#""solved":0,"graded":1,"errored":0,"differing":0,"uncompared":0"#,
        r#""solved":1,"graded":1,"errored":0,"differing":1,"uncompared":0"#,
        r#""terminus-2 (openai/scripted)":{"solved":1,"graded":1,"errored":0,"differing":0"#,
    ] {
        page.exits(0).says(rate);
    }
}

#[test]
fn the_oracles_artifacts_stand_in_for_a_solution_that_is_gone() {
    needs::harbor();
    let scratch = Scratch::new();
    for (name, config) in [("collected", "artifacts = ['/app']"), ("uncollected", "")] {
        let task = task(&scratch, name, "programgen-fixtures:1", config);
        task.write("instruction.md", "Make a tool.").append("environment/Dockerfile", "RUN touch stale\n");
        task.script(
            "solution/solve.sh",
            "#!/bin/bash\nrm stale; echo 'echo 42' >tool; chmod +x tool; ln -s tool link\n",
        );
        task.script("tests/test.sh", &grader("[[ ! -e stale && $(./link) == 42 ]]"));
    }
    scratch.fixture("harbor/separate-verifier");
    std::fs::rename(scratch.join("separate-verifier"), scratch.join("set/separate")).unwrap();
    harbor(&scratch, "oracle", &[]);
    let tasks = import(&scratch);
    assert!(tasks[2]["reason"].as_str().unwrap().contains("oracle left no artifacts"), "{tasks:#?}");
    for name in ["collected", "separate"] {
        scratch.remove(&format!("set/{name}/solution"));
        prove(&scratch, name);
    }
}

/// OpenHands is too large to install here, so this trajectory is written in its form.
#[test]
fn commands_that_shared_a_shell_share_one_again_even_without_script() {
    needs::docker();
    let scratch = Scratch::new();
    let task = task(&scratch, "a", "programgen-fixtures:1", "");
    task.write("instruction.md", "Greet.").append("environment/Dockerfile", "RUN rm /usr/bin/script\n");
    task.script("tests/test.sh", &grader(r#"[[ $(<sub/out) == $'hello\tAda!' ]]"#));
    Trial::new(&scratch, "jobs/job/a__1", "set/a", "openhands", 1.0).did(&json!([
        ["execute_bash", {"command": "mkdir sub; cd sub; WORD=hello"}],
        ["execute_bash", {"command": "sleep 900", "timeout": 1}],
        ["execute_bash", {"command": "C-c", "is_input": "true"}],
        ["execute_bash", {"command": "read -r NAME", "timeout": 1}],
        ["execute_bash", {"command": "Ada", "is_input": "true"}],
        ["execute_bash", {"command": "cat >out <<END\n$WORD\t$NAME!\nEND"}],
    ]));
    import(&scratch);
    prove(&scratch, "a");
}

#[test]
fn what_level_quality_foresees_is_what_level_full_finds() {
    needs::docker();
    let scratch = Scratch::new();
    let sound = |name: &str| programgen_test_support::sound_task(&scratch, &format!("set/{name}"));
    let service = |name, keys: &str| {
        _ = sound(name).write("environment/docker-compose.yaml", format!("services: {{main: {{{keys}}}}}"))
    };
    sound("bare").remove("solution");
    sound("gpu").append("task.toml", "[environment]\ngpus = 1\n");
    service("privileged", "privileged: true");
    service("mount", "volumes: ['/srv:/srv']");
    service("key", "sysctls: {net.core.somaxconn: 1}");
    service("variable", "environment: {A: $A}");
    run(&scratch, "verify set --level quality --evidence quality")
        .exits(0)
        .says("6 of the 6 tasks that passed would be");
    let full = run(&scratch, "verify set --quick --evidence full");
    full.exits(3).says("6 of 6 unverified tasks can't pass in a run like this one").says("1  has no solution  (bare)");
    assert!(!full.stdout.contains("  environment/docker-compose.yaml  ("), "{}", full.stdout);
}
