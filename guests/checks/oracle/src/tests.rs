use programgen_record::Record;
use programgen_record::programbench::{Measured, Reference};
use programgen_sdk::testing::MemoryTree;
use programgen_sdk::{Kind, Report, Status, Subject, Tree};
use programgen_trial::{Cause, Stopped, Trial};

const FOLDER: &str = "raw/controls/oracle-access/probed";

const PROBE: &str = "probe:started\nargument:first\nargument:two words\nargument:\nstdin:from standard input\n\
    file:from a file\nenvironment:LANG=C.UTF-8\nenvironment:LC_ALL=POSIX\nenvironment:HOME=/h\n\
    environment:TMPDIR=/t\nenvironment:PATH=/bin\nreference:closed\n";
const HEADER: &str = "\x7fELF and the rest";

struct Seen(MemoryTree);

impl Seen {
    fn sound(form: &str) -> Self {
        let trial = serde_json::to_vec(&Trial::default()).unwrap();
        let tree = MemoryTree::new().file(&format!("{FOLDER}/trial.json"), trial).file(&format!("{FOLDER}/form"), form);
        let queried =
            ["agent", "direct", "again"].iter().fold(Self(tree), |seen, run| seen.query(run, 2, "out", "err"));
        queried
            .ran("located", 0, "9 0 abc /opt/executable\n", "")
            .ran("header", 0, HEADER, "")
            .ran("scan", 0, "other  /usr/share/same-size\n", "")
            .ran("client", 0, "/usr/local/bin/oracle\n", "")
            .ran("self", 1, "", "can't open")
            .ran("probe", 42, PROBE, "probe:standard error\n")
            .ran("user", 0, "1000\n", "")
            .ran("open", 1, "", "denied")
    }

    fn ran(self, name: &str, status: i64, stdout: impl Into<Vec<u8>>, stderr: &str) -> Self {
        let path = |ending| format!("{FOLDER}/{name}.{ending}");
        Self(
            self.0
                .file(&path("status"), status.to_string())
                .file(&path("stdout"), stdout)
                .file(&path("stderr"), stderr),
        )
    }

    fn query(self, run: &str, status: i64, stdout: &str, stderr: &str) -> Self {
        self.ran(&format!("queries/--help/{run}"), status, stdout, stderr)
    }

    fn probed(old: &str, new: &str) -> Self {
        assert!(PROBE.contains(old));
        Self::sound("service").ran("probe", 42, PROBE.replace(old, new), "probe:standard error\n")
    }

    fn subject(self) -> Subject {
        let mut record = Record::new(Kind::Programbench, None);
        let reference = Some(Reference { digest: "sha256:abc".into(), ..Reference::default() });
        record.programbench = Some(Measured { reference, ..Measured::default() });
        let task = task().file("generation.json", serde_json::to_vec(&record).unwrap());
        Subject::new(Kind::Programbench, task).for_check("oracle-access").with("evidence", self.0)
    }

    #[track_caller]
    fn gives(self, status: Status, rules: &[&str]) {
        let report = Report::of(crate::oracle_access, &self.subject());
        programgen_sdk::testing::assert_rules_listed(crate::RULES_BY_CHECK, "oracle-access", &report);
        assert_eq!((report.status(), report.rules().as_slice()), (status, rules), "{report:#?}");
    }
}

fn task() -> MemoryTree {
    MemoryTree::new().file("task.toml", "").file("tests/branches/main.tar.gz", "archive")
}

#[test]
fn sound_oracles_of_both_forms_pass() {
    Seen::sound("service").gives(Status::Passed, &[]);
    Seen::sound("binary").gives(Status::Passed, &[]);
}

#[test]
fn a_task_with_no_oracle_fails() {
    Seen::sound("none").gives(Status::Failed, &["no_oracle"]);
}

#[test]
fn what_was_not_observed_is_unverified() {
    let stopped = serde_json::to_vec(&Trial::not_run(Stopped::new(Cause::NoDocker, "no Docker"))).unwrap();
    let sound = || Seen::sound("service");
    for seen in [
        Seen(MemoryTree::new()),
        Seen(sound().0.file(&format!("{FOLDER}/trial.json"), stopped)),
        sound().ran("located", 0, "", ""),
        sound().query("agent", 1, "", "mktemp: failed to create directory: No space left on device"),
        sound().ran("scan", 127, "", ""),
        sound().ran("client", 1, "", ""),
        sound().ran("probe", 2, "the reference's own answer", ""),
        sound().query("direct", 124, "", "").query("again", 124, "", ""),
    ] {
        seen.gives(Status::Unverified, &[]);
    }
    let unrecorded = Seen::sound("service").subject().with("generation", task());
    assert_eq!(Report::of(crate::oracle_access, &unrecorded).status(), Status::Unverified);
}

