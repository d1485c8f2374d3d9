//! A dynamically linked reference, whose library does all its work.

use programgen_test_support::programbench::{BASE_IMAGE, import_linked, linked_inputs};
use programgen_test_support::{Programgen, Scratch, Verification, docker, json, needs};

use super::in_container;

/// The reference image has the program, its library and an archive of that, all readable by anyone.
const INSTALL: &str = "COPY bin /opt/programgen-shout/bin\nCOPY lib other/libletters.a /opt/programgen-shout/lib/\n";

#[test]
fn a_reference_from_its_own_image_is_sound_until_an_image_offers_its_library() {
    needs::docker();
    let scratch = Scratch::new();
    let (inputs, task) = (linked_inputs(&scratch), scratch.folder("task"));
    let image = format!("programgen-test-shout:{}", std::process::id());
    inputs.write("Dockerfile", format!("FROM {BASE_IMAGE}\n{INSTALL}"));
    docker(&["build", "--quiet", "--network", "none", "--tag", &image, inputs.to_str().unwrap()]);
    let import = import_linked(&inputs, "/opt/programgen-shout/bin/shout", &task).args(["--reference-image", &image]);
    import.run().exits(0).says(&format!("from /opt/programgen-shout/lib/libletters.so.1 of {image}"));
    Programgen::new(["record"]).arg(&task).run().exits(0).says("4 tests: 4 active");

    let verify = |checks: &[&str]| {
        Verification::of(&task, &checks.iter().flat_map(|check| ["--only", *check]).collect::<Vec<_>>())
    };
    let sound = verify(&["oracle-access", "denominator"]);
    assert_eq!(sound.passed("denominator").passed("oracle-access").rules("oracle-access"), [""; 0]);
    assert_eq!(sound.check("oracle-access")["metrics"]["own_libraries"], json!(["libletters.so.1"]));

    task.copy(inputs.join("other/libletters.so.2"), "environment/docs/notes.dat");
    task.copy(inputs.join("lib/libletters.so.1"), "environment/docs/copy");
    task.copy(inputs.join("other/libletters.a"), "tests/kept");
    task.append("tests/Dockerfile", "COPY kept /opt/kept\n").replace("environment/oracle/Dockerfile", "RUN [", "# [");
    let unsound = verify(&["oracle-access", "agent-isolation"]);
    docker(&["image", "rm", &image]);
    assert_eq!(unsound.failed("agent-isolation", "reference_readable")["path"], "/docs/copy");
    unsound.failed("oracle-access", "other_build_readable");
    let findings = unsound.check("oracle-access")["findings"].to_string();
    for expected in [
        "the agent can read /docs/notes.dat, which contains a build of libletters.so.1",
        "a submission can read /opt/kept,",
        "a query of the oracle can read /opt/programgen-shout/lib/libletters.so.1, which is a copy",
    ] {
        assert!(findings.contains(expected), "{expected}: {findings}");
    }
}

#[test]
fn a_query_cannot_read_the_library_back() {
    needs::docker();
    let scratch = Scratch::new();
    let (inputs, task) = (linked_inputs(&scratch), scratch.folder("task"));
    import_linked(&inputs, "bin/shout", &task).run().exits(0);
    let script = r#"cp -R /given/environment/oracle /opt/oracle && install /given/environment/client.py /usr/local/bin/oracle
        sed -n '/^RUN chmod/,/}$/{s/^RUN //;p}' /opt/oracle/Dockerfile | sh
        python3 -I /opt/oracle/service.py &
        mkdir /work && cd /work && echo served >text
        for path in text ../libraries/libletters.so.1 /opt/oracle/reference/private-libraries/libletters.so.1 \
            /proc/self/{mem,exe,fd/3,fd/4,fd/5}; do oracle "$path" 2>/dev/null || true; done"#;
    assert_eq!(in_container(&task, script).exits(0).stdout, "SERVED\n");
}
