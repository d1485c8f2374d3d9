//! A grader's shell script, followed along every branch without running it.
//!
//! [`Grader::trace`] says which programs `test.sh` starts, and whether their results can change the reward. Whatever is
//! not understood counts as able to change it.

mod call;
mod grader;
mod outline;
mod parse;
mod run;
mod state;
mod syntax;

pub use call::{Call, Python, is_known};
pub use grader::{Grader, Trace, counted_steps};
pub use outline::{Outline, Statement, Written};
pub use parse::{Fault, FaultKind};
