//! The approval queue's routes.

use axum::Json;
use axum::body::Body;
use axum::extract::Path;
use axum::http::StatusCode;
use hookcell::{ApprovalChoice, PendingApproval};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::refusal::Refusal;
use super::schemas;
use super::state::Shared;
use crate::http::answer::{approval, decode_object, present};
use crate::http::limits::read_body;

/// The approver's token is shared, so the log names the token unless an answer gives a name.
const UNNAMED: &str = "approver token";

/// The approvals that wait, oldest first.
#[derive(Serialize, ToSchema)]
pub struct ApprovalList {
    #[schema(value_type = Vec<schemas::Approval>)]
    approvals: Vec<PendingApproval>,
}

/// With no member, the action goes ahead as it was shown.
// Unknown members are refused, so that a misspelt rewrite cannot pass as a plain approval.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Approve {
    /// The index of a proposal. It goes with no `value` or `path`.
    #[serde(default, deserialize_with = "present")]
    #[schema(nullable = false)]
    pick: Option<usize>,
    /// What to put in the target.
    #[serde(default, deserialize_with = "present")]
    #[schema(value_type = Value)]
    value: Option<hookcell::Json>,
    /// Where the value goes.
    #[serde(default, deserialize_with = "present")]
    #[schema(nullable = false, default = "$target")]
    path: Option<String>,
    /// Who answers, for the audit log.
    by: Option<String>,
}

/// The action stays denied.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Reject {
    /// What the agent is told.
    message: Option<String>,
    /// Who answers, for the audit log.
    by: Option<String>,
}

/// List the waiting approvals, oldest first
#[utoipa::path(
    get,
    path = "/v1/approvals",
    operation_id = "listApprovals",
    security(("approver" = [])),
    responses((status = 200, body = ApprovalList, description = "They hold payload.")),
)]
pub async fn list(state: Shared) -> Result<Json<ApprovalList>, Refusal> {
    let approvals = state.host.approvals().list().await?;
    Ok(Json(ApprovalList { approvals }))
}

/// Show one waiting approval
#[utoipa::path(
    get,
    path = "/v1/approvals/{id}",
    operation_id = "showApproval",
    security(("approver" = [])),
    params(("id" = String, Path)),
    responses((status = 200, body = schemas::Approval, description = "It holds payload.")),
)]
pub async fn show(state: Shared, id: Path<String>) -> Result<Json<PendingApproval>, Refusal> {
    Ok(Json(state.host.approvals().get(&id).await?))
}

/// Let an action go ahead: as shown, with a proposed rewrite, or with your own
#[utoipa::path(
    post,
    path = "/v1/approvals/{id}/approve",
    security(("approver" = [])),
    params(("id" = String, Path)),
    request_body = Approve,
    responses((status = 204, description = "The answer was taken.")),
)]
pub async fn approve(state: Shared, id: Path<String>, body: Body) -> Result<StatusCode, Refusal> {
    let hint = "send nothing, {\"pick\": N}, or {\"value\": …} with an optional \"path\"";
    let Approve {
        pick,
        value,
        path,
        by,
    } = read_answer(&state, body, hint).await?;
    let choice = approval(pick, value, path).ok_or(Refusal::BadAnswer(hint))?;
    answer(&state, &id, choice, by).await
}

/// Leave an action denied
#[utoipa::path(
    post,
    path = "/v1/approvals/{id}/reject",
    security(("approver" = [])),
    params(("id" = String, Path)),
    request_body = Reject,
    responses((status = 204, description = "The answer was taken.")),
)]
pub async fn reject(state: Shared, id: Path<String>, body: Body) -> Result<StatusCode, Refusal> {
    let hint = "send nothing, or {\"message\": \"…\"}";
    let Reject { message, by } = read_answer(&state, body, hint).await?;
    answer(&state, &id, ApprovalChoice::Reject(message), by).await
}

/// An empty body counts as `{}`. One that does not fit `T` is refused with `hint`.
async fn read_answer<T: DeserializeOwned>(
    state: &Shared,
    body: Body,
    hint: &'static str,
) -> Result<T, Refusal> {
    let limit = state.host.config().max_context_bytes;
    let (body, _permit) = read_body(body, limit, &state.answers).await?;
    let decode = || {
        let text = str::from_utf8(&body).ok()?.trim();
        decode_object(if text.is_empty() { "{}" } else { text })
    };
    decode().ok_or(Refusal::BadAnswer(hint))
}

async fn answer(
    state: &Shared,
    id: &str,
    choice: ApprovalChoice,
    by: Option<String>,
) -> Result<StatusCode, Refusal> {
    let approved = !matches!(choice, ApprovalChoice::Reject(_));
    let by = by.as_deref().unwrap_or(UNNAMED);
    state.host.approvals().answer_by(id, choice, by).await?;
    tracing::info!(id, approved, by, "an approval was answered");
    Ok(StatusCode::NO_CONTENT)
}
