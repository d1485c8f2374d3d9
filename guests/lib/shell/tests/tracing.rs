#![allow(clippy::unwrap_used)]

use programgen_harbor::TaskConfig;
use programgen_sdk::Tree;
use programgen_sdk::testing::MemoryTree;
use programgen_shell::{FaultKind, Grader, Python, Trace};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// `@R` stands for the reward's path.
fn trace_in(files: MemoryTree, script: &str) -> Trace {
    let task: Tree = files.file("tests/test.sh", script.replace("@R", "/logs/verifier/reward.txt")).into();
    let plan = TaskConfig::read(b"").config.plan(&|path| task.stat(path).is_ok());
    Grader::of(&task, &plan.steps[0]).unwrap().unwrap().trace(&|_| false)
}

fn trace(script: &str) -> Trace {
    let files = MemoryTree::new().file("tests/quiet.sh", "pytest\necho finished").file("tests/loud.sh", "pytest");
    trace_in(files.file("tests/grade.py", "exit(1)"), script)
}

const PAY: &str = "if [ $? -eq 0 ]; then echo 1 >@R; else echo 0 >@R; fi";

#[test]
fn a_status_that_is_lost_leaves_the_reward_constant() {
    for lost in [
        "pytest || true",
        "pytest\necho finished",
        "pytest 2>&1 | tee /logs/verifier/out.txt",
        "pytest &",
        "export out=$(pytest)",
        "run() { pytest; echo ran; }\nrun",
        "bash /tests/quiet.sh",
        "set -e\napt-get install -y jq\npip install pytest\ncd /app\npytest || :",
        "if [ \"$PWD\" = / ]; then exit 1; fi\npytest\nmkdir -p /tmp/x || true",
        "\u{feff}#!/bin/bash\r\npytest\r\ntrue\r",
    ] {
        assert_eq!(trace(&format!("{lost}\n{PAY}")).constant_reward.as_deref(), Some("1"), "{lost}");
    }
}

#[test]
fn so_does_writing_one_value_everywhere() {
    for (script, reward) in [
        ("python3 /tests/grade.py\necho 1 >@R", "1"),
        ("echo 1 >@R\npytest /tests", "1"),
        ("pytest; true; echo $(($? == 0)) >@R", "1"),
        ("if pytest >/dev/null; then echo 0; else echo 0; fi >@R", "0"),
        ("r=1; pytest && r=1; cd /logs/verifier; printf '%s\\n' $r | tee reward.txt", "1"),
        ("cat >/logs/verifier/reward.json <<E\n{\"a\": 1}\nE", "{\"a\": 1}"),
    ] {
        assert_eq!(trace(script).constant_reward.as_deref(), Some(reward), "{script}");
    }
}

#[test]
fn a_reward_that_may_vary_is_not_constant() {
    for kept in
        ["pytest", "set -o pipefail\npytest | tee /tmp/log", "out=$(pytest)", "bash /tests/loud.sh", "pip install a"]
    {
        assert_eq!(trace(&format!("{kept}\n{PAY}")).constant_reward, None, "{kept}");
    }
    for script in [
        "set -e\npytest\necho 1 >@R",
        "#!/bin/bash -e\ngrep -q a /app/a\necho 1 >@R",
        "set -e\npip install a\necho 1 >@R",
        "pytest; s=$?; echo $((s == 0)) >@R",
        "pytest || exit\necho 1 >@R",
        "echo 0 >@R\n/opt/grade",
        "echo 0 >@R\npytest && cp /tests/one @R",
        "trap 'echo 0 >@R' ERR\necho 1 >@R\npytest",
        "r=1; for t in /tests/*.sh; do $t || r=0; done; echo $r >@R",
        "n=0; pytest && ((n++)); echo $n >@R",
        "n=0; pytest && n+=1; echo $n >@R",
        "r=0; read r </tmp/score; echo $r >@R",
        "r=1; fail() { r=0; }; while read l; do case $l in a) fail;; esac; done </app/a; echo $r >@R",
        "pytest | tee /tmp/log; if [ ${PIPESTATUS[0]} -eq 0 ]; then echo 1; else echo 0; fi >@R",
        "echo $(pytest >/dev/null && echo 1 || echo 0) >@R",
        "if echo a >/app/made/probe; then echo 1; else echo 0; fi >@R",
        "source /opt/grade.sh\necho 1 >@R",
    ] {
        assert_eq!(trace(script).constant_reward, None, "{script}");
    }
    let writer = MemoryTree::new().file("tests/grade.py", "open('/logs/verifier/reward.txt', 'w')");
    assert_eq!(trace_in(writer, "echo 0 >@R\npython3 /tests/grade.py").constant_reward, None);
}

