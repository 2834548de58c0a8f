//! Compares what happened with what a case expects.

use hookcell::{Decision, HostError, Json, JsonKind, LoadError, Outcome, Point, Verdict};

use super::case::{Case, Expectation};

/// One way in which a case failed. Its text comes from guests and cases, and is not escaped.
pub enum Mismatch {
    /// The decision is another. Nothing else is compared then.
    Decision {
        /// The case's.
        expected: Expectation,
        /// What happened.
        got: Expectation,
        /// The verdict's reason and message, where it has them.
        grounds: Vec<String>,
    },
    /// A detail of the verdict or of the settings error is another.
    Detail {
        /// As in "the reason no_wires".
        expected: String,
        /// What was there instead.
        got: String,
    },
    /// The target is another.
    Target {
        /// The case's.
        expected: Json,
        /// What would proceed.
        got: Json,
    },
    /// The plugin refused the case's settings, with this message.
    SettingsRefused(String),
}

pub(super) fn compare_outcome(case: &Case, outcome: &Outcome) -> Vec<Mismatch> {
    let got = classify(outcome);
    // A combined allow has no reason or message, so those of the first that gave any are compared.
    let mut own = outcome.answers().iter().map(|answer| &answer.verdict);
    let explained = own.find(|verdict| verdict.reason.is_some() || verdict.message.is_some());
    let Verdict {
        reason, message, ..
    } = explained
        .filter(|_| got == Expectation::Allow)
        .unwrap_or(outcome.verdict());
    if got != case.expect {
        let grounds = reason.iter().chain(message).cloned().collect();
        return vec![Mismatch::Decision {
            expected: case.expect,
            got,
            grounds,
        }];
    }

    let mut mismatches = Vec::new();
    let mut differs = |expected: String, got: Option<&str>| {
        mismatches.push(Mismatch::Detail {
            expected,
            got: got.unwrap_or("none").to_owned(),
        });
    };
    if let Some(expected) = &case.reason
        && case.reason != *reason
    {
        differs(format!("the reason {expected}"), reason.as_deref());
    }
    if let Some(part) = &case.message
        && !message.as_ref().is_some_and(|text| text.contains(part))
    {
        differs(format!("a message with {part:?}"), message.as_deref());
    }
    let decider = outcome
        .record()
        .decided_by
        .and_then(|index| outcome.answers().get(index));
    let decider = decider.map_or("nobody", |answer| &answer.name);
    if let Some(name) = &case.by
        && name != decider
    {
        differs(format!("a decision by {name}"), Some(decider));
    }
    let labels = &outcome.verdict().labels;
    if let Some(expected) = &case.labels
        && expected != labels
    {
        differs(
            format!("the labels {expected:?}"),
            Some(&format!("{labels:?}")),
        );
    }
    let warnings = &outcome.verdict().warnings;
    let reasons = warnings.iter().map(|one| one.reason.as_deref());
    let reasons = Vec::from_iter(reasons.map(Option::unwrap_or_default));
    if let Some(expected) = &case.warnings
        && *expected != reasons
    {
        differs(
            format!("the warnings {expected:?}"),
            Some(&format!("{reasons:?}")),
        );
    }
    let messages = Vec::from_iter(warnings.iter().filter_map(|one| one.message.as_deref()));
    if let Some(text) = &case.warning
        && !reasons.contains(&text.as_str())
        && !messages.iter().any(|message| message.contains(text))
    {
        let got = format!("the reasons {reasons:?} and the messages {messages:?}");
        differs(
            format!("a warning with {text:?}"),
            (!warnings.is_empty()).then_some(&got),
        );
    }
    match (
        &case.target,
        outcome.target().or(outcome.target_if_approved()),
    ) {
        (Some(expected), Some(target)) => {
            let got = comparable(expected, target, outcome);
            if got != *expected {
                mismatches.push(Mismatch::Target {
                    expected: expected.clone(),
                    got,
                });
            }
        }
        (Some(_), None) => differs(
            "a target".to_owned(),
            Some("none, since the action is blocked"),
        ),
        (None, _) => {}
    }
    mismatches
}

pub(super) fn compare_settings_error(case: &Case, error: &LoadError) -> Vec<Mismatch> {
    let got = error.message().to_owned();
    match &case.message {
        _ if case.expect != Expectation::BadSettings => vec![Mismatch::SettingsRefused(got)],
        Some(part) if !got.contains(part) => {
            vec![Mismatch::Detail {
                expected: format!("an error with {part:?}"),
                got,
            }]
        }
        _ => Vec::new(),
    }
}

fn classify(outcome: &Outcome) -> Expectation {
    let broke = |error: Option<HostError>| error.is_some_and(HostError::is_fault);
    // A failure is never mistaken for the deny that a case hopes for, whichever verdict won.
    let mut answers = outcome.answers().iter();
    let failed = broke(outcome.verdict().host_error())
        || answers.any(|answer| broke(answer.verdict.host_error().or(answer.substituted_for)));
    match outcome.verdict().decision {
        _ if failed => Expectation::Failure,
        Decision::Allow => Expectation::Allow,
        Decision::Transform(_) => Expectation::Transform,
        Decision::Escalate(_) => Expectation::Escalate,
        Decision::Deny => Expectation::Deny,
    }
}

/// At `input` and `output` a case may give just the content.
fn comparable(expected: &Json, target: &Json, outcome: &Outcome) -> Json {
    let wrapped = matches!(
        outcome.record().interception_point,
        Point::Input | Point::Output
    );
    let content = target
        .get("content")
        .filter(|_| wrapped && expected.view().kind() != JsonKind::Object);
    content.map_or_else(|| target.clone(), |content| content.to_json())
}
