//! Tasks whose graders report how their trial was set up, with one reward for each fact. Every fact holds under Harbor.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use programgen_test_support::Folder;

const BASE: &str = "FROM programgen-fixtures:1\n";
const PREBUILT: &str = "[environment]\ndocker_image = \"programgen-fixtures:1\"\n";

/// For a probe and an agent, a part of its rewards.
pub const EXPECTED: [(&str, &str, &str); 7] = [
    ("files", "oracle", "'upload_time': 1.0"),
    ("services", "oracle", "'ready_for_solution': 1.0"),
    ("services", "nop", "'ready_for_grader': 1.0"),
    ("steps", "oracle", "'artifacts_last': 1.0"),
    ("bad-dotenv", "oracle", "None"),
    ("bad-dotenv", "nop", "None"),
    ("only-image", "oracle", "None"),
];

pub fn write(scratch: &Folder) -> Vec<PathBuf> {
    let task = |name: &str, config: &str| {
        let task = scratch.folder(name);
        task.write("task.toml", config).write("instruction.md", "Wait.\n").write("environment/.keep", "");
        task.script("solution/solve.sh", "#!/bin/bash\n").script("tests/test.sh", &grader(&[("runs", "true")]));
        task
    };
    let files = task("files", "[environment.env]\nPRICE = \"5$$\"\n");
    add_files(&files);
    let services = task("services", "");
    add_services(&services);
    let steps = task(
        "steps",
        &format!(
            "artifacts = [\"/srv\"]\nmulti_step_reward_strategy = \"final\"\n{PREBUILT}\
             [[steps]]\nname = \"one\"\n[[steps]]\nname = \"two\"\nverifier.environment_mode = \"separate\"\n"
        ),
    );
    add_steps(&steps);
    let bad_dotenv = task("bad-dotenv", PREBUILT);
    bad_dotenv.write("environment/.env", "TWO WORDS=1\n");
    let only_image = task("only-image", "");
    only_image.write("environment/docker-compose.yaml", "services:\n  main: {image: 'programgen-fixtures:1'}\n");
    [files, services, steps, bad_dotenv, only_image].map(|task| task.0).into()
}

/// A `test.sh` that gives each name 1 if its command succeeds. Its `reward.txt` is no number, and Harbor ignores it.
fn grader(facts: &[(&str, &str)]) -> String {
    let member = |(name, command): &(&str, &str)| format!("\\\"{name}\\\": $({command} && echo 1 || echo 0)");
    let members: Vec<_> = facts.iter().map(member).collect();
    format!("#!/bin/bash\ncd /logs/verifier\necho done >reward.txt\necho \"{{{}}}\" >reward.json\n", members.join(", "))
}

fn add_files(task: &Folder) {
    let facts = [
        ("context_time", "[[ $(stat -c %Y /context/old) == 1234567890 ]]"),
        ("upload_time", "[[ $(stat -c %Y /tests/old) == 1234567890 ]]"),
        ("dockerignore", "[[ $(cd /context; echo $(find . -type f | sort)) == './a.log ./b ./old ./sub/keep.md' ]]"),
        ("ignored_dockerfile", "[[ $(cat /mounted) == $(ls -A /context) && $(echo /added/*) == '/added/a.log' ]]"),
        ("harborignore", "[[ $(echo $(ls -A /tests)) == 'a.txt old test.sh' ]]"),
        ("dotenv", "[[ $MODE == 'very strict' ]]"),
        ("filled_variable", "[[ $PRICE == '5$' ]]"),
        ("own_address", "[[ $(hostname -I) ]]"),
    ];
    let dockerfile =
        "COPY . /context\nADD [\"*.log\", \"/added/\"]\nRUN --mount=type=bind,target=/m ls -A /m >/mounted\n";
    task.script("tests/test.sh", &grader(&facts))
        .write("tests/.harborignore", "*.{txt,log}\n")
        .write("environment/Dockerfile", format!("{BASE}{dockerfile}"))
        .write("environment/.dockerignore", "Dockerfile\n.*\n*.yaml\n{a,b}.log\n[!a]\n**.md\n!sub/keep.md\n")
        .write("environment/.env", "export LEVEL=very\nMODE=${LEVEL} strict # or loose\n")
        .write("environment/docker-compose.yaml", "services:\n  main:\n    environment:\n      MODE: ${MODE:-loose}\n");
    for name in ["a", "b", "a.log", "{a,b}.log", "sub/keep.md", "sub/other.md"] {
        task.write(&format!("environment/{name}"), "");
    }
    task.write("tests/a.txt", "").write("tests/a.{txt,log}", "");
    for path in ["environment/old", "tests/old"] {
        // Bytes that no earlier run had, so that no cached layer answers for this one.
        task.write(path, task.to_str().unwrap());
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_234_567_890);
        std::fs::File::open(task.join(path)).unwrap().set_modified(time).unwrap();
    }
}

fn add_services(task: &Folder) {
    let facts = [
        ("no_logs_at_start", "[[ ! -e /tmp/saw-logs ]]"),
        ("ready_for_grader", "[[ -e /tmp/ready && -e /shared/ready ]]"),
        ("ready_for_solution", "[[ ! -e /tmp/too-early ]]"),
    ];
    let entrypoint = "[[ -e /logs ]] && touch /tmp/saw-logs\nsleep 1\ntouch /tmp/ready\nexec \"$@\"\n";
    let compose = "services:\n  main: {volumes: ['shared:/shared']}\n  slow:\n    image: programgen-fixtures:1\n    \
                   init: true\n    command: sh -c 'sleep 1; touch /shared/ready; exec sleep infinity'\n    \
                   volumes: ['shared:/shared']\nvolumes: {shared: }\n";
    task.script("tests/test.sh", &grader(&facts))
        .script("solution/solve.sh", "#!/bin/bash\n[[ -e /tmp/ready && -e /shared/ready ]] || touch /tmp/too-early\n")
        .write("environment/Dockerfile", format!("{BASE}COPY enter /\nENTRYPOINT [\"bash\", \"/enter\"]\n"))
        .write("environment/enter", entrypoint)
        .write("environment/docker-compose.yaml", compose);
}

fn add_steps(task: &Folder) {
    let facts = [
        ("artifacts_last", "[[ -e /logs/artifacts/note ]]"),
        ("agent_logs_do_not", "[[ -e /srv/no-agent-note ]]"),
        ("artifact_time", "[[ $(stat -c %Y /srv/file) == 1234567890 ]]"),
        ("artifact_modes", "[[ $(echo $(stat -c %a /srv/{,file,folder,tool})) == '777 644 755 755' ]]"),
        ("no_agent_logs_in_verifier", "[[ ! -e /logs/agent ]]"),
    ];
    let second = "#!/bin/bash\ncd /srv\n[[ -e /logs/agent/note ]] || touch no-agent-note\nmkdir -m 700 folder\n\
                  touch -d @1234567890 file tool\nchmod 466 file\nchmod 4777 tool\n";
    task.write("steps/one/instruction.md", "Leave notes.\n")
        .script("steps/one/solution/solve.sh", "#!/bin/bash\ntouch /logs/{agent,artifacts}/note\n")
        .write("steps/two/instruction.md", "Make files.\n")
        .script("steps/two/solution/solve.sh", second)
        .script("steps/two/tests/test.sh", &grader(&facts));
}
