//! `import programbench` with a dynamically linked reference whose library lies with it, which takes no Docker.

use programgen_test_support::programbench::{import_linked, linked_inputs};
use programgen_test_support::{Folder, Programgen, Scratch, json};

const LIBRARY: &str = "lib/libletters.so.1";
const PRIVATE: &str = "private-libraries/libletters.so.1";

fn import(inputs: &Folder, task: &Folder) -> Programgen {
    import_linked(inputs, "bin/shout", task).env("DOCKER_HOST", "unix:///nonexistent")
}

#[test]
fn a_library_on_the_runpath_or_among_the_companions_becomes_private_and_guarded() {
    for is_companion in [false, true] {
        let scratch = Scratch::new();
        let (inputs, task) = (linked_inputs(&scratch), scratch.folder("task"));
        let mut call = import(&inputs, &task);
        if is_companion {
            scratch.copy(inputs.join(LIBRARY), "given/libletters.so.1.0");
            scratch.link("given/libletters.so.1", "libletters.so.1.0");
            inputs.remove(LIBRARY);
            call = call.arg("--companion").arg(scratch.join("given"));
        }
        call.run().exits(0).says("0 companions, 1 private library").says("the program's own");

        let measured = &task.json("generation.json")["programbench"];
        assert_eq!(measured["own_libraries"], json!(["libletters.so.1"]));
        let companions = measured["reference"]["companions"].as_object().unwrap();
        assert_eq!(companions.keys().collect::<Vec<_>>(), [PRIVATE]);
        assert!(task.read("tests/task.yaml").contains(&companions[PRIVATE].as_str().unwrap()[7..]));
        assert!(task.join("environment/oracle/reference").join(PRIVATE).is_file());
        assert!(!task.read("generation.json").contains(scratch.to_str().unwrap()));
    }
}

#[test]
fn a_general_library_is_private_but_not_the_programs_own() {
    let scratch = Scratch::new();
    let (inputs, task) = (linked_inputs(&scratch), scratch.folder("task"));
    import(&inputs, &task).args(["--general-library", "letters"]).run().exits(0).says("1 private library");
    assert!(task.json("generation.json")["programbench"]["own_libraries"].is_null());
}

#[test]
fn bad_input_is_named_and_leaves_nothing() {
    type Edit = fn(&Folder) -> &Folder;
    let cases: [(Edit, &[&str], &str); 5] = [
        (|inputs| inputs.remove(LIBRARY), &[], "needs the library libletters.so.1"),
        (|inputs| inputs.write(LIBRARY, "\x7fELF and no more"), &[], "can't look into --base-image"),
        (|inputs| inputs.write("docs/x", std::fs::read(inputs.join(LIBRARY)).unwrap()), &[], "or a library of it"),
        (|inputs| inputs, &["--own-library", "libm"], "besides the C library it loads libletters.so.1"),
        (|inputs| inputs, &["--reference-image", "a\nRUN b"], "is not an image's name"),
    ];
    for (edit, flags, message) in cases {
        let scratch = Scratch::new();
        let (inputs, task) = (linked_inputs(&scratch), scratch.folder("task"));
        import(edit(&inputs), &task).args(flags).run().exits(2).says(message);
        assert!(!task.exists(), "{message}");
    }
}
