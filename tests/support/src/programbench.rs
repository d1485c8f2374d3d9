//! The ProgramBench fixture: `reckon`, compiled here, then imported and recorded by the real commands.

use std::process::Command;

use crate::{Folder, Output, Programgen, made_once, needs, repository};

pub const BASE_IMAGE: &str = "programgen-fixtures:1";
const MADE_FROM: &[&str] = &["fixtures/programbench", file!()];

/// Which suite a task has.
#[derive(Clone, Copy, Debug)]
pub enum Size {
    /// 216 tests in eight categories. It passes under the default policy.
    Full,
    /// Six tests in three categories, for cheap defects. It passes under [`small_policy`].
    Small,
}

/// The `--config` under which a small task passes. It lowers gates, so the run is diagnostic.
pub fn small_policy() -> String {
    sources().join("small-policy.toml").to_str().unwrap().to_owned()
}

/// A copy of the imported and recorded task, at `task` in a folder. It is made once for each build of programgen.
pub fn task(folder: &Folder, size: Size) -> Folder {
    needs::docker();
    let made = made_once(&format!("programbench-{size:?}"), MADE_FROM, |folder| {
        import(&inputs(folder, size), &folder.folder("task")).run().exits(0);
        Programgen::new(["record"]).arg(folder.folder("task")).run().exits(0);
    });
    folder.copy(made.join("task"), "task")
}

/// What `import` takes, at `inputs` in a folder and free to edit: `reckon`, `units.table`, `docs` and `suite`.
pub fn inputs(folder: &Folder, size: Size) -> Folder {
    let program = made_once("reckon", MADE_FROM, |folder| compile(&sources().read("program/reckon.c"), folder));
    let inputs = folder.copy(program, "inputs");
    inputs.copy(sources().join("program/units.table"), "units.table");
    inputs.copy(sources().join("docs"), "docs");
    inputs.copy(sources().join(if matches!(size, Size::Full) { "suite" } else { "small-suite" }), "suite");
    inputs
}

/// The call that imports a folder of [`inputs`].
pub fn import(inputs: &Folder, out: &Folder) -> Programgen {
    let flags = [("--reference", "reckon"), ("--companion", "units.table"), ("--suite", "suite"), ("--docs", "docs")];
    let call =
        Programgen::new(["import", "programbench", "--base-image", BASE_IMAGE, "--language", "c", "--out"]).arg(out);
    flags.into_iter().fold(call, |call, (flag, name)| call.arg(flag).arg(inputs.join(name)))
}

/// Builds C source as `reckon` in a folder. It is static, since the base image's C library may be another.
pub fn compile(source: &str, folder: &Folder) {
    needs::program("cc");
    folder.write("reckon.c", source);
    let built =
        Command::new("cc").args(["-O1", "-static", "-s", "-o", "reckon", "reckon.c"]).current_dir(folder).output();
    Output::from(built.unwrap()).exits(0);
    folder.remove("reckon.c");
}

pub fn sources() -> Folder {
    Folder(repository().join("fixtures/programbench"))
}

/// What [`import_linked`] takes, at `inputs` in a folder: `bin/shout`, its library `lib/libletters.so.1`, `docs` and
/// `suite`. The program finds the library through its `RUNPATH`. `other/` has two more builds of the library.
pub fn linked_inputs(folder: &Folder) -> Folder {
    const BUILD: &str = r#"mkdir bin lib other
        cc -O1 -shared -fPIC -Wl,-soname,libletters.so.1 -o lib/libletters.so.1 letters.c
        cc -O1 -o bin/shout shout.c lib/libletters.so.1 -Wl,--no-as-needed -lm -Wl,-rpath,'$ORIGIN/../lib'
        sed 's/1\.0/2.0/' letters.c | cc -O2 -fPIC -c -o letters.o -x c -
        cc -shared -s -Wl,-soname,libletters.so.2 -o other/libletters.so.2 letters.o
        ar rc other/libletters.a letters.o"#;
    needs::program("cc");
    let built = made_once("shout", MADE_FROM, |folder| {
        let inputs = folder.copy(sources().join("linked"), "inputs");
        Output::from(Command::new("sh").args(["-ec", BUILD]).current_dir(&inputs).output().unwrap()).exits(0);
    });
    folder.copy(built.join("inputs"), "inputs")
}

/// The call that imports a folder of [`linked_inputs`], with a reference in that folder or at an absolute path.
pub fn import_linked(inputs: &Folder, reference: &str, out: &Folder) -> Programgen {
    let flags = [("--reference", reference), ("--suite", "suite"), ("--docs", "docs")];
    let call = Programgen::new(["import", "programbench", "--base-image", BASE_IMAGE, "--out"]).arg(out);
    flags.into_iter().fold(call, |call, (flag, name)| call.arg(flag).arg(inputs.join(name)))
}
