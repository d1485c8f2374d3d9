//! Runs that are limited to what changed in a git checkout.

use std::os::unix::ffi::OsStrExt;

use programgen_test_support::{Output, Programgen, Scratch, json, repository, run};

const VERIFY: &str = "verify repo/set --level layout --format json";

/// A checkout `repo` whose folder `set` has these tasks, after a script and a first commit with the tag `base`.
fn checkout(tasks: &[&str], before_commit: &str) -> Scratch {
    let scratch = Scratch::new();
    for name in tasks {
        scratch.copy(repository().join("fixtures/harbor/sound"), &format!("repo/set/{name}"));
    }
    shell(&scratch, &format!("git init -q\n{before_commit}\ngit add -A && git commit -qm base && git tag base"));
    scratch
}

#[track_caller]
fn shell(scratch: &Scratch, script: &str) {
    let identity = "git() { command git -c user.name=test -c user.email=test@example.com \"$@\"; }";
    let shell = Programgen::through("sh", ["-ec", &format!("{identity}\n{script}")]);
    shell.current_dir(&scratch.join("repo")).run().exits(0);
}

fn names(output: &Output) -> Vec<String> {
    output.json_lines().iter().map(|result| result["task"]["name"].as_str().unwrap().to_owned()).collect()
}

fn changed(scratch: &Scratch) -> Output {
    run(scratch, &format!("{VERIFY} --changed-since base"))
}

#[test]
fn every_kind_of_difference_selects_its_task_and_no_other() {
    let odd = "odd \"näme\"\n*";
    let different =
        ["assumed", "committed", "deleted", "from", "mode", odd, "renamed", "staged", "to", "unstaged", "untracked"];
    let same = ["ignored", "mode-2", "removed", "reverted", "touched"];
    let scratch = checkout(&[&different[..], &same].concat(), "echo '*.log' >.gitignore; echo x >set/from/notes");
    shell(
        &scratch,
        "cd set; for task in committed reverted; do echo >>$task/instruction.md; done; git commit -qam next
        git show base:./reverted/instruction.md >reverted/instruction.md
        git update-index --assume-unchanged assumed/instruction.md
        for task in assumed staged unstaged odd*; do echo >>\"$task/instruction.md\"; done; git add staged
        git mv from/notes to; git mv renamed renamed-now; rm -r deleted/solution removed
        chmod +x mode/instruction.md; touch -d 2001-01-01 touched/task.toml; touch ignored/a.log ../README.md",
    );
    std::fs::write(scratch.join("repo/set/untracked").join(std::ffi::OsStr::from_bytes(b"-\xff")), "").unwrap();
    let index = || std::fs::read(scratch.join("repo/.git/index")).unwrap();
    let before = index();
    assert_eq!(names(&changed(&scratch)), different.map(|name| name.replace("renamed", "renamed-now")));
    assert!(index() == before);
}

#[test]
fn no_change_is_success_even_with_evidence_in_the_tasks() {
    let scratch = checkout(&["a", "b"], "");
    run(&scratch, VERIFY).exits(0);
    let output = run(&scratch, &format!("{VERIFY} --changed-since base --evidence e"));
    assert_eq!(output.exits(0).says("left out 2 tasks that had not changed").stdout, "");
    for call in ["audit e --task repo/set", "merge e", "report e --out -"] {
        run(&scratch, call).exits(0);
    }
    run(&scratch, "verify repo/set/a --changed-since base").exits(0).says("a has not changed");
    scratch.remove("repo/set/a/instruction.md");
    run(&scratch, "verify repo/set/a --changed-since base --level layout").exits(1);
}

#[test]
fn a_task_that_git_cannot_speak_for_counts_as_changed() {
    let scratch = checkout(&["ignored", "same"], "echo ignored >.gitignore; ln -s ../../elsewhere set/outside");
    scratch.copy(scratch.join("repo/set/same"), "elsewhere");
    assert_eq!(names(&changed(&scratch)), ["ignored", "outside"]);
}

