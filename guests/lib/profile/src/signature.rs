//! Parameter lists, and whether they accept a call.

use std::collections::BTreeSet;

use crate::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Position,
    Either,
    Keyword,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    pub passing: Passing,
    pub optional: bool,
}

impl Parameter {
    /// A parameter of Go or Rust, which has no default and can't be passed by name.
    pub fn required(name: &str) -> Self {
        Self { name: name.to_owned(), passing: Passing::Position, optional: false }
    }
}

/// Parameters without annotations, default values or the receiver.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub language: Language,
    pub parameters: Vec<Parameter>,
    /// The name of `*args` or `...rest`.
    pub rest: Option<String>,
    /// The name of `**kwargs`.
    pub keyword_rest: Option<String>,
}

/// The arguments of a call, without their values.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arguments {
    pub positional: usize,
    /// In JavaScript, the keys of object literals.
    pub keywords: BTreeSet<String>,
    /// Whether the call unpacks further arguments, which can't be counted.
    pub unpacks: bool,
}

/// Why a signature doesn't accept a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    TooMany { given: usize, most: usize },
    Keyword(String),
    Missing(String),
}

impl Signature {
    pub fn empty(language: Language) -> Self {
        Self { language, parameters: Vec::new(), rest: None, keyword_rest: None }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.parameters.iter().map(|parameter| parameter.name.as_str())
    }

    /// Every reason why the call doesn't fit. JavaScript has no keywords and requires no argument.
    pub fn refusals(&self, call: &Arguments) -> Vec<Refusal> {
        let mut refusals = Vec::new();
        let most = self.parameters.iter().filter(|parameter| parameter.passing != Passing::Keyword).count();
        if call.positional > most && self.rest.is_none() {
            refusals.push(Refusal::TooMany { given: call.positional, most });
        }
        if self.language == Language::JavaScript {
            return refusals;
        }
        let open = self.parameters.get(call.positional.min(most)..).unwrap_or_default();
        let named =
            |parameter: &Parameter, name: &str| parameter.passing != Passing::Position && parameter.name == name;
        for keyword in &call.keywords {
            if self.keyword_rest.is_none() && !open.iter().any(|parameter| named(parameter, keyword)) {
                refusals.push(Refusal::Keyword(keyword.clone()));
            }
        }
        for parameter in open.iter().filter(|parameter| !parameter.optional && !call.unpacks) {
            if !call.keywords.iter().any(|keyword| named(parameter, keyword)) {
                refusals.push(Refusal::Missing(parameter.name.clone()));
            }
        }
        refusals
    }
}

impl std::fmt::Display for Signature {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let passed = |passing: Passing| {
            let parameters = self.parameters.iter().filter(move |parameter| parameter.passing == passing);
            parameters.map(|parameter| format!("{}{}", parameter.name, if parameter.optional { "=..." } else { "" }))
        };
        let python = self.language == Language::Python;
        let mut parts: Vec<String> = passed(Passing::Position).collect();
        if python && !parts.is_empty() {
            parts.push("/".into());
        }
        parts.extend(passed(Passing::Either));
        match &self.rest {
            Some(rest) => parts.push(format!("{}{rest}", if python { "*" } else { "..." })),
            None if passed(Passing::Keyword).next().is_some() => parts.push("*".into()),
            None => {}
        }
        parts.extend(passed(Passing::Keyword));
        parts.extend(self.keyword_rest.iter().map(|rest| format!("**{rest}")));
        write!(f, "({})", parts.join(", "))
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::TooMany { given, most } => {
                let given = programgen_model::text::count(*given, "positional argument");
                write!(f, "the test passes {given}, and it takes {most}")
            }
            Self::Keyword(name) => write!(f, "the test passes `{name}=`, which it doesn't take"),
            Self::Missing(name) => write!(f, "the test leaves out `{name}`, which it requires"),
        }
    }
}
