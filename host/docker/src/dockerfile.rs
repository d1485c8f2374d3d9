//! What the host needs to know of a Dockerfile before and after BuildKit builds it.

use programgen_dockerfiles::dockerfile::{Dockerfile, statements};

/// Flags that BuildKit gained after Docker 20.10.
const NEWER_FLAGS: &[&str] = &["checksum", "exclude", "keep-git-dir", "link", "parents", "start-interval", "unpack"];

/// Lists the outside images that a Dockerfile names before its first fault. `None` if only a build can name all its
/// inputs.
pub(crate) fn outside_images(file: &Dockerfile) -> Option<Vec<String>> {
    let is_unknown = file.has_unknown_inputs || (file.is_foreign && file.fault.is_some());
    let names = file.images.iter().map(|image| image.name.clone());
    (!is_unknown).then(|| names.filter(|name| !name.eq_ignore_ascii_case("scratch")).collect())
}

/// Names the Dockerfile feature that caused `error`, if a newer engine would have accepted it.
pub(crate) fn newer_syntax(text: &str, error: &str, has_here_documents: bool) -> Option<String> {
    let error = error.to_lowercase();
    if let Some(flag) = NEWER_FLAGS.iter().find(|flag| error.contains(&format!("unknown flag: {flag}"))) {
        return Some(format!("`--{flag}`"));
    }
    let used = statements(text).is_ok_and(|all| all.iter().any(|statement| !statement.here_documents.is_empty()));
    (used && !has_here_documents && error.contains("parse error")).then(|| "here-documents".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outside_images_are_listed_only_if_all_are_known() {
        let images = |text: &str| outside_images(&Dockerfile::parse(text.as_bytes()));
        assert_eq!(images("FROM a:1\nRUN --mount=from=b,target=/b true\nFROM scratch").unwrap(), ["a:1", "b"]);
        assert_eq!(images("FROM a\nMISSPELT").unwrap(), ["a"]);
        assert_eq!(images("ARG BASE\nFROM $BASE"), None);
        assert_eq!(images("# syntax=example.org/other\nbuild: all"), None);
    }

    #[test]
    fn only_an_old_engine_is_blamed_for_a_here_document() {
        let (text, error) =
            ("FROM a\nRUN <<EOF\ntrue\nEOF", "dockerfile parse error line 3: unknown instruction: TRUE");
        assert_eq!(newer_syntax(text, error, false).as_deref(), Some("here-documents"));
        assert_eq!(newer_syntax(text, error, true), None);
        assert_eq!(newer_syntax("FROM a\nTRUE", error, false), None);
        assert_eq!(newer_syntax("", "parse error line 2: Unknown flag: link", false).as_deref(), Some("`--link`"));
    }
}
