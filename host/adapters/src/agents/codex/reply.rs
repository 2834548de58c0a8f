//! Replies in the forms that Codex obeys. It runs the tool on any reply that it does not know.

use hookcell::{Json, JsonRef};

use super::event::{Event, Name};
use super::reply::Reply;
use super::ruling::{Action, Ruling};

pub fn reply(event: &Event, ruling: &Ruling) -> Reply {
    let (reply, told) = match (event.name, &ruling.action) {
        (Name::PreToolUse | Name::PostToolUse | Name::PostToolUseFailure, Action::Pass) => {
            (Reply::silent(), None)
        }
        // It takes a rewrite only with an allow, and still applies its own rules.
        (Name::PreToolUse, Action::Rewrite(input)) if can_run(event, input) => {
            (Reply::before_tool(Some(("allow", "")), Some(input)), None)
        }
        // It cannot ask.
        (Name::PreToolUse, _) => (
            Reply::before_tool(Some(("deny", &ruling.blocked())), None),
            ruling.substituted(),
        ),
        // A block's reason takes the output's place, so it also carries a rewrite.
        (Name::PostToolUse | Name::PostToolUseFailure, Action::Rewrite(output)) => {
            let text = output
                .view()
                .as_str()
                .map_or_else(|| output.to_string(), Into::into);
            (
                Reply::block(if text.trim().is_empty() {
                    "(no output)"
                } else {
                    &text
                }),
                None,
            )
        }
        (Name::PostToolUse | Name::PostToolUseFailure, _) => {
            let notice = ruling.withheld();
            (Reply::block(&notice), Some(notice))
        }
        (name, _) => return Reply::outside_tools(name, ruling),
    };
    reply.telling(ruling, told)
}

/// Of a shell command or a patch, Codex takes a new `command` string and nothing else.
fn can_run(event: &Event, input: &Json) -> bool {
    if !matches!(event.tool(), "Bash" | "apply_patch") {
        return true;
    }
    let Some(original) = event
        .member("tool_input")
        .and_then(|raw| Json::parse(raw.get()).ok())
    else {
        return false;
    };
    let kept =
        |(key, value): (&str, JsonRef<'_>)| key == "command" || original.get(key) == Some(value);
    input.get("command").and_then(JsonRef::as_str).is_some()
        && input.view().members().len() == original.view().members().len()
        && input.view().members().all(kept)
}
