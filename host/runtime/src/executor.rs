//! Builds the tokio runtime for programs and bindings that have none.

use std::io;

use tokio::runtime::{Builder, Runtime};

/// Runs tasks on the caller's thread. It starts quickest, which suits a short command.
///
/// # Errors
/// If the operating system refuses what it needs.
pub fn single_threaded() -> io::Result<Runtime> {
    Builder::new_current_thread().enable_all().build()
}

/// Runs tasks on one thread for each core.
///
/// # Errors
/// If the operating system refuses what it needs.
pub fn multi_threaded() -> io::Result<Runtime> {
    Builder::new_multi_thread().enable_all().build()
}