#[test]
fn faults_have_the_line_that_opens_them() {
    for (script, line, kind) in [
        ("a\nif b; then\n c\n", 2, FaultKind::Unclosed("if")),
        ("a\necho \"b\nc", 2, FaultKind::Unclosed("\"")),
        ("f() {\n a", 1, FaultKind::Unclosed("{")),
        ("a=$(b", 1, FaultKind::Unclosed("$(")),
        ("a &&\n", 1, FaultKind::Unclosed("&&")),
        ("while a; do\n b\nfi", 3, FaultKind::Stray("fi")),
        ("if a; then\n # b\nelse c; fi", 3, FaultKind::Stray("else")),
        ("cat <<E\na\n  E\nb", 3, FaultKind::UnendedDocument("E".into())),
    ] {
        let faults: Vec<_> = trace(script).faults.into_iter().map(|(_, fault)| (fault.line, fault.kind)).collect();
        assert_eq!(faults, [(line, kind)], "{script}");
    }
}

#[test]
fn valid_scripts_have_no_fault() {
    for script in [
        "echo if fi done \"it's\" ${#a} $# a#b # it's",
        "a=$(case $b in c) echo \")\";; (d|e) ;; esac)",
        "cat <<-'E' | a\n\tit's \"\n\tE\ncat <<E\nno end",
        "[[ $a =~ ^(b|c)\\\"$ && (d < e) ]] && f=(g 'h i'\n j)",
        "for ((i = 1 << 2; i > 0; i--)); do :; done; ((a) || (b))",
        "function f { echo `a \\`b\\`` $'\\''; }; diff <(a) >(b) 2>&1; echo \"${a//\\\"/}\" \"${a:-it's}\"",
        "a\nexit\n\"an archive follows",
    ] {
        assert_eq!(trace(script).faults, [], "{script}");
    }
}

#[test]
fn python_is_found_behind_launchers_variables_and_shells() {
    let first = |script: &str| {
        let trace = trace(script);
        trace.calls.iter().find_map(|call| match call.python()? {
            Python::Pytest(arguments) | Python::Unittest(arguments) => Some(call.locate(arguments.first()?)),
            Python::File(path) => Some(call.locate(path)),
            Python::Inline(line, source) => Some(format!("{line}:{}", source.trim())),
        })
    };
    for script in [
        "uv pip install pytest\nuvx --with pytest -p 3.12 pytest /tests/a.py",
        "cd \"$(dirname \"${BASH_SOURCE[0]}\")\" && timeout 5 python3 -I -m pytest a.py",
        "P='python3 -W ignore'; $P ${TEST_DIR:-/tests}/a.py",
        "unused() { python b.py; }; sudo -u me sh -ec 'python3 /tests/x/../a.py'",
    ] {
        assert_eq!(first(script).as_deref(), Some("/tests/a.py"), "{script}");
    }
    assert_eq!(first("n=2\npython3 - <<E\nprint($n, \"\\$\")\nE").as_deref(), Some("3:print(2, \"$\")"));
    assert_eq!(first("python3 -m py_compile /tests/a.py; command -v python3 a"), None);
}

#[test]
fn depth_and_growth_are_bounded() {
    assert!(trace("f() { f; f; }; f; echo 1 >@R").constant_reward.is_none());
    assert!(trace("source /tests/test.sh").is_cut_short);
    assert_eq!(trace(&"$(".repeat(50_000)).faults[0].1.kind, FaultKind::Unsupported);
    assert!(!trace(&format!("a=xx\n{}", "a=$a$a; b && c=$c$?\n".repeat(200))).is_cut_short);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_ends_with_faults_on_its_own_lines(
        text in "([ \n'\"`$(){}<>|&;#=!\\\\é-]|if |then |fi|case |in |esac|for |do |done|\\[\\[ |sh -c |A){0,40}"
    ) {
        let lines = text.matches('\n').count() as u32 + 1;
        prop_assert!(trace(&text).faults.iter().all(|(_, fault)| (1..=lines).contains(&fault.line)));
    }
}
