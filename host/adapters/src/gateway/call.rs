//! What the judges of a request and of its reply are told.

use axum::http::HeaderMap;
use axum::http::header::USER_AGENT;
use hookcell::{Json, JsonRef, Session, SessionError};

use super::links::Links;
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
    /// How the next request finds that session, if the client names none.
    pub links: Option<Links>,
    /// The most that a judge may buffer, which is the policy's `max_context_mb`.
    pub max_bytes: usize,
    /// Its client answers a call of a tool that it lacks with an error, and asks the model again.
    pub answers_unknown_tools: bool,
    /// Its client parses the reply's text as JSON.
    pub parses_text: bool,
}

impl Call {
    /// As [`Links::note_unanswered`].
    pub(super) async fn note_unanswered(&self) -> Result<(), SessionError> {
        match &self.links {
            Some(links) => links.note_unanswered().await,
            None => Ok(()),
        }
    }
}

/// Whether a request of any of the APIs asks for its answer in JSON, and its client would fail on
/// other text. Pydantic AI asks the model again then, and fails on a refusal instead.
pub(super) fn parses_text(headers: &HeaderMap, request: &Json) -> bool {
    const FORMATS: [&str; 4] = [
        "/response_format/type",
        "/text/format/type",
        "/output_config/format/type",
        "/output_format/type",
    ];
    let formats = FORMATS
        .iter()
        .filter_map(|at| request.view().pointer(at).ok()?);
    let mut formats = formats.filter_map(JsonRef::as_str);
    formats.any(|format| format.starts_with("json"))
        && !user_agent(headers).starts_with("pydantic-ai/")
}

/// Whether these are the headers of Claude Code or Codex. Other programs may crash on such a call.
pub(super) fn answers_unknown_tools(headers: &HeaderMap) -> bool {
    let agent = user_agent(headers);
    agent.starts_with("claude-cli/") || agent.starts_with("codex")
}

fn user_agent(headers: &HeaderMap) -> String {
    let agent = headers
        .get(USER_AGENT)
        .and_then(|agent| agent.to_str().ok());
    agent.unwrap_or_default().to_ascii_lowercase()
}
