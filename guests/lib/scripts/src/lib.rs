//! The commands in a task's shell scripts, and what they download. Nothing is run, and no branch is decided:
//! a command that is written anywhere in a script counts.

mod command;
pub mod downloads;
pub mod installs;
mod lexer;
mod quiet;
mod trial;

pub use command::{Command, Shell};
pub use trial::{MAX_SCRIPT_BYTES, Phase, Script, Shebang, trial_scripts};
