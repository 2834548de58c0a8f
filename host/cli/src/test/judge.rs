//! Compares what happened with what a case expects. Each fault is a line for the terminal.

use console::style;
use hookcell::{Decision, HostError, Json, JsonKind, LoadError, Outcome, Point, printable};
use similar::{ChangeTag, TextDiff};

use hookcell_adapters::cases::file::{Case, Expect};

fn happened(outcome: &Outcome) -> Expect {
    let broke = |error: Option<HostError>| error.is_some_and(HostError::is_fault);
    // A failure is never mistaken for the deny that a case hopes for, whichever verdict won.
    let failed = broke(outcome.verdict().host_error())
        || outcome
            .answers()
            .iter()
            .any(|answer| broke(answer.verdict.host_error().or(answer.substituted_for)));
    match outcome.verdict().decision {
        _ if failed => Expect::Failure,
        Decision::Allow => Expect::Allow,
        Decision::Transform(_) => Expect::Transform,
        Decision::Escalate(_) => Expect::Escalate,
        Decision::Deny => Expect::Deny,
    }
}

pub fn outcome(case: &Case, outcome: &Outcome) -> Vec<String> {
    let got = happened(outcome);
    // A combined allow has no reason or message, so those of the first that gave any are compared.
    let mut own = outcome.answers().iter().map(|answer| &answer.verdict);
    let spoke = own.find(|verdict| verdict.reason.is_some() || verdict.message.is_some());
    let verdict = spoke
        .filter(|_| got == Expect::Allow)
        .unwrap_or(outcome.verdict());
    let given_labels = &outcome.verdict().labels;
    let mut faults = Vec::new();
    let mut differs = |what: &str, expected: &str, got: &str| {
        faults.push(printable(&format!("expected {what}{expected}, got {got}")).into_owned())
    };
    let (reason, message) = (
        verdict.reason.as_deref().unwrap_or("none"),
        verdict.message.as_deref().unwrap_or("none"),
    );
    if got != case.expect {
        let grounds: String = [&verdict.reason, &verdict.message]
            .into_iter()
            .flatten()
            .map(|text| format!(": {text}"))
            .collect();
        differs(
            "",
            case.expect.as_str(),
            &format!("{}{grounds}", got.as_str()),
        );
        return faults;
    }
    if let Some(expected) = case
        .reason
        .as_ref()
        .filter(|_| case.reason != verdict.reason)
    {
        differs("the reason ", expected, reason);
    }
    if let Some(part) = case.message.as_ref().filter(|part| {
        !verdict
            .message
            .as_ref()
            .is_some_and(|text| text.contains(*part))
    }) {
        differs("a message with ", &format!("{part:?}"), message);
    }
    let decider = outcome
        .record()
        .decided_by
        .map_or("nobody", |index| &outcome.answers()[index].name);
    if let Some(name) = case.by.as_ref().filter(|name| *name != decider) {
        differs("a decision by ", name, decider);
    }
    if let Some(labels) = case
        .labels
        .as_ref()
        .filter(|labels| *labels != given_labels)
    {
        differs(
            "the labels ",
            &format!("{labels:?}"),
            &format!("{given_labels:?}"),
        );
    }
    match (
        &case.target,
        outcome.target().or(outcome.target_if_approved()),
    ) {
        (Some(expected), Some(target)) => {
            faults.extend(diff(expected, &comparable(expected, target, outcome)))
        }
        (Some(_), None) => differs("a target", "", "none, since the action is blocked"),
        (None, _) => {}
    }
    faults
}

pub fn refusal(case: &Case, error: &LoadError) -> Vec<String> {
    let missing = case
        .message
        .iter()
        .filter(|part| !error.message().contains(*part));
    missing
        .map(|part| {
            printable(&format!(
                "expected an error with {part:?}, got {}",
                error.message()
            ))
            .into_owned()
        })
        .collect()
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

fn diff(expected: &Json, got: &Json) -> Vec<String> {
    if expected == got {
        return Vec::new();
    }
    // In canonical form, so that only real differences show.
    let lines = |json: &Json| {
        Json::parse(json.view().canonical())
            .expect("canonical JSON is JSON")
            .view()
            .pretty()
            + "\n"
    };
    let (expected, got) = (lines(expected), lines(got));
    let diff = TextDiff::from_lines(&expected, &got);
    let mut out = vec![format!(
        "the target differs ({} {})",
        style("-expected").red(),
        style("+got").green()
    )];
    for change in diff
        .grouped_ops(3)
        .iter()
        .flatten()
        .flat_map(|op| diff.iter_changes(op))
    {
        let line = format!("{}{}", change.tag(), printable(change.value().trim_end()));
        out.push(match change.tag() {
            ChangeTag::Delete => style(line).red().to_string(),
            ChangeTag::Insert => style(line).green().to_string(),
            ChangeTag::Equal => line,
        });
    }
    out
}
