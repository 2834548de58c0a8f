//! Replies in the forms that Gemini CLI obeys. It goes ahead on any output that is not JSON.

use std::process::{Command, Stdio};
use std::sync::LazyLock;

use hookcell::audit::Action;
use hookcell::{Json, JsonKind, JsonRef};
use serde::Serialize;
use serde_json::{Value, json};

use super::event::{EventName, tool_result};
use crate::agents::claude_style;
use crate::agents::claude_style::reply::{output_message, outside_tools, with_messages};
use crate::agents::directive::{Directive, Effect};
use crate::agents::payload::Payload;
use crate::agents::reply::Reply;
use crate::rewrite::{Rewrite, announcement};

/// A new output can reach the model only as the tool's error. Without these words the model would
/// take the call for failed, and might make it again.
pub const TOOL_RAN: &str = "The tool ran, and this is no error.";
const TOOL_FAILED: &str = "The tool failed.";
pub const OUTPUT_FOLLOWS: &str = " Its output follows.\n\n";

const NOT_TEXT: &str = "[Hookcell left out a part that is not text]";

/// Whether a start-up file of Bash has printed something ahead of our reply. Gemini CLI then reads no
/// JSON, and only the exit code can stop a step.
static IS_SPOILED: LazyLock<bool> = LazyLock::new(|| {
    let is_outermost = std::env::var("SHLVL").is_ok_and(|level| level == "1");
    // The outermost Bash reads `~/.bashrc` if its input is a socket, as it is under Node.
    if !is_outermost && std::env::var_os("BASH_ENV").is_none() {
        return false;
    }
    let mut bash = Command::new("bash");
    if is_outermost {
        bash.env_remove("SHLVL");
    }
    let output = bash.args(["-c", ":"]).stdin(Stdio::inherit()).output();
    output.is_ok_and(|output| !output.stdout.trim_ascii().is_empty())
});

#[derive(Serialize)]
struct NewInput<'a> {
    #[serde(rename = "hookEventName")]
    event: &'static str,
    tool_input: &'a Json,
}

pub fn can_rewrite(payload: &Payload, target: &Json) -> bool {
    let fits = match EventName::of(payload) {
        EventName::BeforeTool => target.view().kind() == JsonKind::Object,
        EventName::AfterTool | EventName::AfterModel => true,
        _ => false,
    };
    fits && !*IS_SPOILED
}

pub fn encode(payload: &Payload, directive: &Directive) -> Reply {
    use EventName::{AfterAgent, AfterModel, AfterTool, BeforeAgent, BeforeTool};
    use claude_style::event::EventName as Usual;
    let (name, reason) = (EventName::of(payload), &directive.reason);
    let (reply, message) = match (name, &directive.effect) {
        (EventName::SessionStart, _) => return outside_tools(Usual::SessionStart, directive),
        (EventName::SessionEnd, _) => return Reply::silent(),
        (_, Effect::Pass) => (Reply::silent(), None),
        // A deny here would make the agent go on, and could loop.
        (AfterAgent, _) => (
            Reply::silent(),
            Some(format!(
                "Hookcell objects to the answer above, and may not have replaced all of it in time. {reason}"
            )),
        ),
        (_, Effect::Rewrite(rewrite)) if can_rewrite(payload, &rewrite.target) => match name {
            BeforeTool => new_input(rewrite),
            AfterTool => new_output(payload, rewrite),
            _ => new_answer(payload, rewrite),
        },
        (EventName::Unknown, _) => return Reply::Refuse(directive.blocked_message()),
        _ if *IS_SPOILED => return Reply::Refuse(directive.blocked_message()),
        // Its own question would hang where there is no terminal, so this is the reply to `Ask` too.
        (BeforeAgent | BeforeTool, _) => (deny(&directive.blocked_message()), None),
        (AfterTool, _) => (deny(&directive.withheld_message()), None),
        (AfterModel, _) => {
            let text = format!("Hookcell stopped this answer. {reason}");
            let reply = Reply::silent().with("continue", false);
            (reply.with("stopReason", text), None)
        }
    };
    with_messages(reply, message, directive)
}

/// What [`encode`] does to the step.
pub fn action(payload: &Payload, directive: &Directive) -> Action {
    match (EventName::of(payload), &directive.effect) {
        (EventName::SessionEnd, _) | (_, Effect::Pass) => Action::Passed,
        (_, Effect::Rewrite(rewrite)) if can_rewrite(payload, &rewrite.target) => Action::Rewrote,
        (EventName::AfterTool, _) => Action::Withheld,
        (EventName::AfterAgent, _) => Action::Warned,
        _ => Action::Blocked,
    }
}

fn deny(reason: &str) -> Reply {
    Reply::silent()
        .with("decision", "deny")
        .with("reason", reason)
}

/// With no decision, so that the agent's own permissions apply to the new arguments.
fn new_input(rewrite: &Rewrite) -> (Reply, Option<String>) {
    let input = NewInput {
        event: "BeforeTool",
        tool_input: &rewrite.target,
    };
    let message = announcement("this call's arguments", &rewrite.messages);
    (Reply::silent().with("hookSpecificOutput", input), message)
}

/// The reason of a deny takes the output's place.
fn new_output(payload: &Payload, rewrite: &Rewrite) -> (Reply, Option<String>) {
    let failed = tool_result(payload).is_ok_and(|(_, is_error)| is_error);
    let mut preface = String::from(if failed { TOOL_FAILED } else { TOOL_RAN });
    let message = output_message(rewrite);
    preface.extend(message.iter().map(|message| format!(" {message}")));
    let output = as_text(rewrite.target.view());
    (deny(&format!("{preface}{OUTPUT_FOLLOWS}{output}")), message)
}

/// The same piece of the model's reply, with a new text.
fn new_answer(payload: &Payload, rewrite: &Rewrite) -> (Reply, Option<String>) {
    let text = rewrite.target.get("content").map(as_text);
    let text = text.unwrap_or_default();
    let raw = payload.raw("llm_response");
    let old = raw.and_then(|raw| Json::parse_lossy(raw.get()).ok());
    let old = old.and_then(|old| serde_json::from_str::<Value>(&old.to_string()).ok());
    let old = old.unwrap_or_default();
    let mut candidate = json!({"content": {"role": "model", "parts": [text]}, "index": 0});
    if let Some(reason) = old["candidates"][0].get("finishReason") {
        candidate["finishReason"] = reason.clone();
    }
    let mut response = json!({"text": text, "candidates": [candidate]});
    if let Some(usage) = old.get("usageMetadata") {
        response["usageMetadata"] = usage.clone();
    }
    let specific = json!({"hookEventName": "AfterModel", "llm_response": response});
    let message = announcement("this answer", &rewrite.messages);
    let reply = Reply::silent().with("hookSpecificOutput", specific);
    (reply, message)
}

/// A text as it is, a list of the API's parts as their texts, and anything else as JSON.
fn as_text(value: JsonRef<'_>) -> String {
    let of_part = |part: JsonRef<'_>| -> Option<String> {
        match part
            .members()
            .next()
            .filter(|_| part.members().len() == 1)?
        {
            ("text", text) => text.as_str().map(Into::into),
            ("inlineData" | "fileData", _) => Some(NOT_TEXT.into()),
            _ => None,
        }
    };
    let parts: Option<Vec<String>> = value.items().map(of_part).collect();
    match (value.as_str(), parts) {
        (Some(text), _) => text.into(),
        (_, Some(parts)) if !parts.is_empty() => parts.join("\n"),
        _ => value.to_json().to_string(),
    }
}
