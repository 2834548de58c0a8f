//! Tells the agent's shell whether a command's output has to be replaced.
//!
//! This is a rehearsal, and decides only how the output reaches the hook. The hook then
//! judges it in its session, as it does any other.

use std::io::Read;

use hookcell::{Agent, BoxError, Step};
use serde_json::json;

use crate::agents::agent::CodingAgent;
use crate::agents::directive::{Directive, Effect};
use crate::agents::hook::judge::PolicySource;
use crate::location::located_in_project;

/// Bounds the delay after a command that printed a great deal. The hook still judges all that the
/// agent would send.
const MAX_BYTES: u64 = 16 << 20;

/// Whether the policy would keep `output` from the model, if it could not be rewritten.
///
/// # Errors
/// If the output or the policy cannot be read.
pub fn precheck(
    agent: &dyn CodingAgent,
    output: impl Read,
    policy: &impl PolicySource,
) -> Result<bool, BoxError> {
    let mut bytes = Vec::new();
    output.take(MAX_BYTES).read_to_end(&mut bytes)?;
    if bytes.is_empty() {
        return Ok(false);
    }
    let (args, text) = (json!({"command": ""}), String::from_utf8_lossy(&bytes));
    let step = Step::post_tool_call("precheck", "Bash", args, text, false);
    let cwd = std::env::current_dir().ok();
    let step = located_in_project(step, cwd.as_deref().and_then(|cwd| cwd.to_str()), None);

    let mut config = policy.config()?.rehearsal();
    // This is the agent's real output, which the hook is about to show to the same services.
    config.offline = false;
    let builder = policy.builder(config).one_shot();
    let runtime = hookcell::executor::single_threaded()?;
    let host = runtime.block_on(builder.load())?;
    let session = host.session_for(Agent::new(agent.name(), agent.name()), "precheck");
    let outcome = runtime.block_on(session.emit(step));
    let directive = Directive::of(&outcome, &[]).within_reach(|_| false);
    Ok(!matches!(directive.effect, Effect::Pass))
}
