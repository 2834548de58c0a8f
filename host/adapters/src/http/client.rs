//! The client through which a proxy reaches its upstream.

use std::error::Error;
use std::time::Duration;

use reqwest::{Client, Url};

use super::headers::is_loopback;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// Below the idle limit of common load balancers, so that a request seldom meets a connection that is closing.
const IDLE_TIMEOUT: Duration = Duration::from_secs(50);

/// No client can be set up.
#[derive(Debug, thiserror::Error)]
#[error("cannot set up TLS ({0}): install the system's CA certificates, or set SSL_CERT_FILE")]
pub struct ClientError(String);

/// A pooled client for `url`, which follows no redirect and sends no request twice.
///
/// It trusts the system's roots, and obeys `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY`
/// unless `url` is loopback: a proxy's loopback is not ours.
///
/// # Errors
/// If TLS may be needed and the system has no roots.
pub fn client(url: &Url) -> Result<Client, ClientError> {
    choose_ciphers();
    let mut builder = Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_idle_timeout(IDLE_TIMEOUT);
    if url.host_str().is_some_and(is_loopback) {
        builder = builder.no_proxy();
        if url.scheme() == "http" {
            builder = builder.tls_certs_only([]);
        }
    }
    builder.build().map_err(|error| ClientError(cause(error)))
}

/// What went wrong at bottom. It leaves out the URL, whose query may hold a secret.
pub fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut innermost: &dyn Error = &error;
    while let Some(source) = innermost.source() {
        innermost = source;
    }
    innermost.to_string()
}

/// This must come before any `reqwest` client is built, here or in a library.
pub(crate) fn choose_ciphers() {
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds anywhere"
    )]
    rustls::crypto::ring::default_provider()
        .install_default()
        .ok();
}
