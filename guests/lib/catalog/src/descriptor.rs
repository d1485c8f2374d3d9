//! Parses `task.yaml`, the descriptor of a ProgramBench task.

use serde::Deserialize;

use crate::SyntaxError;
use crate::catalog::or_default;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a mapping with `repository`, `commit` and `language`")]
pub struct Descriptor {
    pub repository: Option<String>,
    pub commit: Option<String>,
    pub language: Option<String>,
    /// The SHA-256 of each file that the grader deletes from a submission, in bare hex.
    #[serde(rename = "eval_clean_hashes", deserialize_with = "or_default")]
    pub guard_hashes: Vec<String>,
}

impl Descriptor {
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        let parsed = serde_saphyr::from_str::<Option<Self>>(text).map_err(|error| {
            SyntaxError::new(text, error.location().map_or(0, |location| location.line()), error.without_snippet())
        })?;
        parsed.ok_or_else(|| SyntaxError { message: "it is empty".into(), line: None })
    }

    /// Whether the guard lists a `sha256:HEX` digest. The list must spell it as `sha256sum` prints it.
    pub fn guards(&self, digest: &str) -> bool {
        digest.strip_prefix("sha256:").is_some_and(|hex| self.guard_hashes.iter().any(|listed| listed == hex))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_and_commits_made_of_digits_stay_text() {
        let descriptor = Descriptor::parse("commit: 0012345\r\neval_clean_hashes:\r\n- 00123e4\r\n").unwrap();
        assert_eq!(descriptor.commit.as_deref(), Some("0012345"));
        assert!(descriptor.guards("sha256:00123e4") && !descriptor.guards("sha256:00123"));
        assert!(Descriptor::parse("eval_clean_hashes:\n").unwrap().guard_hashes.is_empty());
    }

    #[test]
    fn errors_give_their_position() {
        let error = Descriptor::parse("language: c\neval_clean_hashes: {a: b}\n").unwrap_err();
        assert_eq!(error.line, Some(2), "{error:?}");
        assert!(error.message.contains("line 2"), "{error:?}");
        assert_eq!(Descriptor::parse("# nothing\n").unwrap_err().message, "it is empty");
    }
}
