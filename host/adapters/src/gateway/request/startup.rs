//! Declares a request's tools at `agent_startup`: once for each set of tools and each policy.

use hookcell::{Session, Step};

use super::emit::emit;
use crate::gateway::Refusal;
use crate::gateway::history::{Key, KeyBuilder, Memory};

/// The entries that say whether these tools have passed, and whether the latest start-up was denied.
pub fn keys(session: &Session, memory: &Memory<'_>, tools: &[String]) -> [Key; 2] {
    let mut names = Vec::from_iter(tools);
    names.sort_unstable();
    let passed = memory.key("start-up").with(session.policy_digest());
    let passed = names.into_iter().fold(passed, KeyBuilder::with);
    [passed.finish(), memory.key("start-up denied").finish()]
}

/// A denied start-up holds up the whole session, so after one even tools that have passed before
/// are declared again.
pub async fn judge(
    session: &Session,
    memory: &mut Memory<'_>,
    tools: &[String],
) -> Result<(), Refusal> {
    let [passed, denied] = keys(session, memory, tools);
    let was_denied = memory.get(denied) == Some(true);
    if memory.get(passed) == Some(true) && !was_denied {
        return Ok(());
    }
    let verdict = emit(session, Step::agent_startup(tools), |_| Some(())).await;
    if verdict.is_err() != was_denied {
        memory.put(denied, &verdict.is_err()).await?;
    }
    verdict?;
    Ok(memory.put(passed, &true).await?)
}
