//! Who may call which route.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method};
use axum::middleware::Next;
use axum::response::Response;

use super::refusal::Refusal;
use crate::http::limits::discard;
use crate::http::{ClientToken, Token, headers};

/// Whom a route is for.
#[derive(Clone, Copy)]
pub enum Role {
    Anyone,
    /// Either token will do.
    Monitor,
    Emitter,
    Approver,
}

/// The service's access rule: one token to emit, another to approve, and nothing for web pages.
pub struct Access {
    emitter: ClientToken,
    approver: Option<Token>,
}

/// One token would both emit and approve.
#[derive(Debug, thiserror::Error)]
#[error("the two tokens are the same, so an agent could approve its own actions: make another")]
pub struct SameTokens;

impl Access {
    /// With no `approver`, nobody may approve.
    ///
    /// # Errors
    /// If the two are the same.
    pub fn new(emitter: ClientToken, approver: Option<Token>) -> Result<Self, SameTokens> {
        if emitter.is_required() && emitter.get() == approver.as_ref() {
            return Err(SameTokens);
        }
        Ok(Self { emitter, approver })
    }

    pub(super) fn can_approve(&self) -> bool {
        self.approver.is_some()
    }

    fn check(&self, role: Role, method: &Method, sent: &HeaderMap) -> Result<(), Refusal> {
        let open_to_all = !self.emitter.is_required();
        if headers::may_be_from_browser(sent, !open_to_all) {
            return Err(Refusal::Browser);
        }

        let presented = headers::bearer(sent);
        let emits = self.emitter.matches(presented);
        let approver = self.approver.as_ref().zip(presented);
        let approves = approver.is_some_and(|(token, presented)| token.matches(presented));
        match role {
            Role::Approver if !self.can_approve() => return Err(Refusal::NoApprover),
            Role::Approver if approves => {}
            Role::Emitter | Role::Monitor if emits || open_to_all => {}
            Role::Monitor if approves => {}
            Role::Anyone => {}
            _ if emits || approves => return Err(Refusal::OtherToken),
            _ => return Err(Refusal::NoToken),
        }

        // This stops a form, even from a browser that sends none of the headers checked above.
        if method == Method::POST && !headers::is_json_or_untyped(sent) {
            return Err(Refusal::NotJson);
        }
        Ok(())
    }
}

/// The middleware that holds a route to its role.
pub async fn admit(
    State((access, role)): State<(Arc<Access>, Role)>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    if let Err(refusal) = access.check(role, request.method(), request.headers()) {
        discard(&mut request.into_body()).await;
        return Err(refusal);
    }
    Ok(next.run(request).await)
}
