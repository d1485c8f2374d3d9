//! Test IDs, which are JUnit's `classname.name`: `eval.tests.test_io.TestRead.test_empty[a.b]@group`.

/// The ID without its parameters and xdist group.
pub fn function(id: &str) -> &str {
    id.split(['[', '@']).next().unwrap_or(id)
}

/// The ID without its leading folders, which depend on pytest's root folder.
pub fn rootless(id: &str) -> &str {
    let id = id.strip_prefix("eval.").unwrap_or(id);
    id.strip_prefix("tests.").unwrap_or(id)
}

/// The test's module, spelled the same under any root. Empty if the ID names none.
pub fn module(id: &str) -> &str {
    let mut module = rootless(function(id)).rsplit_once('.').map_or("", |(owner, _)| owner);
    while let Some((outer, last)) = module.rsplit_once('.')
        && last.trim_start_matches('_').starts_with(char::is_uppercase)
    {
        module = outer;
    }
    module
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_ignores_root_classes_parameters_and_groups() {
        for id in [
            "eval.tests.test_io.test_a",
            "tests.test_io.TestRead.TestInner.test_a[x.y/é]",
            "test_io.ReadCase.test_a@slow.group",
        ] {
            assert_eq!(module(id), "test_io", "{id}");
        }
        assert_eq!(module("tests.cli.test_help.test_a"), "cli.test_help");
        assert_eq!(module("test_a[x.y]"), "");
    }
}
