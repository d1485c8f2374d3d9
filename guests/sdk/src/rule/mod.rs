//! Rules: the names under which checks report findings, each with a page for `programgen explain`.

#[doc(hidden)]
pub mod section;
#[cfg(test)]
mod tests;

use crate::{Finding, Severity};

/// Declares rules, and a group of them for [`export_checks!`](crate::export_checks) to list.
///
/// A rule's doc comment is its page. The first paragraph is the summary, and the next ones say why the rule matters.
/// `### Example` and `### Fix` follow. A page that lacks one of the four parts doesn't compile.
///
/// ```ignore
/// programgen_sdk::rules! {
///     const RULES: Rules;
///
///     /// The task has no README.md.
///     ///
///     /// Reviewers read it to learn what the task tests.
///     ///
///     /// ### Example
///     /// The task's folder has a `README.txt` only.
///     ///
///     /// ### Fix
///     /// Add a `README.md` beside `task.toml`.
///     #[rule(id = "no_readme")]
///     const NO_README: Rule;
/// }
/// ```
///
/// With `#[rule(id = "...", waivable = true)]`, waiving the rule doesn't make a run diagnostic, even in a gate.
///
/// The compiler warns of a rule that no code reports, and of a group that no check lists.
#[macro_export]
macro_rules! rules {
    // Each constant starts and ends with the caller's own tokens. Otherwise the compiler would not warn of an unused
    // rule.
    (
        $group_start:tt $(($group_scope:tt))? $($group_word:ident)+ : Rules $group_end:tt
        $(
            $(#[doc = $line:literal])+
            #[rule(id = $id:literal $(, waivable = $waivable:literal)?)]
            $start:tt $(($scope:tt))? $($word:ident)+ : Rule $end:tt
        )+
    ) => {
        $($(#[doc = $line])+ $start $(($scope))? $($word)+: $crate::Rule = $crate::Rule::declared($id) $end)+

        $(#[doc = concat!("- `", $id, "`")])+
        $group_start $(($group_scope))? $($group_word)+: $crate::Rules = $crate::Rules::Pages(&[$({
            const TEXT: &str = concat!($($line, "\n"),+);
            const _: () = assert!(
                $crate::rule::is_complete(TEXT),
                concat!("the page of `", $id, "` needs a summary, a reason, `### Example` and `### Fix`, in that order"),
            );
            $crate::rule::Page { id: $id, text: TEXT, waivable: false $(|| $waivable)? }
        }),+]) $group_end
    };
}

/// One kind of finding. [`rules!`](crate::rules) declares it.
///
/// It has only the rule's id. The page is in the group, which no running code uses, so a component stores it once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rule(&'static str);

impl Rule {
    #[doc(hidden)]
    pub const fn declared(id: &'static str) -> Self {
        Self(id)
    }

    pub const fn id(self) -> &'static str {
        self.0
    }

    #[allow(clippy::disallowed_methods, reason = "here a declared rule becomes a finding's id")]
    pub fn finding(self, severity: Severity, message: impl Into<String>) -> Finding {
        Finding::new(severity, self.0, message)
    }

    /// A finding that fails its check.
    pub fn error(self, message: impl Into<String>) -> Finding {
        self.finding(Severity::Error, message)
    }

    pub fn warning(self, message: impl Into<String>) -> Finding {
        self.finding(Severity::Warning, message)
    }

    pub fn note(self, message: impl Into<String>) -> Finding {
        self.finding(Severity::Note, message)
    }
}

/// What `programgen explain` knows of a rule.
#[derive(Clone, Copy, Debug)]
pub struct Page {
    pub id: &'static str,
    /// The lines of the doc comment, each with the space that follows `///`.
    pub text: &'static str,
    pub waivable: bool,
}

/// A group of rules, with their pages. Use a group only in constants, or the pages are compiled into the check's code
/// too.
#[derive(Clone, Copy, Debug)]
pub enum Rules {
    /// What one [`rules!`](crate::rules) declares.
    Pages(&'static [Page]),
    /// The rules of several groups.
    All(&'static [Rules]),
    /// See [`Rules::only`].
    Only(&'static Rules, &'static [Rule]),
    /// See [`Rules::except`].
    Except(&'static Rules, &'static [Rule]),
}

impl Rules {
    /// A part of this group, for a check that reports only these rules of it.
    pub const fn only(&'static self, rules: &'static [Rule]) -> Self {
        self.require(rules);
        Self::Only(self, rules)
    }

    /// This group without these rules.
    pub const fn except(&'static self, rules: &'static [Rule]) -> Self {
        self.require(rules);
        Self::Except(self, rules)
    }

    /// The page of the rule with this id, if the group has that rule.
    pub const fn page(&self, id: &str) -> Option<&'static Page> {
        match *self {
            Self::Pages(mut pages) => {
                while let [page, rest @ ..] = pages {
                    if is_same(page.id.as_bytes(), id.as_bytes()) {
                        return Some(page);
                    }
                    pages = rest;
                }
                None
            }
            Self::All(mut groups) => {
                while let [group, rest @ ..] = groups {
                    if let Some(page) = group.page(id) {
                        return Some(page);
                    }
                    groups = rest;
                }
                None
            }
            Self::Only(group, rules) if is_among(id, rules) => group.page(id),
            Self::Except(group, rules) if !is_among(id, rules) => group.page(id),
            Self::Only(..) | Self::Except(..) => None,
        }
    }

    const fn require(&self, mut rules: &[Rule]) {
        while let [rule, rest @ ..] = rules {
            assert!(self.page(rule.0).is_some(), "`only` or `except` names a rule that is not in the group");
            rules = rest;
        }
    }
}

const fn is_among(id: &str, mut rules: &[Rule]) -> bool {
    while let [rule, rest @ ..] = rules {
        if is_same(rule.0.as_bytes(), id.as_bytes()) {
            return true;
        }
        rules = rest;
    }
    false
}

/// Whether a page has its four parts, with text in each.
#[doc(hidden)]
pub const fn is_complete(page: &str) -> bool {
    let mut rest = page.as_bytes();
    let mut dividers: &[&str] = &["\n\n", "\n ### Example\n", "\n ### Fix\n"];
    while let [divider, later @ ..] = dividers {
        match split_once(rest, divider.as_bytes()) {
            Some((part, after)) if !part.trim_ascii().is_empty() => rest = after,
            _ => return false,
        }
        dividers = later;
    }
    !rest.trim_ascii().is_empty()
}

// The standard library's comparisons and searches can't run at compile time.

const fn split_once<'a>(text: &'a [u8], divider: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let mut at = 0;
    while at + divider.len() <= text.len() {
        if text[at] == divider[0] {
            let (before, rest) = text.split_at(at);
            let (found, after) = rest.split_at(divider.len());
            if is_same(found, divider) {
                return Some((before, after));
            }
        }
        at += 1;
    }
    None
}

const fn is_same(one: &[u8], other: &[u8]) -> bool {
    if one.len() != other.len() {
        return false;
    }
    let mut at = 0;
    while at < one.len() && one[at] == other[at] {
        at += 1;
    }
    at == one.len()
}
