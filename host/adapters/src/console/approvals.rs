//! The Approvals view's routes.

use axum::Extension;
use axum::body::Body;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Json, Response};
use hookcell::{
    ApprovalChoice, ApprovalEnding, Decision, PendingApproval, QueueError, ResolverConfig,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::access::SignedIn;
use super::refusal::Refusal;
use super::server::Shared;
use crate::http::answer::{approval, present};

/// Targets are also given as text, since a browser's JSON parser rounds large numbers.
#[derive(Serialize)]
struct Question {
    #[serde(flatten)]
    pending: PendingApproval,
    target_text: String,
    proposals: Vec<Proposal>,
}

/// A rewrite that the approver may pick, with the whole target that it leads to.
#[derive(Serialize)]
struct Proposal {
    index: usize,
    name: String,
    target_text: String,
}

impl Question {
    fn new(pending: PendingApproval) -> Self {
        let context = &pending.request.context;
        let proposed = pending.request.verdicts.iter().filter(|one| one.proposal);
        let proposals = proposed.filter_map(|one| {
            let Decision::Transform(transform) = &one.verdict.decision else {
                return None;
            };
            let rewritten = context.transformed(transform).ok()?;
            Some(Proposal {
                index: one.index,
                name: one.name.to_string(),
                target_text: rewritten.target().text().to_owned(),
            })
        });
        let (proposals, target_text) = (proposals.collect(), context.target().text().to_owned());
        Self {
            pending,
            target_text,
            proposals,
        }
    }
}

#[derive(Serialize)]
pub struct Waiting {
    approvals: Vec<Question>,
    /// Whether any layer of the policy sends its questions here.
    queued: bool,
    now: Timestamp,
}

pub async fn list(state: Shared) -> Result<Json<Waiting>, Refusal> {
    let waiting = state.host.approvals().list().await?;
    let queued = state.host.config().layers().iter().any(|layer| {
        matches!(
            layer.approval.resolver,
            Some(ResolverConfig::Queue | ResolverConfig::Deferred)
        )
    });
    Ok(Json(Waiting {
        approvals: waiting.into_iter().map(Question::new).collect(),
        queued,
        now: Timestamp::now(),
    }))
}

pub async fn show(state: Shared, id: Path<String>) -> Result<Response, Refusal> {
    #[derive(Serialize)]
    struct StillWaiting {
        status: &'static str,
        question: Question,
    }

    let found = state.host.approvals().get(&id).await;
    if let Err(QueueError::NotWaiting) = found {
        return Ok(Json(ending(&state, &id).await?).into_response());
    }
    let (status, question) = ("waiting", Question::new(found?));
    Ok(Json(StillWaiting { status, question }).into_response())
}

/// What became of a question that no longer waits.
async fn ending(state: &Shared, id: &str) -> Result<Value, Refusal> {
    let (status, by, at) = match state.host.approvals().ending(id).await? {
        Some(ApprovalEnding::Approved { by, at }) => ("approved", by, at),
        Some(ApprovalEnding::Rejected { by, at }) => ("rejected", by, at),
        _ => return Ok(json!({"status": "expired"})),
    };
    Ok(json!({"status": status, "by": by, "at": at}))
}

/// Unknown members are refused, so that a misspelt rewrite cannot pass as a plain approval.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Approve {
    #[serde(default, deserialize_with = "present")]
    pick: Option<usize>,
    #[serde(default, deserialize_with = "present")]
    value: Option<hookcell::Json>,
    #[serde(default, deserialize_with = "present")]
    path: Option<String>,
}

pub async fn approve(
    state: Shared,
    id: Path<String>,
    approver: Extension<SignedIn>,
    body: Body,
) -> Result<StatusCode, Refusal> {
    let hint = r#"Send {}, {"pick": N}, or {"value": JSON} with an optional "path"."#;
    let Approve { pick, value, path } = state.read(body, hint).await?;
    let choice = approval(pick, value, path).ok_or_else(|| Refusal::bad_request(hint))?;
    answer(&state, &id, choice, &approver).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reject {
    message: Option<String>,
}

pub async fn reject(
    state: Shared,
    id: Path<String>,
    approver: Extension<SignedIn>,
    body: Body,
) -> Result<StatusCode, Refusal> {
    let hint = r#"Send {}, or {"message": TEXT}."#;
    let Reject { message } = state.read(body, hint).await?;
    let message = message.filter(|text| !text.trim().is_empty());
    answer(&state, &id, ApprovalChoice::Reject(message), &approver).await
}

async fn answer(
    state: &Shared,
    id: &str,
    choice: ApprovalChoice,
    SignedIn(by): &SignedIn,
) -> Result<StatusCode, Refusal> {
    let approved = !matches!(choice, ApprovalChoice::Reject(_));
    let answered = state.host.approvals().answer_by(id, choice, by).await;
    if let Err(error @ QueueError::NotWaiting) = answered {
        return Err(Refusal::from(error).with(ending(state, id).await?));
    }
    answered?;
    tracing::info!(id, approved, by, "an approval was answered");
    Ok(StatusCode::NO_CONTENT)
}
