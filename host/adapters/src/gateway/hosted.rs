//! The results of the tools that the provider runs, such as a web search.
//!
//! Each is emitted once in a session, so that its labels count for the calls that follow. That is
//! with its reply, or with the history if another session got the reply. A rewrite is not used: the
//! model has read the result, and its text is judged with the rest of the reply or the request.

use std::collections::HashMap;

use futures_util::FutureExt;
use hookcell::audit::Handling;
use hookcell::{Json, Session, Step};

use super::Refusal;
use super::history::{Key, Memory};
use super::reply::as_it_is;
use crate::models::call::{Call, ToolResult};

/// The name of a tool whose call was in an earlier reply.
const UNKNOWN_TOOL: &str = "unknown";

/// The entry which says that the session has judged `result`.
pub fn key(memory: &Memory<'_>, result: &ToolResult) -> Key {
    memory.key("hosted").with(&result.id).finish()
}

/// Emits each result, except those whose [`key`] is loaded in `memory`. `place` says where they are.
pub async fn judge(
    session: &Session,
    memory: &mut Memory<'_>,
    calls: &[&Call],
    results: &[&ToolResult],
    place: &str,
) -> Result<(), Refusal> {
    let calls: HashMap<&str, &Call> = calls.iter().map(|call| (&*call.id, *call)).collect();
    for result in results {
        let key = key(memory, result);
        if memory.get::<bool>(key).is_some() {
            continue;
        }
        let call = calls.get(&*result.id);
        let name = call.map_or(UNKNOWN_TOOL, |call| &call.name);
        let args = call.map_or_else(Json::empty_object, |call| call.args.clone());
        let step = Step::post_tool_call(&result.id, name, args, &result.value, result.is_error);
        let emission = session.emit_with(step, Handling::new(&as_it_is));
        if let Err(blocked) = emission.boxed().await.into_target() {
            let why = format!("a tool's result in {place} was {blocked}");
            return Err(Refusal::denied(why));
        }
        memory.put(key, &true).await?;
    }
    Ok(())
}
