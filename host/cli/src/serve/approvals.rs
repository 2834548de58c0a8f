//! The approval queue's routes.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use hookcell::{ApprovalChoice, JsonKind, JsonRef, PendingApproval};
use serde::Serialize;

use super::{Refusal, Service, emit};

type Shared = State<Arc<Service>>;

#[derive(Serialize)]
pub struct Waiting {
    approvals: Vec<PendingApproval>,
}

pub(super) async fn list(service: Shared) -> Result<Json<Waiting>, Refusal> {
    let approvals = service.host.approvals().list().await?;
    Ok(Json(Waiting { approvals }))
}

pub(super) async fn show(
    service: Shared,
    Path(id): Path<String>,
) -> Result<Json<PendingApproval>, Refusal> {
    Ok(Json(service.host.approvals().get(&id).await?))
}

pub(super) async fn approve(
    service: Shared,
    Path(id): Path<String>,
    body: Body,
) -> Result<StatusCode, Refusal> {
    let wanted = "send nothing, {\"pick\": N}, or {\"value\": …} with an optional \"path\"";
    answer(service, &id, body, wanted, |members| match members {
        [] => Some(ApprovalChoice::Approve),
        [("pick", index)] => index.decode().ok().map(ApprovalChoice::Pick),
        [("value", value)] => Some(replace("$target", *value)),
        [("path", path), ("value", value)] => Some(replace(&path.as_str()?, *value)),
        _ => None,
    })
    .await
}

pub(super) async fn reject(
    service: Shared,
    Path(id): Path<String>,
    body: Body,
) -> Result<StatusCode, Refusal> {
    let wanted = "send nothing, or {\"message\": \"…\"}";
    answer(service, &id, body, wanted, |members| match members {
        [] => Some(ApprovalChoice::Reject(None)),
        [("message", message)] => message.decode().ok().map(ApprovalChoice::Reject),
        _ => None,
    })
    .await
}

fn replace(path: &str, value: JsonRef<'_>) -> ApprovalChoice {
    ApprovalChoice::Replace {
        path: path.to_owned(),
        value: value.to_json(),
    }
}

/// `choose` gets the body's members by name. A body that it does not know answers nothing, so that
/// a misspelt rewrite cannot pass as a plain approval.
async fn answer(
    service: Shared,
    id: &str,
    body: Body,
    wanted: &'static str,
    choose: impl FnOnce(&[(&str, JsonRef<'_>)]) -> Option<ApprovalChoice>,
) -> Result<StatusCode, Refusal> {
    let body = emit::read(body, service.host.config().max_context_bytes).await?;
    let choice = || {
        let text = str::from_utf8(&body).ok()?.trim();
        let json = hookcell::Json::parse(if text.is_empty() { "{}" } else { text }).ok()?;
        let mut members = Vec::from_iter(json.view().members());
        members.sort_by_key(|(name, _)| *name);
        choose(&members).filter(|_| json.view().kind() == JsonKind::Object)
    };
    let choice = choice().ok_or(Refusal::BadAnswer(wanted))?;
    let approved = !matches!(choice, ApprovalChoice::Reject(_));
    service.host.approvals().answer(id, choice).await?;
    tracing::info!(id, approved, "an approval was answered");
    Ok(StatusCode::NO_CONTENT)
}
