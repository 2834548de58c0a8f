//! Who may use the proxy, and with it the proxy's credential.

use axum::http::HeaderMap;

use super::refusal::Refusal;
use crate::http::{ClientToken, headers};

/// The proxy's access rule: one token, and nothing for web pages.
pub struct Access(pub ClientToken);

impl Access {
    pub(super) fn refuse_browsers(&self, sent: &HeaderMap) -> Result<(), Refusal> {
        match headers::may_be_from_browser(sent, self.0.is_required()) {
            true => Err(Refusal::Browser),
            false => Ok(()),
        }
    }

    pub(super) fn check_token(&self, sent: &HeaderMap) -> Result<(), Refusal> {
        // A client may keep `Authorization` to say who its user is.
        let own = headers::hookcell_token(sent);
        match !self.0.is_required() || self.0.matches(own) || self.0.matches(headers::bearer(sent))
        {
            true => Ok(()),
            false => Err(Refusal::NoToken),
        }
    }
}
