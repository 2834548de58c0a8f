//! Replies in the forms that Claude Code obeys.

use anyhow::Result;
use hookcell::Json;
use serde::Serialize;

use super::event::{Event, Name};
use super::mark::Mark;
use super::reply::Reply;
use super::ruling::{Action, Ruling};
use super::shape;

const STILL_THERE: &str = "The output may still be in the conversation, \
    and your next prompt would send it: use /rewind or /clear first.";

/// After a tool, Claude Code sends the original output if the hook dies, whatever `onFailure` says.
/// So each output counts as exposed until [`answered`].
pub fn received(event: &Event) {
    if matches!(event.name, Name::PostToolUse | Name::PostToolUseFailure) {
        Mark::exposed(event).and_then(|mark| mark.set()).ok();
    }
}

/// The reply to `event` has been written.
pub fn answered(event: &Event, ruling: &Ruling) {
    if let (Name::PostToolUse, _) | (Name::PostToolUseFailure, Action::Pass) =
        (event.name, &ruling.action)
        && let Ok(mark) = Mark::exposed(event)
    {
        mark.retract();
    }
}

/// The ruling on `PostToolBatch`, the last event before outputs are sent to the model.
pub fn before_model(event: &Event) -> Result<Ruling> {
    let mark = Mark::exposed(event)?;
    let exposed = mark.is_set()?;
    mark.clear()?;
    Ok(if exposed {
        Ruling::block("A tool's output was not cleared for the model, and could not be replaced.")
    } else {
        Ruling::default()
    })
}

pub fn reply(event: &Event, ruling: &Ruling) -> Reply {
    let (reply, told) = match (event.name, &ruling.action) {
        // A bare allow would skip the user's own permission prompt.
        (Name::PreToolUse | Name::PostToolUse | Name::PostToolUseFailure, Action::Pass) => {
            (Reply::silent(), None)
        }
        (Name::PreToolUse, Action::Rewrite(input)) => (Reply::before_tool(None, Some(input)), None),
        (Name::PreToolUse, Action::Ask(input)) => (
            Reply::before_tool(
                Some(("ask", &format!("Hookcell: {}", ruling.text))),
                input.as_ref(),
            ),
            None,
        ),
        (Name::PreToolUse, Action::Block) => (
            Reply::before_tool(Some(("deny", &ruling.blocked())), None),
            None,
        ),
        (Name::PostToolUse, _) => after_tool(event, ruling),
        (Name::PostToolUseFailure, _) => (Reply::silent(), Some(after_failure(event, ruling))),
        (Name::PostToolBatch, Action::Block) => stop(Reply::silent(), &ruling.text),
        (name, _) => return Reply::outside_tools(name, ruling),
    };
    reply.telling(ruling, told)
}

/// A new output counts only in the tool's own shape. Any other is ignored, and the original is sent.
fn after_tool(event: &Event, ruling: &Ruling) -> (Reply, Option<String>) {
    let original = event.member("tool_response");
    let fitted = match &ruling.action {
        Action::Rewrite(output) => shape::fit(event.tool(), original, output),
        _ => None,
    };
    if let Some(output) = fitted {
        return (replace(Reply::silent(), output), None);
    }
    let notice = ruling.withheld();
    let withheld = shape::carrying(event.tool(), original, &notice);
    // Not every shape has a place for the notice, and a block's reason reaches the model too.
    let reply = replace(Reply::block(&notice), withheld);
    if original.is_some() && shape::is_known(event.tool()) {
        (reply, Some(notice))
    } else {
        stop(reply, &notice)
    }
}

/// No reply to this event has any effect. The turn can be stopped at the `PostToolBatch` that
/// follows, which is still before the model is called.
fn after_failure(event: &Event, ruling: &Ruling) -> String {
    let problem =
        "The output of a failed tool must not reach the model as it is, and cannot be replaced.";
    match Mark::exposed(event).and_then(|mark| mark.set()) {
        Ok(()) => format!("Hookcell will stop this turn. {problem} {}", ruling.text),
        Err(error) => format!(
            "Hookcell could not stop this turn: {}. {problem} {}",
            hookcell::printable(&format!("{error:#}")),
            ruling.text
        ),
    }
}

fn stop(reply: Reply, why: &str) -> (Reply, Option<String>) {
    let text = format!("Hookcell stopped this turn. {why}\n{STILL_THERE}");
    (reply.stopping(&text), Some(text))
}

fn replace(reply: Reply, updated_tool_output: Json) -> Reply {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Specific {
        hook_event_name: &'static str,
        updated_tool_output: Json,
    }
    reply.with(
        "hookSpecificOutput",
        Specific {
            hook_event_name: "PostToolUse",
            updated_tool_output,
        },
    )
}
