//! A dataset with every sort of result, and the calls that report on it.

use crate::{Folder, Output, Programgen, Scratch};

/// Markup, terminal escapes, a direction override, an invisible letter, a link, and a character that XML can't hold.
const ODD_TEXT: &str = "</script><img src=x onerror=document.title=1>]]>\u{1b}[2J\u{202e}\u{9b}\u{e0041}[a](b)\u{ffff}";

/// Four tasks: one passes with a warning, two fail for one cause, and one is unverified.
pub fn dataset(scratch: &Scratch) -> Folder {
    let sound = scratch.fixture("harbor/sound");
    let copy = |name: &str| scratch.copy(&sound, &format!("my tasks/{name}"));
    copy("warned <b>é").append("tests/test.sh", &format!("pip install pytest==8 '{ODD_TEXT}'\n"));
    for name in ["crlf-1", "crlf-2"] {
        copy(name).replace("solution/solve.sh", "\n", "\r\n");
    }
    let bare = scratch.folder("my tasks/bare");
    bare.write("start.md", "Build it.").write("test_case_count.txt", "1");
    bare.write("test_commands.json", "[\"pytest\"]").write("test_files.json", "[\"tests\"]");
    scratch.folder("my tasks")
}

/// Verifies at level `quality`, from the scratch folder and into its `evidence`.
pub fn verify(scratch: &Scratch, tasks: &Folder, flags: &[&str]) -> Output {
    Programgen::new(["verify", "--level", "quality", "--evidence", "evidence"])
        .arg(tasks)
        .args(flags)
        .current_dir(scratch)
        .run()
}

pub fn report(scratch: &Scratch, arguments: &[&str]) -> Output {
    Programgen::new(["report"]).args(arguments).current_dir(scratch).run()
}
