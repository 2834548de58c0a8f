//! Has each step judged once, where an agent runs its own hook and then that of another agent.
//!
//! The agent's own hook always judges, and leaves a mark for each event. The other stays silent only
//! if it finds that mark, so a hook that is installed but does not run leaves nothing unjudged.

use crate::agents::agent::CodingAgent;
use crate::agents::hook::session_files::SessionFiles;
use crate::agents::payload::Payload;
use crate::agents::policy_paths::PolicyPaths;

/// Whether the sender's own hook has had this event, under the same `policy`. If this process is that
/// hook, it leaves the mark.
pub fn is_repeat(agent: &dyn CodingAgent, payload: &Payload, policy: &PolicyPaths) -> bool {
    let sender = agent.sender(payload);
    let Some(event) = agent.event_id(payload) else {
        return false;
    };
    let session = agent.decode(payload).session_id.ok();
    let Some(files) = session.and_then(|id| SessionFiles::of(sender, &id)) else {
        return false;
    };
    // The two entries may spell one file in two ways.
    let [config, plugins] = [&policy.config, &policy.plugins].map(|path| {
        let real = (path.clone()).map(|path| path.canonicalize().unwrap_or(path));
        real.unwrap_or_default().to_string_lossy().into_owned()
    });
    let mark = [&*event, &config, &plugins];
    if sender == agent.name() {
        files.write(mark, "").ok();
        return false;
    }
    files.read(mark).is_some()
}