#[test]
fn a_linked_task_changes_with_its_files_and_with_each_link_to_it() {
    let links = "mkdir pool; mv set/* pool; ln -s 2 pool/current
        for link in 1:edited current:moved 4:same 5:lost; do ln -s ../pool/${link%:*} set/${link#*:}; done";
    let scratch = checkout(&["1", "2", "3", "4", "5"], links);
    shell(&scratch, "echo >>pool/1/instruction.md; ln -sfn 3 pool/current; rm -r pool/5");
    assert_eq!(names(&changed(&scratch)), ["edited", "lost", "moved"]);
}

#[test]
fn a_submodule_is_compared_task_by_task_and_no_configured_program_runs() {
    let inner = "(cd set/sub; git init -q; git add -A; git commit -qm inner)";
    let scratch = checkout(&["a", "b", "sub/c", "sub/d"], inner);
    scratch.script("trap", &format!("#!/bin/sh\ntouch {}/sprung; cat", scratch.display()));
    let traps = "trap=$PWD/../trap
        for repository in . set/sub; do (
          cd $repository; echo '* filter=one diff=one' >.git/info/attributes; cp $trap .git/hooks/post-index-change
          git config extensions.worktreeConfig true; git config --worktree filter.one.clean $trap
          for key in core.fsmonitor core.pager diff.external diff.one.textconv; do git config $key $trap; done
        ); done
        touch -d 2001-01-01 set/b/task.toml set/sub/d/task.toml; echo >>set/a/task.toml; echo >>set/sub/c/task.toml";
    shell(&scratch, traps);
    assert_eq!(names(&changed(&scratch)), ["a", "sub/c"]);
    shell(&scratch, "git config filter.a=b.clean x");
    changed(&scratch).exits(2).says("can't be turned off");
    assert!(!scratch.join("sprung").exists());
    shell(&scratch, "git status >/dev/null </dev/null; test -e ../sprung");
}

#[test]
fn a_stale_pin_is_reported_only_by_a_change_that_could_cause_it() {
    let scratch = checkout(&["a"], "");
    let pin = format!("[dataset]\nname = 'o/d'\n[[tasks]]\nname = 'o/a'\ndigest = 'sha256:{}'\n", "0".repeat(64));
    scratch.write("repo/set/dataset.toml", pin);
    changed(&scratch).exits(3).says("dataset.toml#a");
    shell(&scratch, "git add -A; git commit -qm pin; git tag -f base; touch set/README.md");
    changed(&scratch).exits(0);
    scratch.append("repo/set/a/instruction.md", "\n");
    assert_eq!(names(&changed(&scratch)).len(), 2);
}

#[test]
fn a_wrong_commit_or_place_is_refused_with_its_cause() {
    let scratch = checkout(&["a"], "");
    shell(&scratch, "git commit -qm next --allow-empty; git clone -q --depth 1 file://$PWD ../shallow; cp -a set ..");
    for (call, cause) in [
        ("repo --changed-since=bsae", "\"bsae\" is not a commit"),
        ("repo --changed-since=--all", "is not a commit"),
        ("repo --changed-since=base..HEAD", "name one branch"),
        ("shallow --changed-since=HEAD~", "the clone is shallow"),
        ("set --changed-since=HEAD", "set is not in a git checkout"),
        ("repo shallow --changed-since=HEAD", "more than one git checkout"),
    ] {
        run(&scratch, &format!("verify {call} --evidence e")).exits(2).says(cause);
    }
    assert!(!scratch.join("e").exists());
    run(&scratch, "verify shallow --changed-since HEAD").exits(0);
}

#[test]
fn partial_evidence_says_so_and_can_be_completed() {
    let scratch = checkout(&["a", "b"], "");
    scratch.append("repo/set/a/instruction.md", "\n");
    run(&scratch, &format!("{VERIFY} --changed-since base --evidence e")).exits(0);
    assert_eq!(scratch.json("e/batch.json")["unchanged"], json!(["b"]));
    run(&scratch, "audit e --task repo/set").exits(0).says("left out 1 task");
    assert_eq!(names(run(&scratch, "merge e --format json --out merged").exits(0)), ["a"]);
    assert_eq!(scratch.json("merged/batch.json"), scratch.json("e/batch.json"));

    scratch.copy(scratch.join("repo/set/b"), "repo/set/c");
    run(&scratch, "audit e --task repo/set").exits(3).says("has no evidence");
    run(&scratch, &format!("{VERIFY} --evidence e --resume")).exits(0).says("reused 1 earlier verdict: a");
    assert!(!run(&scratch, "audit e --task repo/set").exits(0).stderr.contains("left out"));
}

#[test]
fn resuming_for_a_change_keeps_the_verdicts_that_are_still_current() {
    let scratch = checkout(&["a", "b", "c"], "");
    run(&scratch, &format!("{VERIFY} --evidence e")).exits(0);
    shell(&scratch, "echo >>set/c/task.toml; git commit -qam next; echo >>set/a/task.toml");
    assert_eq!(names(&run(&scratch, &format!("{VERIFY} --changed-since HEAD --evidence e --resume"))), ["a"]);
    assert_eq!(names(run(&scratch, "merge e --format json").exits(0)), ["a", "b"]);
    run(&scratch, "audit e --task repo/set").exits(0).says("left out 1 task");
}

#[test]
fn a_hook_verifies_the_tasks_of_its_files_and_of_deleted_ones_and_leaves_nothing() {
    let scratch = checkout(&["a", "b", "c", "d"], "");
    shell(&scratch, "git rm -q set/b/instruction.md; touch set/d/draft");
    let hook = "verify --level full --files-of . --level layout --files-of set --format json --";
    let output = run(&scratch.join("repo"), &format!("{hook} README.md set/a/task.toml set/a/tests/test.sh"));
    assert_eq!(names(output.exits(1)), ["a", "b"]);
    assert_eq!(names(&run(&scratch.join("repo"), hook)), ["b"]);
    assert!(!scratch.join("repo/set/a/.programgen-verification").exists());
}
