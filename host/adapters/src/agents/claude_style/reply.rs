//! The parts of a reply that mean the same to each agent.

use hookcell::Json;
use hookcell::audit::Action;
use serde::Serialize;

use crate::agents::claude_style::event::EventName;
use crate::agents::directive::{Directive, Effect};
use crate::agents::reply::Reply;
use crate::rewrite::{Rewrite, announcement};

/// `decision: "block"`
pub fn block(reason: &str) -> Reply {
    Reply::silent()
        .with("decision", "block")
        .with("reason", reason)
}

/// `hookSpecificOutput`
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Specific<'a> {
    hook_event_name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_decision: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_decision_reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    updated_input: Option<&'a Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    updated_tool_output: Option<&'a Json>,
    /// The model reads this beside the tool's output.
    #[serde(skip_serializing_if = "Option::is_none")]
    additional_context: Option<&'a str>,
}

/// The answer to `PreToolUse`: a decision with its reason, and the tool's new input. With no
/// decision, the agent's own permissions apply.
pub fn before_tool(decision: Option<(&str, &str)>, input: Option<&Json>) -> Reply {
    let (permission_decision, reason) = decision.unzip();
    let specific = Specific {
        hook_event_name: "PreToolUse",
        permission_decision,
        permission_decision_reason: reason.filter(|reason| !reason.is_empty()),
        updated_input: input,
        ..Specific::default()
    };
    Reply::silent().with("hookSpecificOutput", specific)
}

/// The answer to `PreToolUse` that runs the tool on a new input, and the message for the user.
pub fn with_new_input(decision: Option<&str>, rewrite: &Rewrite) -> (Reply, Option<String>) {
    let message = announcement("this call's arguments", &rewrite.messages);
    let specific = Specific {
        hook_event_name: "PreToolUse",
        permission_decision: decision,
        updated_input: Some(&rewrite.target),
        additional_context: message.as_deref(),
        ..Specific::default()
    };
    let reply = Reply::silent().with("hookSpecificOutput", specific);
    (reply, message)
}

/// `reply` to `PostToolUse`, with the tool's new output and with `context` for the model.
pub fn after_tool(reply: Reply, output: Option<&Json>, context: Option<&str>) -> Reply {
    if output.is_none() && context.is_none() {
        return reply;
    }
    let specific = Specific {
        hook_event_name: "PostToolUse",
        updated_tool_output: output,
        additional_context: context,
        ..Specific::default()
    };
    reply.with("hookSpecificOutput", specific)
}

/// What the model and the user are told of a rewritten output.
pub fn output_message(rewrite: &Rewrite) -> Option<String> {
    announcement("this tool's output", &rewrite.messages)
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

/// What [`outside_tools`] does to the step.
pub fn action_outside_tools(name: EventName, directive: &Directive) -> Action {
    match (name, &directive.effect) {
        (EventName::SessionEnd, _) | (_, Effect::Pass) => Action::Passed,
        (EventName::Stop, _) => Action::Warned,
        _ => Action::Blocked,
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
        // The interceptors' own words come first: they say what to change in the prompt.
        (EventName::UserPromptSubmit, Effect::Rewrite(_)) => {
            let text = format!(
                "Hookcell did not send this prompt. {reason}\n\
                 This agent lets a hook block a prompt, but not rewrite it."
            );
            (block(&text), Some(text))
        }
        (EventName::UserPromptSubmit, _) => (
            block(&directive.blocked_message()),
            directive.downgrade_notice(),
        ),
        _ => return Reply::Refuse(directive.blocked_message()),
    };
    with_messages(reply, message, directive)
}
