//! A transform that the policy applied, as an adapter must handle it.

pub use hookcell::describe_verdict as describe;
use hookcell::{Answer, DecisionKind, Json, Outcome, rewrite_messages};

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
        let mut transforms = outcome.answers().iter().filter(|answer| rewrites(answer));
        // An approver saw the new target, and agreed to no other.
        let was_approved = outcome.record().resolved_by.is_some();
        Some(Self {
            target: target.clone(),
            messages: rewrite_messages(outcome),
            is_best_effort: !was_approved && transforms.all(is_best_effort),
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