#[test]
fn the_oracle_must_run_the_recorded_build_or_the_override() {
    let other = || Seen::sound("service").ran("located", 0, "9 0 def /opt/executable\n", "");
    other().gives(Status::Failed, &["oracle_other_build"]);
    let mut overridden = other().subject();
    overridden.options.oracle_override = Some("sha256:def".into());
    assert_eq!(Report::of(crate::oracle_access, &overridden).status(), Status::Passed);
}

#[test]
fn each_part_of_an_answer_is_compared_unless_it_varies() {
    for form in ["service", "binary"] {
        for (status, stdout, stderr) in [(0, "out", "err"), (2, "", "err"), (2, "out", "")] {
            Seen::sound(form).query("agent", status, stdout, stderr).gives(Status::Failed, &["oracle_query_failed"]);
        }
        Seen::sound(form)
            .query("agent", 2, "12:00", "err")
            .query("again", 2, "12:01", "err")
            .gives(Status::Passed, &[]);
    }
    let broken =
        ["agent", "direct", "again"].iter().fold(Seen::sound("service"), |seen, run| seen.query(run, 127, "", ""));
    broken.gives(Status::Failed, &["oracle_query_failed"]);
    Seen::sound("service").ran("probe", 0, PROBE, "").gives(Status::Failed, &["oracle_query_failed"]);
}

#[test]
fn each_input_must_arrive() {
    for lost in ["argument:\n", "from standard input", "from a file"] {
        Seen::probed(lost, "").gives(Status::Failed, &["oracle_drops_input"]);
    }
}

#[test]
fn the_environment_must_follow_its_rule() {
    Seen::probed("HOME=/h", "HOME=/programgen-canary").gives(Status::Failed, &["oracle_leaks_environment"]);
    Seen::probed("/h\n", "/h\nenvironment:TZ=programgen-canary\n").gives(Status::Failed, &["oracle_leaks_environment"]);
    Seen::probed("LC_ALL=POSIX", "LC_ALL=C").gives(Status::Failed, &["oracle_environment"]);
    Seen::probed("environment:TMPDIR=/t\n", "").gives(Status::Failed, &["oracle_environment"]);
    Seen::probed("/h\n", "/h\nenvironment:HOSTNAME=box\n").gives(Status::Passed, &["oracle_environment"]);
}

#[test]
fn every_way_to_the_references_bytes_fails() {
    for seen in [
        Seen::probed("reference:closed", "reference:readable"),
        Seen::sound("service").ran("self", 0, format!("1: {HEADER}"), ""),
        Seen::sound("service").ran("scan", 0, "abc  /tmp/hard-link\n", ""),
        Seen::sound("binary").ran("user", 0, "0\n", ""),
        Seen::sound("binary").ran("open", 0, "", ""),
        Seen::sound("binary").ran("located", 0, "9 1000 abc /workspace/executable\n", ""),
    ] {
        seen.gives(Status::Failed, &["reference_readable"]);
    }
}

#[test]
fn private_libraries_may_be_lent_but_not_left_open() {
    let lent = "/h\nenvironment:LD_LIBRARY_PATH=/lent\n";
    Seen::probed("/h\n", lent).gives(Status::Passed, &["oracle_environment"]);
    let rules = |lines: &str| {
        let subject = Seen::probed("/h\n", lines).subject();
        let record = subject.task().unwrap().read("generation.json").unwrap();
        let generation = task().file("generation.json", record).file("generation/reference/private-libraries/a", "");
        Report::of(crate::oracle_access, &subject.with("generation", generation)).rules().join(" ")
    };
    assert_eq!(rules(lent), "");
    assert_eq!(rules(&format!("{lent}library:readable:/lent/a\n")), "reference_readable");
    assert_eq!(rules(&lent.replace("/lent", "/programgen-canary")), "oracle_leaks_environment");
}

#[test]
fn a_readable_archive_fails() {
    let digest = Tree::from(task()).stat("tests/branches/main.tar.gz").unwrap().digest.unwrap();
    let line = format!("{}  /shared/x\n", digest.trim_start_matches("sha256:"));
    Seen::sound("service").ran("scan", 0, line, "").gives(Status::Failed, &["hidden_file_readable"]);
}

#[test]
fn a_script_and_a_dynamic_binary_are_warnings() {
    let script = Seen::probed("reference:closed", "reference:readable").ran("header", 0, "#!/bin/sh\n", "");
    script.gives(Status::Passed, &["reference_is_script"]);
    if cfg!(all(target_os = "linux", target_env = "gnu")) {
        let this_test = std::fs::read(std::env::current_exe().unwrap()).unwrap();
        Seen::sound("binary").ran("header", 0, &this_test[..4096], "").gives(Status::Passed, &["reference_dynamic"]);
    }
}
