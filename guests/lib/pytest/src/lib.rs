//! A Python test suite as pytest sees it, read without running it.
//!
//! [`Suite::find`] leads from a catalog ID to its definition. Files are parsed when they are first needed.

mod collect;
mod definition;
mod find;
mod fixtures;
mod id;
mod misplaced;
mod module;
mod names;
mod scope;
mod suite;

pub use collect::Collected;
pub use definition::{Class, Function, Span, last_name};
pub use find::{Test, Unresolved};
pub use fixtures::Fixture;
pub use id::TestId;
pub use module::{Code, MAX_FILE_BYTES, Module, Unparsed};
pub use names::Item;
pub use ruff_python_ast as ast;
pub use ruff_text_size::{Ranged, TextRange};
pub use suite::Suite;
