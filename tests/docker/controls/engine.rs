//! The engine layer, as other collectors use it.

use futures_util::TryStreamExt;
use programgen_docker::{Build, ContainerSpec, Engine, Exec};
use programgen_test_support::{docker, made_by, needs};
use programgen_tree::{Snapshot, Tree};
use programgen_trial::{Cause, MountKind};
use programgen_trials::{Action, HarborRunner, Options, Provided, Runner, Submission};

use super::Tiny;

fn file(path: &str, text: &str) -> Tree {
    Tree::from_files([(path.to_owned(), 0o644, text.into())])
}

/// One test, since its last line asks what this whole process left.
#[tokio::test]
async fn images_commands_and_submissions_work_and_leave_nothing() {
    needs::docker();
    let engine = Engine::connect(Default::default()).await.unwrap();
    images(&engine).await;
    commands(&engine).await;
    submission(&engine).await;
    engine.settle().await;
    assert_eq!(made_by(std::process::id()), [""; 0]);
}

async fn images(engine: &Engine) {
    let base = format!("programgen-test-base:{}", std::process::id());
    let build = |text: String| async move { engine.build(&Build::new(file("Dockerfile", &text))).await.unwrap() };
    let mut derived = Vec::new();
    for version in ["1", "2"] {
        let own = build(format!("FROM scratch\nCOPY Dockerfile /\nENV VERSION={version}\n")).await;
        docker(&["tag", &own.id, &base]);
        derived.push(build(format!("FROM {base}\nENV DERIVED=1\n")).await);
        docker(&["rmi", &base]);
        assert!(derived.last().unwrap().env.contains(&format!("VERSION={version}")), "a changed base is noticed");
    }
    let saved: Vec<_> = engine.save(&derived[0]).try_collect().await.unwrap();
    assert!(Tree::from_files([("tar".into(), 0o644, saved.concat())]).archive("tar").unwrap().is_file("manifest.json"));
}

async fn commands(engine: &Engine) {
    let container =
        engine.run(ContainerSpec::idle(&engine.image("programgen-fixtures:1").await.unwrap())).await.unwrap();
    let output =
        container.exec(Exec::bash("tee /made; ls /sys/class/net/*/address >&2; exit 4").stdin("fed")).await.unwrap();
    assert_eq!((output.exit_code, output.combined()), (Some(4), b"fed/sys/class/net/lo/address\n".to_vec()));
    assert_eq!(container.download("/bin/bash", 1000).await.unwrap_err().cause, Cause::OutputLimit);
    let copy = engine.create(ContainerSpec::idle(&container.commit().await.unwrap())).await.unwrap();
    assert_eq!(copy.read_file("/made", 1 << 20).await.unwrap().unwrap(), b"fed");
    assert_eq!(copy.read_file("/absent", 1 << 20).await.unwrap(), None);
}

async fn submission(engine: &Engine) {
    let task = Tiny::new().tests(&format!("cat /provided/word; {}", Tiny::PAYS_FOR_WORK));
    let tree = Snapshot::take(&task.task, &[]).unwrap().tree().clone();
    let runner = HarborRunner::new(engine.clone(), tree, Options::default()).unwrap();
    let actions = vec![Action::Run("touch /provided/new || touch /tmp/done".into())];
    let mount = Some(Provided { files: file("word", "given"), target: "/provided".into() });
    let run = runner.run(&Submission { actions, mount, ..Submission::default() }).await;
    assert_eq!(
        (run.files["tests.log"].as_slice(), run.files["verifier/reward.txt"].as_slice()),
        (&b"given"[..], &b"1\n"[..])
    );
    assert_eq!(run.trial.agent().unwrap().mounts[0].kind, MountKind::Provided);
}
