//! Why signing in failed.

use std::io;
use std::path::PathBuf;

use hookcell::printable;
use rmcp::transport::auth::AuthError;

/// Why there is no token.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A login has no place to be stored.
    #[error("there is no home directory to keep the login in: give --state-dir")]
    NoHome,
    /// The login's file cannot be read or written.
    #[error("cannot use {}: {}", .0.display(), .1)]
    File(PathBuf, io::Error),
    /// The MCP server did not answer.
    #[error("the server cannot be reached: {0}")]
    Unreachable(String),
    /// The MCP server has no authorization server, and wants no token.
    #[error("the server does not ask for a sign-in, and names no authorization server")]
    NotOffered,
    /// A token or a secret would cross the network in the clear.
    #[error("{0} must be an https URL, or an http URL on this machine")]
    Insecure(&'static str),
    /// The authorization server takes only clients that it knows.
    #[error(
        "the authorization server registers no clients by itself: register one with it, and give --client-id"
    )]
    NoRegistration,
    /// The browser has no way back.
    #[error("the redirect URL must be like http://127.0.0.1:8765/callback, on this machine")]
    BadRedirect,
    /// The redirect's port is not to be had.
    #[error("cannot listen for the browser's redirect: {0}")]
    Listen(io::Error),
    /// The person, or the authorization server, said no.
    #[error("the sign-in was refused: {0}")]
    Refused(String),
    /// The browser never came back.
    #[error("nobody signed in within {0} minutes")]
    TimedOut(u64),
    /// The login cannot be renewed, or there is none.
    #[error("there is no login that the server accepts")]
    SignedOut,
    /// The exchange failed. The text may be the authorization server's own.
    #[error("{0}")]
    Protocol(String),
}

impl From<AuthError> for Error {
    fn from(error: AuthError) -> Self {
        match error {
            AuthError::AuthorizationRequired | AuthError::TokenRefreshRejected(_) => {
                Self::SignedOut
            }
            other => Self::Protocol(with_causes(&other)),
        }
    }
}

impl Error {
    /// What the proxy's client may be told. An authorization server's words have not been judged,
    /// so they go to stderr alone, less any of `secrets` that they repeat.
    pub(super) fn for_client<'a>(self, secrets: impl IntoIterator<Item = &'a str>) -> Self {
        let Self::Protocol(text) = self else {
            return self;
        };
        let hide = |text: String, secret| text.replace(secret, "[hidden]");
        tracing::warn!("{}", secrets.into_iter().fold(text, hide));
        Self::Protocol("the authorization server gave no token; the proxy's stderr says why".into())
    }
}

/// One printable line, since `reqwest` names the true cause only in an error's sources.
fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    printable(&Vec::from_iter(chain.map(ToString::to_string)).join(": ")).to_string()
}
