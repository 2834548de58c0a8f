//! The JSON forms of the runtime's types, for the OpenAPI document.
//!
//! Those types serialize by hand, in crates that should not depend on utoipa. An integration test
//! holds these to real responses, and fails on a member that is not described.

#![expect(dead_code, reason = "only their schemas are used")]

use hookcell::{DecisionKind, Point};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa::openapi::{ObjectBuilder, Type};

/// One step of an agent. Each point also has members of its own, which the contract lists.
#[derive(ToSchema)]
pub struct Context {
    #[schema(examples("agent-hooks/0.1"))]
    spec: String,
    #[schema(schema_with = points)]
    interception_point: Point,
    #[schema(format = DateTime)]
    timestamp: String,
    sequence: u64,
    #[schema(inline)]
    agent: Agent,
    #[schema(inline)]
    session: Session,
    target: Value,
}

#[derive(ToSchema)]
struct Agent {
    id: String,
    framework: String,
}

#[derive(ToSchema)]
struct Session {
    id: String,
}

#[derive(ToSchema)]
struct Verdict {
    #[schema(schema_with = decisions)]
    decision: DecisionKind,
    #[schema(required = false)]
    reason: String,
    #[schema(required = false)]
    message: String,
    /// Marks a deny that an approval could lift.
    #[schema(required = false, value_type = Object)]
    approval: Value,
    #[schema(required = false, value_type = Vec<Object>)]
    warnings: Value,
    #[schema(required = false, value_type = Object)]
    transform: Value,
    #[schema(required = false, value_type = Object)]
    evidence: Value,
    #[schema(required = false)]
    result_labels: Vec<String>,
}

/// What the host decided about one step.
#[derive(ToSchema)]
pub struct Outcome {
    proceed: bool,
    verdict: Verdict,
    /// What the action must use. It is there only if the action proceeds.
    #[schema(required = false)]
    target: Value,
    /// The id of the deferred question that the action waits for. Try it again after a yes.
    question: Option<String>,
    /// The contract's interception record, which holds no payload.
    #[schema(value_type = Object)]
    record: Value,
}

/// A question that waits for a person.
#[derive(ToSchema)]
pub struct Approval {
    /// The version of the form in which it is stored.
    format: u32,
    id: String,
    #[schema(format = DateTime)]
    asked_at: String,
    #[schema(format = DateTime)]
    expires_at: String,
    #[schema(inline)]
    request: ApprovalRequest,
    /// Whether the action was denied for now, so that a yes takes effect when it is tried again.
    deferred: Option<bool>,
    /// How long the answer to a deferred question holds.
    answer_ttl_ms: Option<u64>,
}

#[derive(ToSchema)]
struct ApprovalRequest {
    context_identity: Option<String>,
    #[schema(schema_with = points)]
    interception_point: Point,
    verdict: Verdict,
    /// What each interceptor said.
    #[schema(value_type = Vec<Object>)]
    verdicts: Value,
    context: Context,
}

fn points() -> ObjectBuilder {
    one_of(Point::ALL.map(Point::as_str))
}

fn decisions() -> ObjectBuilder {
    use DecisionKind::{Allow, Deny, Transform};
    one_of([Allow, Deny, Transform].map(DecisionKind::as_str))
}

fn one_of(names: impl IntoIterator<Item = &'static str>) -> ObjectBuilder {
    ObjectBuilder::new()
        .schema_type(Type::String)
        .enum_values(Some(names))
}
