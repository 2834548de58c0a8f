//! Why a server could not be started.

use std::ffi::OsString;
use std::io;

use hookcell::Blocked;

/// Why the proxy did not start its server.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The policy denied the start-up, or failed to judge it.
    #[error("the server was not started, since agent_startup was {0}")]
    StartupBlocked(Blocked),
    /// There is no way to reach a remote server, as when the system has no root certificates.
    #[error("cannot set up a client for the server")]
    Client(#[source] hookcell::BoxError),
    /// The operating system refused to start a process.
    #[error("cannot run {}", program.display())]
    Spawn {
        /// The server, or the shell that watches over it.
        program: OsString,
        /// The cause.
        source: io::Error,
    },
}
