//! Runs the cases of a `cases.toml` against a plugin or a whole policy, in the real sandbox.

mod case;
mod compare;
mod error;
mod file;
mod runner;
mod subject;

pub use case::{Case, Expectation};
pub use compare::Mismatch;
pub use error::{CaseError, CaseFileError};
pub use file::CaseFile;
pub use runner::{CaseReport, GuestLog, Runner};
pub use subject::{Subject, config_of_one};
