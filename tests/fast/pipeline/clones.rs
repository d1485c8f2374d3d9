//! A task and its evidence after a trip through git.

use programgen_test_support::{Programgen, Scratch};

use super::{run, task};

fn shell(scratch: &Scratch, script: &str) {
    Programgen::through("sh", ["-ec", script]).current_dir(scratch).run().exits(0);
}

/// A checkout `origin` whose root is a task, with its evidence in `e`.
fn verified_checkout(prepare: &str) -> Scratch {
    let scratch = Scratch::new();
    task(&scratch, "origin");
    let commit = "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm task";
    shell(&scratch, &format!("cd origin && chmod -R u=rwX,go=rX . && {prepare} && {commit}"));
    run(&scratch, "verify origin --level quality --evidence e").exits(0);
    scratch
}

#[test]
fn an_untouched_clone_audits_clean_under_the_usual_umasks() {
    let scratch = verified_checkout("true");
    assert!(!scratch.read("e/manifest.json").contains(".git"));
    shell(&scratch, "for mask in 022 002 077; do (umask $mask && git clone -q origin $mask); done");
    assert!(!run(&scratch, "audit e --task 022").exits(0).stdout.contains("umask"));
    run(&scratch, "audit e --task 002").exits(0).says("only in the group's write bit").says("certificate holds");
    run(&scratch, "audit e --task 077").exits(1).says("under umask 077").says("run `umask 022`").says("1 difference");

    scratch.chmod("002/tests/test.sh", 0o777);
    run(&scratch, "audit e --task 002").exits(1).says("tests/test.sh changed: recorded f0755, found f0777");
    scratch.write("022/tests/.git/HEAD", "");
    run(&scratch, "audit e --task 022").exits(1).says("tests/.git/HEAD is extra");
}

#[test]
fn what_git_does_not_keep_is_named() {
    let scratch = verified_checkout("mkdir environment/empty && chmod 600 instruction.md");
    shell(&scratch, "umask 022 && git clone -q origin clone");
    let audit = run(&scratch, "audit e --task clone");
    audit
        .exits(1)
        .says("environment/empty is missing; git keeps no empty folder")
        .says("no mode but the executable bit");
}
