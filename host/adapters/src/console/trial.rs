//! Tries a step under the policy, with no effect.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::refusal::Refusal;
use super::server::{Shared, blocking};

/// Gives the report of `hookcell explain --json`, or says why there is none. It may block.
pub type Explain = dyn Fn(Trial) -> Result<Box<RawValue>, String> + Send + Sync;

/// What a person wants judged.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trial {
    /// What `text` is.
    pub kind: TrialKind,
    /// It is only judged: never run, and never opened.
    pub text: String,
    /// The tool's name, for [`TrialKind::Tool`].
    pub tool: Option<String>,
}

/// What a trial's text is.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TrialKind {
    /// A shell command.
    Command,
    /// The path of a file to read.
    Read,
    /// The path of a file to change.
    Write,
    /// The arguments of a tool, in JSON.
    Tool,
    /// What a command printed.
    Result,
    /// What a person sends to the agent.
    Prompt,
    /// The agent's last message of a turn.
    Answer,
}

pub(super) async fn explain(state: Shared, body: Body) -> Result<Json<Box<RawValue>>, Refusal> {
    let hint = r#"Send {"kind", "text"}. The kinds are command, read, write, result, prompt, answer, and tool with a "tool"."#;
    let trial: Trial = state.read(body, hint).await?;
    let turn = Arc::clone(&state.trials).acquire_owned().await;
    let report = blocking(move || {
        let _turn = turn;
        (state.explain)(trial)
    });
    let refuse = |why: String| Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, "cannot_judge", why);
    report.await?.map(Json).map_err(refuse)
}
