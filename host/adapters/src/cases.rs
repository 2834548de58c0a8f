//! Runs the cases of a `cases.toml` against a plugin or a whole policy, in the real sandbox.

mod case;
mod compare;
mod error;
mod file;
mod guest_log;
mod http;
mod runner;
mod subject;
mod timing;
mod value;

pub use case::{Case, Expectation};
pub use compare::Mismatch;
pub use error::{CaseError, CaseFileError};
pub use file::CaseFile;
pub use guest_log::GuestLog;
pub use runner::{CaseReport, Runner};
pub use subject::{Subject, config_of_one};
pub use timing::CallTimes;
