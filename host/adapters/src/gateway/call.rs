//! What the judges of a request and of its reply are told.

use axum::http::HeaderMap;
use axum::http::header::USER_AGENT;
use hookcell::Session;

use super::{Api, Purpose};

/// One request that carries a prompt.
#[derive(Clone)]
pub struct Call {
    /// The protocol of its route.
    pub api: Api,
    /// What its route is for.
    pub purpose: Purpose,
    /// The conversation that it belongs to.
    pub session: Session,
    /// If it opens that conversation: the link by which the next request finds the session. It is
    /// saved with the request's history.
    pub opening: Option<String>,
    /// The most that a judge may buffer, which is the policy's `max_context_mb`.
    pub max_bytes: usize,
    /// Its client answers a call of a tool that it lacks with an error, and asks the model again.
    pub answers_unknown_tools: bool,
}

/// Whether these are the headers of Claude Code or Codex. Other programs may crash on such a call.
pub(super) fn answers_unknown_tools(headers: &HeaderMap) -> bool {
    let agent = headers
        .get(USER_AGENT)
        .and_then(|agent| agent.to_str().ok());
    let agent = agent.unwrap_or_default().to_ascii_lowercase();
    agent.starts_with("claude-cli/") || agent.starts_with("codex")
}
