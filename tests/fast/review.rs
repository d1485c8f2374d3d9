//! The `[review]` table of a policy.

use programgen_test_support::{Programgen, Scratch};

#[test]
fn a_reviewer_that_contradicts_itself_is_a_wrong_call() {
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    let endpoint = "provider = 'openai'\nmodel = 'm'";
    for (table, cause) in [
        (format!("{endpoint}\ncommand = ['cat']"), "both `command` and `provider`"),
        (endpoint.into(), "also needs `base_url`"),
        (format!("{endpoint}\nbase_url = 'localhost'"), "must start with https://"),
        (format!("{endpoint}\nbase_url = 'http://me:secret@localhost'"), "no user, password or query"),
        ("api_key_env = 'sk-secret'".into(), "not the key"),
    ] {
        scratch.write("policy.toml", format!("[review]\n{table}"));
        let output = Programgen::new(["verify", "--level", "layout", "--config"])
            .arg(scratch.join("policy.toml"))
            .arg(&task)
            .run();
        assert!(!output.exits(2).says(cause).stderr.contains("secret"));
    }
}
