//! The parts of a reply that mean the same to each agent.

use hookcell::Json;
use serde::Serialize;

use crate::agents::claude_style::event::EventName;
use crate::agents::directive::{Directive, Effect};
use crate::agents::reply::Reply;

/// `decision: "block"`
pub fn block(reason: &str) -> Reply {
    Reply::silent()
        .with("decision", "block")
        .with("reason", reason)
}

/// The answer to `PreToolUse`: a decision with its reason, and the tool's new input. With no
/// decision, the agent's own permissions apply.
pub fn before_tool(decision: Option<(&str, &str)>, input: Option<&Json>) -> Reply {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Specific<'a> {
        hook_event_name: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        permission_decision: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        permission_decision_reason: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        updated_input: Option<&'a Json>,
    }
    let (permission_decision, reason) = decision.unzip();
    let specific = Specific {
        hook_event_name: "PreToolUse",
        permission_decision,
        permission_decision_reason: reason.filter(|reason| !reason.is_empty()),
        updated_input: input,
    };
    Reply::silent().with("hookSpecificOutput", specific)
}

/// `reply`, which also shows the user `message` and then the directive's notices.
pub fn with_messages(reply: Reply, message: Option<String>, directive: &Directive) -> Reply {
    let lines = Vec::from_iter(message.iter().chain(&directive.notices).map(String::as_str));
    if lines.is_empty() {
        reply
    } else {
        reply.with("systemMessage", lines.join("\n"))
    }
}

/// The reply to an event that is not about a tool.
pub fn outside_tools(name: EventName, directive: &Directive) -> Reply {
    let reason = &directive.reason;
    let (reply, message) = match (name, &directive.effect) {
        (EventName::SessionEnd, _) => return Reply::silent(),
        (_, Effect::Pass) => (Reply::silent(), None),
        (EventName::SessionStart, _) => (
            Reply::silent(),
            Some(format!(
                "Hookcell did not let this session start, and will block what follows. {reason}"
            )),
        ),
        // A block here would make the agent go on, and could loop.
        (EventName::Stop, _) => (
            Reply::silent(),
            Some(format!(
                "Hookcell objects to the answer above, which was already shown. {reason}"
            )),
        ),
        (EventName::UserPromptSubmit, _) => (
            block(&directive.blocked_message()),
            directive.downgrade_notice(),
        ),
        _ => return Reply::Refuse(directive.blocked_message()),
    };
    with_messages(reply, message, directive)
}
