//! The agent's network: what `import` writes, what `closed-book` makes of it, and what a certificate states.

use programgen_test_support::official::Official;
use programgen_test_support::programbench::{self, Size};
use programgen_test_support::{Folder, Programgen, Scratch, Verification, json, nl2repo, sound_task};

/// The network is judged from the task's files, so this needs no engine.
fn closed_book(task: &Folder) -> Verification {
    let no_engine = format!("unix://{}", task.join("no-engine.sock").display());
    Programgen::new(["verify", "--only", "closed-book"]).arg(task).env("DOCKER_HOST", no_engine).verified()
}

#[test]
fn both_imports_close_the_network_unless_a_flag_opens_it() {
    let scratch = Scratch::new();
    let (package, program) = (nl2repo::PYTHON.inputs(&scratch), programbench::inputs(&scratch, Size::Small));
    let imports: [&dyn Fn(&Folder) -> Programgen; 2] =
        [&|out| nl2repo::PYTHON.import(&package, out), &|out| programbench::import(&program, out)];
    for (kind, import) in imports.into_iter().enumerate() {
        let imported = |flags: &[&str]| {
            let task = scratch.folder(&format!("task-{kind}-{}", flags.len()));
            import(&task).args(flags).run().exits(0);
            closed_book(&task)
        };
        let closed = imported(&[]);
        assert_eq!(closed.check("closed-book")["metrics"]["agent_network"]["mode"], "no-network");
        let allowed = imported(&["--allow-host", "api.model.test", "--allow-host", "*.models.test"]);
        let expected = json!({"mode": "allowlist", "allowed_hosts": ["*.models.test", "api.model.test"]});
        assert_eq!(allowed.check("closed-book")["metrics"]["agent_network"], expected);
        assert_eq!([closed.rules("closed-book"), allowed.rules("closed-book")], [[""; 0]; 2]);
        imported(&["--agent-online"]).failed("closed-book", "agent_online");
        imported(&["--allow-host", "pypi.org"]).failed("closed-book", "host_serves_software");

        let never = scratch.folder("never");
        import(&never).args(["--allow-host", "https://api.model.test/v1"]).run().exits(2).says("no scheme");
        import(&never).args(["--allow-host", "a.test", "--agent-online"]).run().exits(2).says("cannot be used with");
        assert!(!never.exists());
    }
}

#[test]
fn a_certificate_states_the_network_that_compose_really_gives() {
    let scratch = Scratch::new();
    let task = sound_task(&scratch, "task");
    let stated = || {
        let verified = Verification::of(&task, &["--level", "quality"]);
        Programgen::new(["audit"]).arg(&verified.evidence).arg("--task").arg(&task).run().exits(0);
        verified.evidence.json("certificate.json")["predicate"]["agent_network"].clone()
    };
    task.append("task.toml", "\n[environment]\nnetwork_mode = 'allowlist'\nallowed_hosts = ['API.model.test']\n");
    assert_eq!(stated(), json!({"mode": "allowlist", "allowed_hosts": ["api.model.test"]}));
    task.write("environment/docker-compose.yaml", "services:\n  main:\n    networks: [default]\n");
    assert_eq!(stated(), json!({"mode": "public", "allowed_hosts": []}));
}

#[test]
fn an_official_folder_states_no_network_so_closed_book_is_not_listed() {
    let official = Official::new();
    let verified = official.verify(&["--level", "quality"]);
    assert_eq!(verified.check("task-health")["metrics"]["agent_network"]["mode"], "unstated");
    let lists_closed_book = |verified: &Verification| {
        verified.result["checks"].as_array().unwrap().iter().any(|check| check["id"] == "closed-book")
    };
    assert!(!lists_closed_book(&verified));
    assert!(lists_closed_book(&official.verify(&["--level", "quality", "--target-package", "shout"])));
    Programgen::new(["audit"]).arg(&verified.evidence).arg("--task").arg(&official.task).run().exits(0);
}
