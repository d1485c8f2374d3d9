//! The records that programgen's host and its checks exchange, and the facts that both must agree on.

mod declaration;
mod finding;
#[doc(hidden)]
pub mod glob;
mod kind;
pub mod language;
mod options;
pub mod paths;
pub mod policy;
pub mod task;
pub mod text;

pub use declaration::{CheckDeclaration, ControlDeclaration, Declaration, RuleDeclaration, Switch};
pub use finding::{Finding, Severity, Status};
pub use kind::{Kind, Level};
pub use options::RunOptions;
pub use policy::Policy;

/// Defines an enum that is written as one of a fixed set of words, in JSON, in messages and on the command line.
#[macro_export]
#[doc(hidden)]
macro_rules! word_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        $(#[$meta])*
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let found = Self::ALL.iter().find(|known| known.as_str().eq_ignore_ascii_case(text.trim()));
                found.copied().ok_or_else(|| format!("`{text}` is not one of {}", [$($word),+].join(", ")))
            }
        }
    };
}
