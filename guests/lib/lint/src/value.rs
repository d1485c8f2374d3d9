//! What is known of a Python value without running anything. There are few such values, so helpers memoise well.

use crate::{Claim, Kind};

/// A substring with fewer characters is short.
pub(crate) const SHORT_CHARS: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Value {
    pub form: Form,
    pub origin: Origin,
    pub golden: Golden,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    Unknown,
    /// Unknown, but passed for a parameter that defaults to `None`.
    Present,
    None,
    Bool(bool),
    Zero,
    Number,
    EmptyText,
    ShortText,
    LongText,
    /// Text of unknown length.
    Text,
    /// A collection that has items.
    Items,
    /// A collection that has items, all of which are short texts.
    ShortTexts,
    /// A collection that may be empty.
    Collection,
    ExitCode,
    Length,
    /// A file of expected output that is open for writing.
    ExpectedFile,
    Claim(Claim),
    /// An index into the analyzer's objects.
    Object(u32),
}

/// Where a value comes from. A value that is made from several others has the greatest of their origins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Origin {
    Literal,
    /// Set before the program runs: a module's constant or a test's parameter.
    Fixed,
    Unknown,
    Program,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Golden {
    No,
    /// Read or computed from a golden file.
    Derived,
    Path,
}

impl Value {
    pub const UNKNOWN: Self = Self::new(Form::Unknown, Origin::Unknown);

    pub const fn new(form: Form, origin: Origin) -> Self {
        Self { form, origin, golden: Golden::No }
    }

    pub const fn literal(form: Form) -> Self {
        Self::new(form, Origin::Literal)
    }

    pub fn text(characters: usize) -> Self {
        Self::literal(match characters {
            0 => Form::EmptyText,
            1..SHORT_CHARS => Form::ShortText,
            _ => Form::LongText,
        })
    }

    pub fn shaped(self, form: Form) -> Self {
        Self { form, ..self }
    }

    pub fn claiming(self, claim: impl Into<Claim>) -> Self {
        self.shaped(Form::Claim(claim.into()))
    }

    pub fn at_least(self, origin: Origin) -> Self {
        Self { origin: self.origin.max(origin), ..self }
    }

    /// A value that is computed from this value, and so is no longer a path.
    pub fn derived(self) -> Self {
        Self { form: Form::Unknown, golden: self.golden.min(Golden::Derived), ..self }
    }

    /// A value that is computed from both values.
    pub fn with(self, other: Self) -> Self {
        Self { form: Form::Unknown, origin: self.origin.max(other.origin), golden: self.golden.max(other.golden) }
    }

    /// A value that may be either of the two.
    pub fn or(self, other: Self) -> Self {
        let form = match (self.form, other.form) {
            (one, other) if one == other => one,
            (object @ Form::Object(_), _) | (_, object @ Form::Object(_)) => object,
            _ => Form::Unknown,
        };
        self.with(other).shaped(form).at_least(Origin::Fixed)
    }

    /// The value of a variable that may have been assigned again.
    pub fn unsettled(self) -> Self {
        let form = if matches!(self.form, Form::None | Form::Bool(_)) { Form::Unknown } else { self.form };
        self.shaped(form).at_least(Origin::Fixed)
    }

    pub fn has_items(self) -> bool {
        matches!(self.form, Form::Items | Form::ShortTexts | Form::ShortText | Form::LongText)
            || self.form == Form::Unknown && self.origin == Origin::Fixed
    }

    pub fn item(self) -> Self {
        self.shaped(if self.form == Form::ShortTexts { Form::ShortText } else { Form::Unknown }).at_least(Origin::Fixed)
    }

    /// Which way an `if` on this value goes, if that is certain.
    pub fn truth(self) -> Option<bool> {
        match self.form {
            Form::Bool(truth) => Some(truth),
            Form::None => Some(false),
            Form::Present | Form::Items | Form::ShortTexts => Some(true),
            Form::Claim(Claim { kind: Kind::Trivial, negated }) => Some(!negated),
            Form::Zero | Form::EmptyText if self.origin == Origin::Literal => Some(false),
            Form::Number | Form::ShortText | Form::LongText if self.origin == Origin::Literal => Some(true),
            _ => None,
        }
    }

    /// What `assert` says of this value.
    pub fn claim(self) -> Claim {
        match (self.form, self.origin, self.truth()) {
            (Form::Claim(claim), ..) => claim,
            (_, Origin::Literal, Some(truth)) => Claim::from(Kind::Trivial).negated_if(!truth),
            (Form::ExitCode, ..) => Claim::from(Kind::ExitZero).negated_if(true),
            (Form::Text | Form::Length | Form::Collection, ..) => Kind::LengthBound.into(),
            _ => Kind::Vague.into(),
        }
    }
}
