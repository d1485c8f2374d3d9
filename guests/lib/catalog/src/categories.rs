//! Which part of the program each test covers.

use std::collections::BTreeMap;

use crate::{Catalog, Measured, TestId, ids};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CategorySource {
    /// The categories come from the record's map.
    Record,
    /// Each test's module is its category.
    Module,
}

pub struct Categories<'a> {
    map: Option<&'a BTreeMap<String, String>>,
}

impl<'a> Categories<'a> {
    pub fn new(measured: Option<&'a Measured>) -> Self {
        Self { map: measured.map(|measured| &measured.categories).filter(|map| !map.is_empty()) }
    }

    pub fn source(&self) -> CategorySource {
        if self.map.is_some() { CategorySource::Record } else { CategorySource::Module }
    }

    /// A test's category. A test that the record's map leaves out has none, since using its module would add a category
    /// that nobody named.
    pub fn of(&self, test: TestId<'a>) -> Option<&'a str> {
        let Some(map) = self.map else {
            return Some(ids::module(test.name)).filter(|module| !module.is_empty());
        };
        let scopes = std::iter::successors(Some(ids::function(test.name)), |scope| Some(scope.rsplit_once('.')?.0));
        let mut scopes = [test.name].into_iter().chain(scopes);
        let category = scopes.find_map(|scope| {
            let spellings = [scope, scope.strip_prefix("eval.").unwrap_or(scope), ids::rootless(scope)];
            let in_branch = spellings.iter().find_map(|scope| map.get(&format!("{}/{scope}", test.branch)));
            in_branch.or_else(|| spellings.iter().find_map(|scope| map.get(*scope)))
        });
        category.map(|category| category.trim()).filter(|category| !category.is_empty())
    }

    /// How many active tests each category has. Names that differ only in letter case are one category.
    pub fn active(&self, catalog: &'a Catalog) -> BTreeMap<&'a str, usize> {
        let mut exact = BTreeMap::<&str, usize>::new();
        catalog.active().filter_map(|test| self.of(test)).for_each(|name| *exact.entry(name).or_default() += 1);
        let mut folded = BTreeMap::<String, (&str, usize)>::new();
        for (name, count) in exact {
            folded.entry(name.to_lowercase()).or_insert((name, 0)).1 += count;
        }
        folded.into_values().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_specific_key_names_the_category() {
        let map = [("test_io", "io"), ("eval.tests.test_io.test_a", "a"), ("b/eval.tests.test_io.test_a[1.5]", "one")];
        let measured = Measured { categories: map.map(|(k, v)| (k.into(), v.into())).into(), ..Measured::default() };
        let of = |branch, name| Categories::new(Some(&measured)).of(TestId { branch, name });
        assert_eq!(of("b", "eval.tests.test_io.test_a[1.5]"), Some("one"));
        assert_eq!(of("c", "eval.tests.test_io.test_a[1.5]"), Some("a"));
        assert_eq!(of("c", "eval.tests.test_io.TestB.test_b"), Some("io"));
        assert_eq!(of("c", "eval.tests.test_other.test_b"), None);
    }
}
