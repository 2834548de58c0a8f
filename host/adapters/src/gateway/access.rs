//! Who may call the gateway.

use axum::http::HeaderMap;

use super::Refusal;
use crate::http::{ClientToken, headers};

/// The gateway's access rule: one token, and nothing for web pages.
pub struct Access(pub ClientToken);

impl Access {
    pub(super) fn refuse_browsers(&self, sent: &HeaderMap) -> Result<(), Refusal> {
        let why = "web pages may not call this gateway, and without a token it answers only to a loopback name";
        match headers::may_be_from_browser(sent, self.0.is_required()) {
            true => Err(Refusal::new(403, "browser", why)),
            false => Ok(()),
        }
    }

    pub(super) fn check_token(&self, sent: &HeaderMap) -> Result<(), Refusal> {
        // `Authorization` belongs to the upstream.
        let presented = headers::hookcell_token(sent);
        let why = "send the gateway's token, as `X-Hookcell-Token: <token>`";
        match !self.0.is_required() || self.0.matches(presented) {
            true => Ok(()),
            false => Err(Refusal::new(401, "unauthorized", why)),
        }
    }
}
