//! A transform that the policy applied, as an adapter must handle it.

use hookcell::{Answer, DecisionKind, HostError, Json, Outcome, Verdict, printable};

/// The warning with which an interceptor says that its transform is not worth blocking a step for.
pub(crate) const BEST_EFFORT: &str = "best_effort";

/// The new target of a step that goes ahead.
pub struct Rewrite {
    /// What the step must use.
    pub target: Json,
    /// What the model and the person are told: a line for each transform that has a message.
    pub messages: Vec<String>,
    /// Where the protocol cannot carry the new target, the step goes ahead as it was.
    pub is_best_effort: bool,
}

impl Rewrite {
    /// `None` if the step is blocked, or goes ahead as it was.
    pub(crate) fn of(outcome: &Outcome) -> Option<Self> {
        let target = outcome.target().filter(|_| outcome.is_rewritten())?;
        let transforms = || outcome.answers().iter().filter(|answer| rewrites(answer));
        let with_message = transforms().filter(|answer| answer.verdict.message.is_some());
        // An approver saw the new target, and agreed to no other.
        let was_approved = outcome.record().resolved_by.is_some();
        Some(Self {
            target: target.clone(),
            messages: with_message.map(describe_answer).collect(),
            is_best_effort: !was_approved && transforms().all(is_best_effort),
        })
    }
}

/// What the model and the person are told of a rewrite of `what`. `None` if it has no messages.
pub(crate) fn announcement(what: &str, messages: &[String]) -> Option<String> {
    (!messages.is_empty()).then(|| format!("Hookcell changed {what}. {}", messages.join("\n")))
}

pub(crate) fn rewrites(answer: &Answer) -> bool {
    answer.verdict.kind() == DecisionKind::Transform
}

fn is_best_effort(answer: &Answer) -> bool {
    let mut warnings = answer.verdict.warnings.iter();
    warnings.any(|warning| warning.reason.as_deref() == Some(BEST_EFFORT))
}

pub(crate) fn describe_answer(answer: &Answer) -> String {
    describe(&answer.name, &answer.verdict)
}

/// As in "policy (forbidden): not here".
pub fn describe(who: &str, verdict: &Verdict) -> String {
    let mut text = who.to_owned();
    if let Some(reason) = &verdict.reason
        && !HostError::misleads(reason)
    {
        text += &format!(" ({reason})");
    }
    if let Some(message) = &verdict.message {
        text += &format!(": {message}");
    }
    printable(&text).into_owned()
}
