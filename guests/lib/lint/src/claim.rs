/// What an assertion says, in the terms that the rules tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Claim {
    pub kind: Kind,
    pub negated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// The assertion is true whatever the program does.
    Trivial,
    /// The assertion compares constants. Beside other assertions, it only checks the test's own inputs.
    Constant,
    /// Fails if it is reached.
    Failure,
    ExitZero,
    /// Any other comparison of the exit status.
    ExitCode,
    ExitAmong,
    /// `len(x) > N`, or output that is not empty.
    LengthBound,
    /// `len(x) == N`, or an upper bound.
    Length,
    /// One length against another.
    RelativeLength,
    Digits,
    /// Equal to the empty string.
    Empty,
    Equal,
    Ordered,
    ShortSubstring,
    /// A longer substring, or a member of a collection.
    Contains,
    /// A pattern, prefix or suffix.
    Matches,
    FileExists,
    /// `A or B`.
    Either,
    /// `all(…)`, or negated `any(…)`, over something that may be empty.
    EveryOrNone,
    /// Like `EveryOrNone`, over something that has items.
    Every,
    Raises,
    /// Truth, type, or something else that says little.
    Vague,
    /// An assertion in code that is outside the suite, or that was too deep to follow.
    Opaque,
}

impl Claim {
    pub fn is(self, kind: Kind) -> bool {
        self.kind == kind && !self.negated
    }

    /// Whether the claim pins down some of what the program did. Other claims are constant, coarse or unknown.
    pub fn is_precise(self) -> bool {
        !self.negated && matches!(self.kind, Kind::Equal | Kind::Contains | Kind::Matches | Kind::Every)
    }

    pub(crate) fn negated_if(self, negate: bool) -> Self {
        Self { negated: self.negated != negate, ..self }
    }
}

impl From<Kind> for Claim {
    fn from(kind: Kind) -> Self {
        Self { kind, negated: false }
    }
}
