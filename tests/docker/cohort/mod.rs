//! `cohort add`, `replace` and `status`, on evidence from real runs.

mod history;
mod refusals;

use programgen_test_support::{Folder, Output, Programgen, Scratch, json, made_once, needs};

/// How many certified tasks there are.
const CERTIFIED: usize = 4;

const SOURCES: [[&str; 2]; 4] = [
    ["--original-repository", "a/old"],
    ["--original-commit", "0123abc"],
    ["--repository", "a/new"],
    ["--commit", "4567def"],
];

/// A folder with tasks at `NAME`, their evidence at `evidence/NAME`, and the cohort at `cohort`.
struct Site(Scratch);

impl Site {
    /// With the certified tasks `good0` and so on, and `bad`, which failed a quality check.
    fn new() -> Self {
        needs::docker();
        let made = made_once("cohort", &["fixtures/harbor/sound", file!()], |folder| {
            let site = Self(Scratch::new());
            for number in 0..CERTIFIED {
                site.verify(&format!("good{number}"), &[], |_| {}).exits(0);
            }
            site.verify("bad", &["--level", "quality"], break_quality).exits(1);
            folder.copy(site.0.join("."), "");
        });
        let site = Self(Scratch::new());
        site.0.copy(made.join("."), "");
        site
    }

    /// Makes another task from the sound fixture, and verifies it.
    fn verify(&self, name: &str, flags: &[&str], edit: impl FnOnce(&Folder)) -> Output {
        let task = self.0.copy(programgen_test_support::repository().join("fixtures/harbor/sound"), name);
        edit(task.append("instruction.md", &format!("\nThis is the task {name}.\n")));
        self.call(&[&["verify", name, "--quick", "--evidence", &format!("evidence/{name}")], flags].concat())
    }

    fn call(&self, arguments: &[&str]) -> Output {
        Programgen::new(arguments).current_dir(&self.0).run()
    }

    fn add(&self, name: &str, flags: &[&str]) -> Output {
        self.call(
            &[&["cohort", "add", "cohort", "--task", name, "--evidence", &format!("evidence/{name}")], flags].concat(),
        )
    }

    /// Gives each of [`SOURCES`] that `flags` lacks.
    fn replace(&self, original: &str, name: &str, flags: &[&str]) -> Output {
        let sources = SOURCES.into_iter().filter(|[flag, _]| !flags.contains(flag)).flatten();
        self.replace_with(original, name, &sources.chain(flags.iter().copied()).collect::<Vec<_>>())
    }

    fn replace_with(&self, original: &str, name: &str, flags: &[&str]) -> Output {
        let (old, new) = (format!("evidence/{original}"), format!("evidence/{name}"));
        let reason: &[&str] = if flags.contains(&"--reason") { &[] } else { &["--reason", "its image can't be built"] };
        let tasks = ["--original", original, "--original-evidence", &old, "--task", name, "--evidence", &new];
        self.call(&[&["cohort", "replace", "cohort"], &tasks[..], reason, flags].concat())
    }

    fn status(&self, flags: &[&str]) -> Output {
        self.call(&[&["cohort", "status", "cohort"], flags].concat())
    }
}

fn break_quality(task: &Folder) {
    task.append("environment/Dockerfile", "\nCOPY absent.txt /absent.txt\n");
}

#[test]
fn a_replacement_keeps_the_failure_the_reason_the_sources_and_the_certificate() {
    let site = Site::new();
    site.add("good0", &[]).exits(0).says("Accepted good0");
    site.replace("bad", "good1", &[]).exits(0).says("in the place of bad (harbor, a/old, 0123abc)");
    site.status(&[]).exits(0).says("2 accepted tasks, 1 replacement");

    let standing = &site.status(&["--format", "json"]).json_lines()[0];
    let replacement = &standing["replacements"][0];
    assert_eq!(replacement["failed_checks"], json!(["task-health"]));
    assert_eq!(replacement["reason"], "its image can't be built");
    assert_eq!([&replacement["accepted"]["repository"], &replacement["accepted"]["commit"]], ["a/new", "4567def"]);
    for (digest, file) in [
        (&replacement["original"]["result"], "evidence/bad/result.json"),
        (&replacement["accepted"]["certificate"], "evidence/good1/certificate.json"),
    ] {
        let hex = digest.as_str().unwrap().trim_start_matches("sha256:");
        assert_eq!(site.0.read(&format!("cohort/documents/{hex}.json")), site.0.read(file));
    }
    assert!(!site.0.read("cohort/cohort.jsonl").contains(site.0.to_str().unwrap()));
}

#[test]
fn concurrent_writers_lose_nothing_and_a_task_enters_once() {
    let site = Site::new();
    let codes: Vec<i32> = std::thread::scope(|scope| {
        let site = &site;
        let writers =
            (0..2 * CERTIFIED).map(|turn| scope.spawn(move || site.add(&format!("good{}", turn / 2), &[]).code));
        writers.collect::<Vec<_>>().into_iter().map(|writer| writer.join().unwrap()).collect()
    });
    assert!(codes.chunks(2).all(|pair| pair == [0, 1] || pair == [1, 0]), "{codes:?}");
    site.status(&[]).exits(0).says(&format!("{CERTIFIED} accepted tasks"));
}
