//! Puts a line of the log, and its step, into plain words.

use hookcell::audit::Action;
use hookcell::{DecisionKind, HostError, Json, JsonRef, Point};
use hookcell_adapters::history::{Content, Entry, Incident, LoggedVerdict};

/// The arguments that say what a coding agent's tool acts on, the most telling first.
const SUBJECTS: [&str; 3] = ["command", "file_path", "notebook_path"];

/// What became of the step, as in "blocked a call".
pub fn headline(Incident { entry, ran, .. }: &Incident) -> String {
    let what = match entry.record.interception_point {
        Point::AgentStartup => "the session's start",
        Point::Input => "a prompt",
        Point::PreToolCall => "a call",
        Point::PostToolCall => "the output of a call",
        Point::Output => "an answer",
        Point::PreModelCall | Point::PostModelCall | Point::AgentShutdown => "a step",
    };
    let what = match &entry.tool {
        Some(tool) => format!("{what} of {tool}"),
        None => what.to_owned(),
    };
    let is_mask = |verdict: &LoggedVerdict| {
        verdict
            .reason
            .as_ref()
            .is_some_and(|it| it.ends_with("_masked"))
    };
    let rewrote = if entry.objections().all(is_mask) {
        "masked"
    } else {
        "rewrote"
    };
    let note = entry.approval.clone().unwrap_or_default();
    let by = note
        .by
        .map(|name| format!(" by {}", hookcell::printable(&name)));
    let by = by.unwrap_or_default();
    match (entry.effect(), entry.record.resolved_by.as_deref()) {
        _ if note.pending => format!("held {what} for approval"),
        (Action::Passed | Action::Rewrote, Some(_)) => {
            format!("asked about {what}, which was approved{by}")
        }
        (Action::Blocked | Action::Withheld, Some(_)) => {
            format!("asked about {what}, which was not approved{by}")
        }
        (Action::Asked, _) if *ran => format!("asked about {what}, which then ran"),
        (Action::Asked, _) => format!("asked about {what}, which has not run"),
        (Action::Rewrote, _) => format!("{rewrote} {what}"),
        (Action::Stopped, _) => format!("stopped the turn at {what}"),
        (Action::Warned, _) => format!("warned of {what}"),
        (Action::Passed, _) => match entry.unenforced() {
            Some(DecisionKind::Deny) => format!("would have blocked {what}"),
            Some(_) => format!("would have changed {what}"),
            None => format!("passed {what}, though a guard failed"),
        },
        (action, _) => format!("{} {what}", action.as_str()),
    }
}

/// A line for each interceptor that objected, and one for what the host or an approver said.
pub fn reasons(entry: &Entry) -> Vec<String> {
    let record = &entry.record;
    let decider = record
        .decided_by
        .and_then(|index| record.verdicts.get(index));
    let decider = decider.filter(|one| one.reason == record.verdict.reason);
    let mut lines = Vec::from_iter(entry.objections().map(|verdict| {
        let is_decider = decider.is_some_and(|decider| std::ptr::eq(decider, verdict));
        reason(
            verdict,
            record.verdict.message.as_deref().filter(|_| is_decider),
        )
    }));
    if decider.is_none() && record.verdict.decision != DecisionKind::Allow {
        lines.push(reason(&record.verdict, record.verdict.message.as_deref()));
    }
    lines.extend(
        entry
            .watched()
            .map(|(_, said)| format!("Only watching: {said}")),
    );
    lines
}

fn reason(verdict: &LoggedVerdict, message: Option<&str>) -> String {
    let mut text = verdict.name.as_deref().unwrap_or("Hookcell").to_owned();
    if let Some(failure) = &verdict.substituted_for {
        return format!("{text} failed ({failure}), and was passed over");
    }
    if let Some(reason) = verdict
        .reason
        .as_ref()
        .filter(|it| !HostError::misleads(it))
    {
        text += &format!(" ({reason})");
    }
    match message {
        Some(message) => format!("{text}: {message}"),
        None => text,
    }
}

/// The command, file or text of a step, with its secrets still in it. Never a tool's output.
pub fn subject(content: &Content) -> String {
    let plain = |value: JsonRef<'_>| {
        value
            .as_str()
            .unwrap_or_else(|| value.compact())
            .into_owned()
    };
    let of_call = |args: &Json| {
        let telling = SUBJECTS.iter().find_map(|key| args.get(key));
        plain(telling.unwrap_or(args.view()))
    };
    match content {
        Content::Prompt(text) | Content::Answer(text) => plain(text.view()),
        Content::Call { args, .. } | Content::Result { args, .. } => of_call(args),
    }
}

/// Why no command is shown for a step that had one.
pub fn missing(entry: &Entry) -> Option<&'static str> {
    let has_subject = entry.record.interception_point != Point::AgentStartup;
    let transcript = std::path::Path::new(entry.transcript.as_ref().filter(|_| has_subject)?);
    Some(match transcript.exists() {
        true => "(not in the agent's transcript)",
        false => "(the agent's transcript is gone)",
    })
}
