//! Parses `tests.json`, the catalog of a ProgramBench task's branches and tests.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::SyntaxError;

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(expecting = "an object with `branches`")]
pub struct Catalog {
    /// Sorted by name.
    #[serde(deserialize_with = "named_branches")]
    pub branches: Vec<Branch>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(expecting = "a branch, which is an object with `tests`")]
pub struct Branch {
    #[serde(skip)]
    pub name: String,
    #[serde(default, deserialize_with = "or_default")]
    pub ignored: bool,
    #[serde(default, deserialize_with = "or_default")]
    pub ignore_reason: String,
    /// Every listed ID, ignored ones too.
    pub tests: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub ignored_tests: Vec<IgnoredTest>,
    /// The positions in `tests` of the tests that aren't ignored.
    #[serde(skip)]
    active: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(expecting = "an ignored test, which is an object with `name` and `reasons`")]
pub struct IgnoredTest {
    pub name: String,
    #[serde(default, deserialize_with = "or_default")]
    pub reasons: Vec<Reason>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(expecting = "a reason, which is an object with `id`")]
pub struct Reason {
    pub id: String,
}

/// One test of one branch. It is written `BRANCH/NAME`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestId<'a> {
    pub branch: &'a str,
    pub name: &'a str,
}

impl fmt::Display for TestId<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.branch, self.name)
    }
}

impl Catalog {
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        serde_json::from_str(text).map_err(|error| SyntaxError::new(text, error.line() as u64, &error))
    }

    /// The branches that the grader runs, even those in which every test is ignored.
    pub fn graded_branches(&self) -> impl Iterator<Item = &Branch> {
        self.branches.iter().filter(|branch| !branch.ignored)
    }

    /// The branches that have an active test.
    pub fn active_branches(&self) -> impl Iterator<Item = &Branch> {
        self.branches.iter().filter(|branch| branch.active_count() > 0)
    }

    /// The denominator: each test that is listed and not ignored, in a branch that isn't ignored.
    pub fn active(&self) -> impl Iterator<Item = TestId<'_>> {
        self.branches.iter().flat_map(Branch::active_ids)
    }

    pub fn active_count(&self) -> usize {
        self.branches.iter().map(Branch::active_count).sum()
    }

    pub fn listed_count(&self) -> usize {
        self.branches.iter().map(|branch| branch.tests.len()).sum()
    }
}

impl Branch {
    /// The names of the active tests, in the order listed, each once.
    pub fn active(&self) -> impl Iterator<Item = &str> {
        self.active.iter().filter_map(|position| self.tests.get(*position)).map(String::as_str)
    }

    pub fn active_ids(&self) -> impl Iterator<Item = TestId<'_>> {
        self.active().map(|name| TestId { branch: &self.name, name })
    }

    pub fn active_count(&self) -> usize {
        self.active.len()
    }

    fn named(mut self, name: String) -> Self {
        self.name = name;
        if !self.ignored {
            let mut seen = HashSet::with_capacity(self.tests.len());
            seen.extend(self.ignored_tests.iter().map(|test| test.name.as_str()));
            let first_mentions = self.tests.iter().enumerate().filter(|(_, name)| seen.insert(name.as_str()));
            self.active = first_mentions.map(|(position, _)| position).collect();
        }
        self
    }
}

/// Reads `null` as the empty value, as the SDK does.
pub(crate) fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(input: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}

/// Refuses a branch name that repeats, since JSON readers silently drop one of the two. Also refuses a name that isn't
/// a valid file name.
fn named_branches<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Branch>, D::Error> {
    struct Branches;

    impl<'de> Visitor<'de> for Branches {
        type Value = Vec<Branch>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object that maps names to branches")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut branches = BTreeMap::<String, Branch>::new();
            while let Some(name) = map.next_key::<String>()? {
                if matches!(name.as_str(), "" | "." | "..") || name.contains(|c: char| c == '/' || c.is_control()) {
                    return Err(A::Error::custom(format!("the branch name {name:?} can't be an archive's file name")));
                }
                if branches.contains_key(&name) {
                    return Err(A::Error::custom(format!("the branch `{name}` is defined twice")));
                }
                branches.insert(name, map.next_value()?);
            }
            Ok(branches.into_iter().map(|(name, branch)| branch.named(name)).collect())
        }
    }

    input.deserialize_map(Branches)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn active_tests_are_listed_once_and_ignored_nowhere() {
        let catalog = Catalog::parse(
            r#"{"branches": {
                "b": {"tests": ["x", "y", "x", "z"], "ignored_tests": [{"name": "y", "reasons": [{"id": "gold_fail"}]}]},
                "a": {"tests": ["y"], "ignored": null, "ignored_tests": null},
                "c": {"tests": ["x"], "ignored": true}}}"#,
        )
        .unwrap();
        assert_eq!(catalog.active().map(|id| id.to_string()).collect::<Vec<_>>(), ["a/y", "b/x", "b/z"]);
        assert_eq!((catalog.active_count(), catalog.listed_count()), (3, 6));
    }

    #[test]
    fn errors_give_their_position() {
        for (text, line, words) in [
            ("{\"branches\": {\n\"a\": {\"tests\": [\"x\",]}}}", 2, "trailing comma"),
            ("{\"branches\": {\"a\": {\"tests\": []},\n\n\"a\": {\"tests\": []}}}", 3, "defined twice"),
            ("{\"branches\": {\"../a\": {\"tests\": []}}}", 1, "file name"),
            ("{\"branches\": {\"a\":\n {}}}", 2, "missing field `tests`"),
            ("", 1, "EOF"),
        ] {
            let error = Catalog::parse(text).unwrap_err();
            assert!(error.line == Some(line) && error.message.contains(words), "{error:?}");
        }
    }
}
