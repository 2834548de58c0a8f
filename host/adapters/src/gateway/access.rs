//! Who may call the gateway.

use std::net::IpAddr;

use axum::http::HeaderMap;

use super::Refusal;
use crate::http::{Token, TokenNeeded, headers};

/// The gateway's access rule: one token, and nothing for web pages.
pub struct Access(Option<Token>);

impl Access {
    /// With no `token`, any local process may call.
    ///
    /// # Errors
    /// If that is unsafe for a gateway that listens on `address`.
    pub fn new(token: Option<Token>, address: IpAddr) -> Result<Self, TokenNeeded> {
        TokenNeeded::check(token.as_ref(), address)?;
        Ok(Self(token))
    }

    pub(super) fn refuse_browsers(&self, sent: &HeaderMap) -> Result<(), Refusal> {
        let why = "web pages may not call this gateway, and without a token it answers only to a loopback name";
        match headers::may_be_from_browser(sent, self.0.is_some()) {
            true => Err(Refusal::new(403, "browser", why)),
            false => Ok(()),
        }
    }

    pub(super) fn check_token(&self, sent: &HeaderMap) -> Result<(), Refusal> {
        // `Authorization` belongs to the upstream.
        let presented = headers::hookcell_token(sent);
        let is_presented = |token: &Token| presented.is_some_and(|text| token.matches(text));
        let why = "send the gateway's token, as `X-Hookcell-Token: <token>`";
        match self.0.as_ref().is_none_or(is_presented) {
            true => Ok(()),
            false => Err(Refusal::new(401, "unauthorized", why)),
        }
    }
}
