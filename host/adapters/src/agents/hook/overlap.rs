//! Has each step judged once, where a user has a hook of their own beside the machine's.
//!
//! The machine's hook always judges, and takes over the policy that the user's entry names. The user's
//! hook then stays silent. It needs proof for that, since an agent that was started before the
//! machine's hook was installed does not run it.

use std::time::{Duration, Instant};

use crate::agents::agent::CodingAgent;
use crate::agents::check::Check;
use crate::agents::hook::session_files::SessionFiles;
use crate::agents::installed::Installed;
use crate::agents::payload::Payload;
use crate::agents::policy_paths::PolicyPaths;
use crate::agents::scope::settings_of;
use crate::agents::settings::Scope;

/// At a session's first event both hooks start at once, so the user's waits this long for the proof.
const FIRST_WAIT: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(5);
const HAS_WAITED: [&str; 3] = ["waited for the machine's hook", "", ""];

/// Whether this process, the hook of `scope` under `policy`, leaves the event to the other hook.
/// The machine's hook never does, and leaves its proof here.
pub fn stands_aside(
    agent: &dyn CodingAgent,
    payload: &Payload,
    scope: Scope,
    policy: &PolicyPaths,
) -> bool {
    // Another program that runs the user's hook does not read this agent's machine-wide settings.
    if agent.sender(payload) != agent.name() {
        return false;
    }
    let has_other = match scope {
        Scope::System => Installed::of(agent, Scope::User).is_some(),
        Scope::User => machine_hook_is_sound(agent),
    };
    let files = || SessionFiles::of(agent.name(), &agent.decode(payload).session_id.ok()?);
    let Some(files) = has_other.then(files).flatten() else {
        return false;
    };
    let [config, plugins] = [&policy.config, &policy.plugins]
        .map(|path| path.as_deref().map(|path| path.to_string_lossy()))
        .map(Option::unwrap_or_default);
    let proof = ["the machine's hook ran", &config, &plugins];
    if files.read(proof).is_some() {
        return scope == Scope::User;
    }
    if scope == Scope::System {
        files.write(proof, "").ok();
        return false;
    }
    if files.read(HAS_WAITED).is_some() || files.write(HAS_WAITED, "").is_err() {
        return false;
    }
    let start = Instant::now();
    while files.read(proof).is_none() && start.elapsed() < FIRST_WAIT {
        std::thread::sleep(POLL);
    }
    files.read(proof).is_some()
}

/// A session can be resumed after the machine's hook was removed or switched off.
fn machine_hook_is_sound(agent: &dyn CodingAgent) -> bool {
    let Ok(Some(file)) = settings_of(agent, Scope::System) else {
        return false;
    };
    let is_problem = |check: &Check| matches!(check, Check::Problem(_));
    !file.text().is_empty()
        && matches!(Installed::find(agent, &file), Ok(Some(_)))
        && (agent.check_settings(&file)).is_ok_and(|checks| !checks.iter().any(is_problem))
}
