//! Replies to the plugin. It denies a step whose reply has neither `allow` nor `block`.
//!
//! | Member | Meaning |
//! |---|---|
//! | `allow` | The step goes ahead |
//! | `block` | The step must not go ahead, for this reason |
//! | `target` | It goes ahead with these arguments, this output or this text |
//! | `message` | What the model and the user are told of that rewrite |
//! | `notice` | For the user alone |

use hookcell::audit::Action;
use hookcell::{Json, JsonKind, JsonRef};

use super::event::EventName::{self, *};
use crate::agents::directive::{Directive, Effect};
use crate::agents::reply::Reply;
use crate::rewrite::announcement;

pub fn can_rewrite(name: Option<EventName>, target: &Json) -> bool {
    replacement(name, target).is_some()
}

/// The part of a new target that the plugin puts in place, if OpenCode can take it.
fn replacement(name: Option<EventName>, target: &Json) -> Option<JsonRef<'_>> {
    let is = |kind| move |value: &JsonRef<'_>| value.kind() == kind;
    match name? {
        Prompt | Context | Answer => target.get("content").filter(is(JsonKind::String)),
        BeforeTool => Some(target.view()).filter(is(JsonKind::Object)),
        AfterTool | FailedTool => Some(target.view()),
        SessionStart | Attachment | SessionEnd => None,
    }
}

pub fn allow() -> Reply {
    Reply::silent().with("allow", true)
}

pub fn encode(name: Option<EventName>, directive: &Directive) -> Reply {
    let reply = match &directive.effect {
        _ if name == Some(SessionEnd) => return allow(),
        Effect::Pass => allow(),
        Effect::Rewrite(rewrite) if let Some(value) = replacement(name, &rewrite.target) => {
            let reply = allow().with("target", value.to_json());
            match announcement(subject(name), &rewrite.messages) {
                Some(message) => reply.with("message", message),
                None => reply,
            }
        }
        _ => Reply::silent().with("block", refusal(name, directive)),
    };
    match directive.notices.is_empty() {
        true => reply,
        false => reply.with("notice", directive.notices.join("\n")),
    }
}

/// What [`encode`] does to the step.
pub fn action(name: Option<EventName>, directive: &Directive) -> Action {
    match (name, &directive.effect) {
        (Some(SessionEnd), _) | (_, Effect::Pass) => Action::Passed,
        (_, Effect::Rewrite(rewrite)) if can_rewrite(name, &rewrite.target) => Action::Rewrote,
        (Some(AfterTool | FailedTool), _) => Action::Withheld,
        _ => Action::Blocked,
    }
}

fn subject(name: Option<EventName>) -> &'static str {
    match name {
        Some(BeforeTool) => "this call's arguments",
        Some(AfterTool | FailedTool) => "this tool's output",
        Some(Answer) => "this answer",
        _ => "this prompt",
    }
}

fn refusal(name: Option<EventName>, directive: &Directive) -> String {
    match name {
        Some(AfterTool | FailedTool) => directive.withheld_message(),
        Some(SessionStart) => format!(
            "Hookcell did not let this session start, and will block what follows. {}",
            directive.reason
        ),
        _ => directive.blocked_message(),
    }
}
