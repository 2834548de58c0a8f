//! What the proxy reads in a token response.

use std::time::{SystemTime, UNIX_EPOCH};

use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, HeaderValue};
use rmcp::transport::auth::OAuthTokenResponse;
use serde::Deserialize;

use super::Error;

/// A token is renewed this long before it expires, or halfway through a shorter life.
const MARGIN_SECONDS: u64 = 30;

#[derive(Deserialize)]
pub struct Token {
    pub access_token: String,
    pub refresh_token: Option<String>,
    expires_in: Option<u64>,
    #[serde(skip)]
    received_at: u64,
}

impl Token {
    /// `received_at` is in seconds since 1970, and `None` means now.
    pub fn of(response: &OAuthTokenResponse, received_at: Option<u64>) -> Result<Self, Error> {
        let token = serde_json::to_value(response).and_then(serde_json::from_value::<Self>);
        Ok(Self {
            received_at: received_at.unwrap_or_else(now),
            ..token.map_err(|_| unusable())?
        })
    }

    pub fn is_due(&self) -> bool {
        let age = now().saturating_sub(self.received_at);
        (self.expires_in).is_some_and(|life| age >= life - MARGIN_SECONDS.min(life / 2))
    }

    /// Whether a request with these headers carried this token.
    pub fn is_in(&self, headers: &HeaderMap) -> bool {
        let sent = headers.get(AUTHORIZATION).map(HeaderValue::as_bytes);
        sent.and_then(|it| it.strip_prefix(b"Bearer ")) == Some(self.access_token.as_bytes())
    }

    pub fn added_to(&self, headers: &HeaderMap) -> Result<HeaderMap, Error> {
        let value = HeaderValue::try_from(format!("Bearer {}", self.access_token));
        let (mut value, mut headers) = (value.map_err(|_| unusable())?, headers.clone());
        value.set_sensitive(true);
        headers.insert(AUTHORIZATION, value);
        Ok(headers)
    }
}

fn unusable() -> Error {
    Error::Protocol("the authorization server's token does not fit in a header".into())
}

/// By the wall clock, which goes on while the machine sleeps and is the same in every process.
fn now() -> u64 {
    let since = SystemTime::now().duration_since(UNIX_EPOCH);
    since.unwrap_or_default().as_secs()
}
