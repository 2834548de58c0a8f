//! Replies in the forms that Claude Code obeys.

use hookcell::Json;
use serde::Serialize;

use super::event::{Event, Name};
use super::reply::{Action, Reply, Ruling};
use super::shape;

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
        // Nothing replaces a failed tool's output. Stopping the turn keeps it from the model for now.
        (Name::PostToolUseFailure, _) => {
            let why = format!(
                "Hookcell stopped this turn: a failed tool's output must not reach the model as it is, and cannot be replaced. \
                 It is still in the conversation, so rewind or clear that before you go on. {}",
                ruling.text
            );
            (
                Reply::silent()
                    .with("continue", false)
                    .with("stopReason", &why),
                Some(why),
            )
        }
        (name, _) => return Reply::outside_tools(name, ruling),
    };
    reply.telling(ruling, told)
}

/// A new output counts only in the tool's own shape. Any other is ignored, and the original is sent.
fn after_tool(event: &Event, ruling: &Ruling) -> (Reply, Option<String>) {
    let original = event.tool_response.as_deref();
    let fitted = match &ruling.action {
        Action::Rewrite(output) => shape::fit(event.tool(), original, output),
        _ => None,
    };
    if let Some(output) = fitted {
        return (replace(Reply::silent(), output), None);
    }
    let notice = format!(
        "The tool ran, but its output is withheld. {}",
        ruling.blocked()
    );
    let withheld = shape::carrying(event.tool(), original, &notice);
    // Not every shape has a place for the notice, and a block's reason reaches the model too.
    (replace(Reply::block(&notice), withheld), Some(notice))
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
