//! `report`, and `verify --format sarif|junit`.

mod command;
mod junit;
mod sarif;
mod text;

use programgen_test_support::report::{dataset, report, verify};
