//! How the proxy signs in to a remote server. Its own client's token is never used for that.

use axum::http::{HeaderMap, StatusCode};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};

/// Why there is no credential. The client is shown its text, so that must hold no secret.
pub type CredentialError = Box<dyn std::error::Error + Send + Sync>;

/// The source of the headers with which the proxy signs in.
pub trait Credential: Send + Sync {
    /// The headers for the next request.
    fn headers(&self) -> BoxFuture<'_, Result<HeaderMap, CredentialError>>;

    /// The server answered 401 or 403 to a request with the headers `sent`, and `challenge` is its
    /// `WWW-Authenticate`. True if there is a new credential, with which the request is sent once more.
    fn renew<'a>(
        &'a self,
        sent: &'a HeaderMap,
        status: StatusCode,
        challenge: Option<&'a str>,
    ) -> BoxFuture<'a, Result<bool, CredentialError>>;
}

/// Fixed headers, which the operator gave.
impl Credential for HeaderMap {
    fn headers(&self) -> BoxFuture<'_, Result<HeaderMap, CredentialError>> {
        ready(Ok(self.clone())).boxed()
    }

    fn renew<'a>(
        &'a self,
        _: &'a HeaderMap,
        _: StatusCode,
        _: Option<&'a str>,
    ) -> BoxFuture<'a, Result<bool, CredentialError>> {
        ready(Ok(false)).boxed()
    }
}
