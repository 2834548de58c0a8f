//! The record of one emission (§10.3). It holds no payload.

use std::sync::Arc;

use serde::Serialize;

use crate::{
    Answer, Decision, DecisionKind, HostError, Json, JsonRef, Mode, Point, Profile, Verdict,
    Warning, path,
};

const MAX_MESSAGE: usize = 256;
const CUT: &str = "…";
/// Four times the length of a W3C trace id: room for other schemes, but not for payload.
const MAX_TRACE_ID: usize = 128;

/// What happened at one emission. Its JSON form is the contract's interception record.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Record {
    /// Where the agent was.
    pub interception_point: Point,
    /// Whether the verdict was acted on.
    pub mode: Mode,
    /// The combined verdict.
    pub verdict: RecordedVerdict,
    /// The context's identity before dispatch.
    pub input_identity: Option<String>,
    /// Its identity after every transform that was applied.
    pub enforced_identity: Option<String>,
    /// What computed the identities.
    pub identity_provider: Option<String>,
    /// The context's session, or empty if it could not be read.
    pub session_id: String,
    /// The context's number, or −1 if it could not be read.
    pub sequence: i64,
    /// The context's time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<String>,
    /// The context's trace identifiers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
    /// The index of the winner, or of the deny that was put to the resolver.
    pub decided_by: Option<usize>,
    /// The profile, with its knob.
    pub composition: Profile,
    /// The version of the host declaration in force, if one was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declaration: Option<String>,
    /// One entry for each interceptor that ran.
    pub verdicts: Vec<VerdictSummary>,
    /// Under a sequential profile, whether some interceptor never ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fold_truncated: Option<bool>,
    /// What the resolver said, if it was asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolved_by: Option<ResolvedBy>,
    /// How many interceptors were bound at the point.
    pub interceptors_registered: usize,
}

/// How a question to the resolver ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ResolvedBy {
    /// The deny was lifted.
    Approval,
    /// It was not, for whatever cause.
    Rejection,
}

/// Identifiers that join a record to a distributed trace.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Trace {
    /// The trace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace_id: Option<String>,
    /// The span within it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span_id: Option<String>,
}

impl Trace {
    pub(crate) fn read(trace: JsonRef<'_>) -> Option<Self> {
        let id = |key| {
            trace
                .get(key)?
                .as_str()
                .filter(|id| id.len() <= MAX_TRACE_ID)
                .map(String::from)
        };
        let (trace_id, span_id) = (id("trace_id"), id("span_id"));
        (trace_id.is_some() || span_id.is_some()).then_some(Self { trace_id, span_id })
    }
}

/// One interceptor's part in an emission.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct VerdictSummary {
    /// Its place among those bound at the point.
    pub index: usize,
    /// What it decided.
    pub decision: DecisionKind,
    /// Why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Its name.
    pub name: Arc<str>,
    /// The failure that `on_error = "continue"` turned into this allow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub substituted_for: Option<HostError>,
}

impl VerdictSummary {
    pub(crate) fn of((index, answer): (usize, &Answer)) -> Self {
        Self {
            index,
            decision: answer.verdict.kind(),
            reason: answer.verdict.reason.clone(),
            name: Arc::clone(&answer.name),
            substituted_for: answer.substituted_for,
        }
    }
}

/// A verdict without a transform's value or an approval's members, and with short messages. A
/// transform's path ends before the first key that can be payload.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RecordedVerdict {
    /// What was decided.
    pub decision: DecisionKind,
    /// Why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The message, cut to 256 bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The warnings, with their messages cut likewise.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
    #[serde(skip_serializing_if = "Option::is_none")]
    approval: Option<Emptied>,
    #[serde(skip_serializing_if = "Option::is_none")]
    transform: Option<PathOnly>,
    /// The evidence, unchanged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Json>,
    /// The labels.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub result_labels: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
struct Emptied {}

#[derive(Clone, Debug, Serialize)]
struct PathOnly {
    path: String,
}

impl From<&Verdict> for RecordedVerdict {
    fn from(verdict: &Verdict) -> Self {
        Self::new(verdict, false)
    }
}

impl RecordedVerdict {
    pub(crate) fn at(point: Point, verdict: &Verdict) -> Self {
        Self::new(verdict, point == Point::PreToolCall)
    }

    fn new(verdict: &Verdict, target_is_arguments: bool) -> Self {
        let warning = |w: &Warning| Warning {
            reason: w.reason.clone(),
            message: w.message.as_deref().map(cut),
        };
        Self {
            decision: verdict.kind(),
            reason: verdict.reason.clone(),
            message: verdict.message.as_deref().map(cut),
            warnings: verdict.warnings.iter().map(warning).collect(),
            approval: verdict.is_liftable().then_some(Emptied {}),
            transform: match &verdict.decision {
                Decision::Transform(transform) => Some(PathOnly {
                    path: path::recorded(transform.path(), target_is_arguments).to_owned(),
                }),
                _ => None,
            },
            evidence: verdict.evidence.clone(),
            result_labels: verdict.labels.clone(),
        }
    }
}

fn cut(message: &str) -> String {
    if message.len() <= MAX_MESSAGE {
        return message.to_owned();
    }
    [
        &message[..message.floor_char_boundary(MAX_MESSAGE - CUT.len())],
        CUT,
    ]
    .concat()
}
