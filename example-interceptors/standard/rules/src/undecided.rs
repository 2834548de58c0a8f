//! The answer when a rule may or may not hold, since a part of the command cannot be read.

use hookcell_guest::{Decision, Verdict};

use crate::rule::{Rule, Unreadable};

/// The reason that `shell-guard` and `path-guard` give too.
const REASON: &str = "command_unreadable";

/// A verdict that is safe either way. `later` is the answer if the rule does not hold.
pub fn verdict(number: usize, rule: &Rule, later: Verdict) -> Verdict {
    if rule.unreadable == Unreadable::Skip || later.decision() == Decision::Deny {
        return later;
    }
    if rule.unreadable == Unreadable::Escalate && rule.verdict.decision() == Decision::Allow {
        return with_notes(later, &rule.verdict);
    }
    let name = rule.verdict.reason().map(|it| format!(" (`{it}`)"));
    let mut message = format!(
        "Rule {number}{} cannot be checked, since a part of the command is known only at run time \
         or cannot be read as Bash. Write the command out, with no variable or substitution.",
        name.unwrap_or_default()
    );
    // An approved call goes ahead as it is, so a question would drop a later rule's rewrite.
    if rule.unreadable == Unreadable::Deny || later.decision() == Decision::Transform {
        return Verdict::deny(REASON).with_message(message);
    }
    if later.decision() == Decision::Escalate && later.reason() != Some(REASON) {
        let also = later.message().or(later.reason());
        message.extend(also.map(|also| format!(" Another rule asks too: {also}")));
    }
    let question = Verdict::escalate(REASON).with_message(message);
    with_notes(with_notes(question, &rule.verdict), &later)
}

/// Adds the labels and warnings of `other`.
fn with_notes(mut verdict: Verdict, other: &Verdict) -> Verdict {
    for label in other.labels() {
        if !verdict.labels().contains(label) {
            verdict = verdict.with_label(label);
        }
    }
    for (reason, message) in other.warnings() {
        verdict = verdict.with_warning(reason.unwrap_or(REASON), message.unwrap_or_default());
    }
    verdict
}
