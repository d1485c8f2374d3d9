use programgen_pytest::{Function, Span};

use crate::value::Origin;
use crate::{Claim, Kind};

/// One assertion, as a test reaches it.
#[derive(Clone, Copy)]
pub struct Assertion<'s> {
    pub claim: Claim,
    pub place: Span<'s>,
    /// The call in the test that leads to the assertion. It equals `place` if the assertion is in the test itself.
    pub via: Span<'s>,
    pub own: bool,
    /// Whether an `if` may skip the assertion.
    pub conditional: bool,
    /// Whether a loop over no items may skip the assertion.
    pub in_loop: bool,
    pub(crate) handling: Handling,
    pub(crate) error: Error,
    pub(crate) origin: Origin,
    /// Whether the assertion involves a golden file.
    pub(crate) golden: bool,
}

/// What becomes of an assertion's failure.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Handling {
    Propagates,
    /// The failure is caught, but the handler stores something that a later assertion may look at.
    Recorded,
    Swallowed,
}

/// What an assertion raises.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Error {
    Assertion,
    /// `pytest.fail`, which `except Exception` doesn't catch.
    Outcome,
    /// What `subprocess` raises under `check=True`.
    Process,
    /// Any other `raise`.
    Other,
}

impl Assertion<'_> {
    pub fn can_fail(&self) -> bool {
        !matches!(self.claim.kind, Kind::Trivial | Kind::Constant) && self.handling == Handling::Propagates
    }

    /// Whether the assertion always runs, and pins down something that is not a constant.
    pub fn is_precise(&self) -> bool {
        self.can_fail() && self.claim.is_precise() && !self.conditional && !self.in_loop && self.origin > Origin::Fixed
    }
}

/// What a function does, with all that it calls.
#[derive(Clone, Default)]
pub(crate) struct Effects<'s> {
    pub assertions: Vec<Assertion<'s>>,
    pub writes_golden: Option<Span<'s>>,
    pub reads_file: bool,
    /// The summaries of the helpers, fixtures and constants that it uses.
    pub uses: Vec<usize>,
    /// The first mention of a golden file in the function's own body.
    pub names_golden: Option<Span<'s>>,
    /// The condition of an `if` in the function's own body that asserts on both branches.
    pub asserts_either_way: Option<Span<'s>>,
}

/// All that the rules know of a test.
pub struct Facts<'s> {
    pub function: Function<'s>,
    pub(crate) effects: Effects<'s>,
    /// Whether a set-up that doesn't count for the test has an assertion that can fail.
    pub(crate) set_up_can_fail: bool,
}

impl<'s> Facts<'s> {
    /// The assertions in the order in which they run, with those of the test's fixtures last.
    pub fn assertions(&self) -> &[Assertion<'s>] {
        &self.effects.assertions
    }

    /// The assertions that can fail.
    pub(crate) fn live(&self) -> impl Iterator<Item = &Assertion<'s>> {
        self.assertions().iter().filter(|assertion| assertion.can_fail())
    }

    /// The first assertion that can fail and that makes this kind of claim.
    pub(crate) fn first(&self, kind: Kind) -> Option<&Assertion<'s>> {
        self.live().find(|assertion| assertion.claim.is(kind))
    }

    /// The first assertion that can fail, provided that all such assertions match.
    pub(crate) fn only(&self, matches: impl Fn(&Assertion) -> bool) -> Option<&Assertion<'s>> {
        self.live().next().filter(|_| self.live().all(matches))
    }
}
