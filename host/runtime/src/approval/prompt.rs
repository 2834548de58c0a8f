//! What a person reads before they answer.

use hookcell_core::{ApprovalRequest, Context, Decision, Json, Verdict};

use crate::text::{printable, printable_lines};

/// A request as text for a terminal: the action, its whole target, every objection that an
/// approval would lift, and each proposal that can be picked.
pub fn describe_request(request: &ApprovalRequest) -> String {
    let context = &request.context;
    let action = context
        .tool_name()
        .map(|tool| format!(" of {tool}"))
        .unwrap_or_default();
    let mut lines = vec![
        printable(&format!(
            "Approval needed at {}{action}, in session {}",
            context.point(),
            context.session_id()
        ))
        .into_owned(),
    ];
    lines.extend(origin(context));
    lines.push(format!(
        "\nTarget:\n  {}",
        indented(&context.target().to_json(), "\n  ")
    ));
    if let Ok(Some(hidden)) = context
        .json()
        .view()
        .pointer("/extensions/hookcell/redacted")
    {
        lines.push(format!("Hidden from you: {}", printable(&hidden.compact())));
    }

    lines.push("\nApproving overrules:".to_owned());
    if request.verdict.host_error().is_some() {
        lines.push(format!("  the profile{}", grounds(&request.verdict)));
    }
    for shown in request
        .verdicts
        .iter()
        .filter(|shown| !shown.verdict.permits())
    {
        let stance = match (&shown.verdict.decision, shown.verdict.host_error()) {
            (_, Some(_)) => "FAILED",
            (Decision::Escalate(_), _) => "asks",
            _ => "DENIES",
        };
        lines.push(format!(
            "  {} {stance}{}",
            printable(&shown.name),
            grounds(&shown.verdict)
        ));
        if let Decision::Escalate(details) = &shown.verdict.decision
            && details.view().members().len() > 0
        {
            lines.push(format!("    {}", printable(&details.to_string())));
        }
    }
    for shown in &request.verdicts {
        for warning in &shown.verdict.warnings {
            let text: Vec<&str> = warning
                .reason
                .iter()
                .chain(&warning.message)
                .map(String::as_str)
                .collect();
            lines.push(
                printable(&format!("Warning from {}: {}", shown.name, text.join(": ")))
                    .into_owned(),
            );
        }
    }

    let proposals = request.verdicts.iter().filter(|shown| shown.proposal);
    for (position, shown) in proposals.enumerate() {
        if position == 0 {
            lines.push("\nProposed rewrites, applied only if you pick one:".to_owned());
        }
        if let Decision::Transform(transform) = &shown.verdict.decision {
            lines.push(format!(
                "  [{}] {}{}",
                shown.index,
                printable(&shown.name),
                grounds(&shown.verdict)
            ));
            lines.push(format!(
                "      {} = {}",
                printable(transform.path()),
                indented(transform.value(), "\n      ")
            ));
        }
    }
    lines.join("\n")
}

/// A line each for who asks and where, as far as the context says.
fn origin(context: &Context) -> impl Iterator<Item = String> {
    let member = |pointer| context.json().view().pointer(pointer).ok()??.as_str();
    let (agent, server) = match member("/agent/framework").as_deref() {
        Some("mcp") => (None, member("/agent/id")),
        // Coding agents name a server's tool `mcp__SERVER__TOOL`.
        _ => {
            let tool = context
                .tool_name()
                .and_then(|tool| tool.strip_prefix("mcp__"));
            let server = tool.and_then(|tool| tool.split_once("__"));
            (member("/agent/id"), server.map(|(server, _)| server.into()))
        }
    };
    let project = member("/extensions/hookcell/project");
    let cwd = member("/extensions/hookcell/cwd").filter(|cwd| Some(cwd) != project.as_ref());
    let facts = [
        ("Agent", agent),
        ("Server", server),
        ("Project", project),
        ("Directory", cwd),
    ];
    facts
        .into_iter()
        .filter_map(|(title, value)| Some(format!("{title}: {}", printable(&value?))))
}

fn indented(value: &Json, line_break: &str) -> String {
    // In canonical form, so that `rm\u0020-rf` reads as what it is.
    let plain = Json::parse(value.view().canonical()).expect("canonical JSON is JSON");
    printable_lines(&plain.view().pretty(), line_break)
}

fn grounds(verdict: &Verdict) -> String {
    let reason = verdict
        .reason
        .as_ref()
        .map(|reason| format!(" ({reason})"))
        .unwrap_or_default();
    let message = verdict
        .message
        .as_ref()
        .map(|message| format!(": {message}"))
        .unwrap_or_default();
    printable(&(reason + &message)).into_owned()
}
