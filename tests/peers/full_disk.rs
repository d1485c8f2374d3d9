//! Evidence on a file system that fills up. Mounting one is a right that not every user has.

use programgen_test_support::{Programgen, Scratch, sound_task};

#[test]
fn a_full_disk_gives_no_pass_and_no_receipt() {
    let scratch = Scratch::new();
    sound_task(&scratch, "task");
    let script = "mkdir disk && unshare -rm sh -c 'mount -t tmpfs -o size=12k none disk && echo mounted || exit 99; \
        \"$0\" verify task --level quality --evidence disk/e; status=$?; ls disk/e; exit $status' \"$0\"";
    let output = Programgen::through("sh", ["-c", script]).arg(Programgen::binary()).current_dir(&scratch).run();
    assert!(output.stdout.contains("mounted"), "this test needs root or user namespaces, to mount: {}", output.stderr);
    output.exits(3).says("No space left on device");
    assert!(!output.stdout.contains("receipt.json\n") && !output.stdout.contains("passed: "), "{}", output.stdout);
}
