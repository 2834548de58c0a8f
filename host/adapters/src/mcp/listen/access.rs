//! Who may use the proxy, and with it the proxy's credential.

use std::net::IpAddr;

use axum::http::HeaderMap;

use super::refusal::Refusal;
use crate::http::{Token, TokenNeeded, headers};

/// The proxy's access rule: one token, and nothing for web pages.
pub struct Access(Option<Token>);

impl Access {
    /// With no `token`, any local process may call.
    ///
    /// # Errors
    /// If that is unsafe for a proxy that listens on `address`.
    pub fn new(token: Option<Token>, address: IpAddr) -> Result<Self, TokenNeeded> {
        TokenNeeded::check(token.as_ref(), address)?;
        Ok(Self(token))
    }

    pub(super) fn refuse_browsers(&self, sent: &HeaderMap) -> Result<(), Refusal> {
        match headers::may_be_from_browser(sent, self.0.is_some()) {
            true => Err(Refusal::Browser),
            false => Ok(()),
        }
    }

    pub(super) fn check_token(&self, sent: &HeaderMap) -> Result<(), Refusal> {
        // A client may keep `Authorization` to say who its user is.
        let own = headers::hookcell_token(sent);
        match self.0.is_none() || self.is_token(own) || self.is_token(headers::bearer(sent)) {
            true => Ok(()),
            false => Err(Refusal::NoToken),
        }
    }

    pub(super) fn is_token(&self, presented: Option<&str>) -> bool {
        let pair = self.0.as_ref().zip(presented);
        pair.is_some_and(|(token, presented)| token.matches(presented))
    }
}
