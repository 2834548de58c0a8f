//! Announces a new question to `approval.webhook`, with a link and no payload.

use std::time::Duration;

use futures_util::future::BoxFuture;
use hookcell_core::BoxError;
use tokio::task::JoinHandle;
use url::Url;

use super::queue::PendingApproval;
use crate::event::Events;
use crate::policy::WebhookConfig;

/// After this a receiver counts as down.
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub(crate) struct Announcer {
    pub webhook: WebhookConfig,
    /// Posts JSON. The HTTP client belongs to a higher layer.
    pub post: fn(Url, String) -> BoxFuture<'static, Result<(), BoxError>>,
    pub events: Events,
}

impl Announcer {
    /// Sends on a task of its own. A failure is only reported.
    pub(super) fn start(&self, pending: &PendingApproval) -> JoinHandle<()> {
        let link = self.webhook.link.replace("{id}", &pending.id);
        let body = serde_json::json!({
            "event": "approval_requested",
            // Chat services show this member, and read markup in it. So the agent chooses none of it.
            "text": format!("An agent's action needs approval: {link}"),
            "id": pending.id,
            "link": link,
            "asked_at": pending.asked_at,
            "expires_at": pending.expires_at,
            "interception_point": pending.request.interception_point,
            "session_id": pending.request.context.session_id(),
        });
        let sent = (self.post)(self.webhook.url.clone(), body.to_string());
        let (events, id, origin) = (
            self.events.clone(),
            pending.id.clone(),
            self.webhook.origin(),
        );
        tokio::spawn(async move {
            let sent = tokio::time::timeout(TIMEOUT, sent).await;
            if let Err(error) = sent.unwrap_or_else(|_| Err("it did not answer in time".into())) {
                events.fault(&format!(
                    "question {id} waits, but the webhook at {origin} was not told of it: {error}"
                ));
            }
        })
    }
}
