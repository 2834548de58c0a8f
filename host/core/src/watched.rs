//! An interceptor under `mode = "evaluate_only"`, which watches while the others enforce.
//!
//! The contract has no mode for one interceptor. So its answer counts as an allow, and what it
//! really said goes into the record as a warning, which by definition changes nothing (§5).

use crate::{Decision, Verdict};

/// What an interceptor that only watches would have done, had it been enforced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Watched {
    /// Blocked the action.
    Deny,
    /// Blocked it unless it was approved.
    Ask,
    /// Rewritten its target.
    Transform,
    /// Let it go ahead, and labelled the session.
    Label,
    /// Failed to give a verdict.
    Fail,
}

impl Watched {
    const ALL: [Self; 5] = [
        Self::Deny,
        Self::Ask,
        Self::Transform,
        Self::Label,
        Self::Fail,
    ];

    /// The reason of the interceptor's entry in the record, and of its warning there.
    pub const fn reason(self) -> &'static str {
        match self {
            Self::Deny => "evaluate_only:would_deny",
            Self::Ask => "evaluate_only:would_ask",
            Self::Transform => "evaluate_only:would_transform",
            Self::Label => "evaluate_only:would_label",
            Self::Fail => "evaluate_only:failed",
        }
    }

    /// What a reason in a record stands for, if it is one of these.
    pub fn from_reason(reason: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|one| one.reason() == reason)
    }

    /// `None` for an allow that would have changed nothing.
    fn of(verdict: &Verdict) -> Option<Self> {
        match verdict.decision {
            _ if verdict.host_error().is_some() => Some(Self::Fail),
            Decision::Deny => Some(Self::Deny),
            Decision::Escalate(_) => Some(Self::Ask),
            Decision::Transform(_) => Some(Self::Transform),
            Decision::Allow => (!verdict.labels.is_empty()).then_some(Self::Label),
        }
    }
}

/// The allow that stands in for `verdict` of the watching interceptor `name`.
pub(crate) fn stand_in(name: &str, verdict: &Verdict) -> Verdict {
    let allow = Verdict {
        warnings: verdict.warnings.clone(),
        ..Verdict::allow()
    };
    let Some(watched) = Watched::of(verdict) else {
        return Verdict {
            reason: verdict.reason.clone(),
            ..allow
        };
    };
    // The record cuts a long message, so the labels come before the interceptor's own words.
    let mut message = name.to_owned();
    if let Some(reason) = &verdict.reason {
        message += &format!(" ({reason})");
    }
    if verdict.permits() && !verdict.labels.is_empty() {
        message += &format!(" [{}]", verdict.labels.join(", "));
    }
    if let Some(own) = &verdict.message {
        message += &format!(": {own}");
    }
    allow
        .with_reason(watched.reason())
        .with_warning(watched.reason(), message)
}
