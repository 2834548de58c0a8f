//! Tries the policy on a command's output or a piece of an answer, to see if it has to be replaced.
//!
//! This is a rehearsal, and decides only how the text reaches the hook. The hook then
//! judges it in its session, as it does any other.

use std::io::Read;

use hookcell::{Agent, BoxError, Config, Mode, Step};
use serde_json::json;

use crate::agents::agent::CodingAgent;
use crate::agents::directive::{Directive, Effect};
use crate::agents::hook::judge::{FoundPolicy, PolicySource, Progress};
use crate::agents::payload::Payload;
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
    let config = policy.read(Vec::from_iter(cwd))?.config;
    objects(agent, policy, config, step, false)
}

/// Whether a [preview](CodingAgent::is_preview) needs no verdict. After a failure here it gets one,
/// which reports the failure.
pub fn preview_passes(
    agent: &dyn CodingAgent,
    payload: &Payload,
    policy: &impl PolicySource,
    progress: &Progress,
) -> bool {
    let event = agent.decode(payload);
    let directories = event.directories();
    let Ok(Some(step)) = event.step else {
        return false;
    };
    let Ok(FoundPolicy { config, .. }) = policy.read(directories) else {
        return false;
    };
    if *progress.mode.get_or_init(|| config.mode) == Mode::EvaluateOnly {
        return true;
    }
    let step = located_in_project(step, event.cwd.as_deref(), event.project.as_deref());
    matches!(objects(agent, policy, config, step, true), Ok(false))
}

/// Whether the policy would keep `step` from going ahead as it is.
fn objects(
    agent: &dyn CodingAgent,
    policy: &impl PolicySource,
    config: Config,
    step: Step,
    can_rewrite: bool,
) -> Result<bool, BoxError> {
    let mut config = config.rehearsal();
    // This is the agent's real output, which the hook is about to show to the same services.
    config.offline = false;
    let builder = policy.builder(config).one_shot().only_for(&step);
    let runtime = hookcell::executor::single_threaded()?;
    let host = runtime.block_on(builder.load())?;
    let session = host.session_for(Agent::new(agent.name(), agent.name()), "precheck");
    let outcome = runtime.block_on(session.emit(step));
    let directive = Directive::of(&outcome, &[]).within_reach(|_| can_rewrite);
    Ok(!matches!(directive.effect, Effect::Pass))
}
