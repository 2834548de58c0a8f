//! One question for an MCP call that passes both an agent's hook and the proxy.
//!
//! The call meets the hook first, and its result the proxy. Whichever comes first hands the
//! approval over, under keys that both can work out.

use std::time::Duration;

use hookcell::{Json, Outcome, ResolvedBy, Session};
use sha2::{Digest, Sha256};

/// The agent's own prompt comes between the hook and the proxy, and a person may be slow at it.
const LASTS_BY_ID: Duration = Duration::from_hours(1);
/// Shorter, since a name does not tell one call from the next.
const LASTS_BY_NAME: Duration = Duration::from_mins(10);

/// A call of an MCP tool, as both the hook and the proxy know it.
#[derive(Clone)]
pub struct McpCall {
    id: Option<String>,
    /// `server__tool`.
    name: String,
}

impl McpCall {
    /// `id` is the agent's own id of the call.
    pub(crate) fn new(id: Option<String>, server: &str, tool: &str) -> Self {
        let name = format!("{server}__{tool}");
        Self { id, name }
    }

    /// `None` unless `tool` has the form `mcp__SERVER__TOOL`.
    pub(crate) fn of_agent(id: Option<String>, tool: &str) -> Option<Self> {
        let (server, tool) = tool.strip_prefix("mcp__")?.split_once("__")?;
        Some(Self::new(id, server, tool))
    }

    /// The keys under which the hook may have left an approval of this call.
    pub(crate) fn call_keys(&self, args: &Json) -> Vec<String> {
        let args = args.view().canonical();
        let by_id = self.key_by_id("call", &args);
        by_id.into_iter().chain([self.key_by_name(&args)]).collect()
    }

    /// The key under which the proxy may have left an approval of its result.
    pub(crate) fn result_key(&self) -> Option<String> {
        self.key_by_id("result", "")
    }

    /// For the hook. `asks` says that the agent will ask its user.
    ///
    /// If the store fails, the proxy asks again or denies, so that is no error here.
    pub(crate) async fn hand_over_call(&self, session: &Session, outcome: &Outcome, asks: bool) {
        let args = match asks {
            true => outcome.target_if_approved(),
            false => outcome.target().filter(|_| is_approved(outcome)),
        };
        let Some(args) = args.map(|args| args.view().canonical()) else {
            return;
        };
        if let Some(key) = self.key_by_id("call", &args) {
            session.hand_over(&key, outcome, LASTS_BY_ID).await.ok();
        }
        // We never learn the answer in the agent's prompt. Only the same id at the proxy proves a yes.
        if !asks {
            let key = self.key_by_name(&args);
            session.hand_over(&key, outcome, LASTS_BY_NAME).await.ok();
        }
    }

    /// For the proxy.
    pub(crate) async fn hand_over_result(&self, session: &Session, outcome: &Outcome) {
        if is_approved(outcome)
            && let Some(key) = self.result_key()
        {
            session.hand_over(&key, outcome, LASTS_BY_ID).await.ok();
        }
    }

    /// Without the server, since a proxy that was set up by hand may have any name.
    fn key_by_id(&self, kind: &str, args: &str) -> Option<String> {
        let name = spelled_alike(&self.name);
        let tool = name.rsplit("__").next()?;
        Some(digest([kind, self.id.as_ref()?, tool, args]))
    }

    fn key_by_name(&self, args: &str) -> String {
        digest(["named call", "", &spelled_alike(&self.name), args])
    }
}

fn is_approved(outcome: &Outcome) -> bool {
    outcome.proceeds() && outcome.record().resolved_by == Some(ResolvedBy::Approval)
}

/// Each agent puts `_` for some of the characters in a name.
fn spelled_alike(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

/// Differs for any two lists, however their texts run together.
pub(crate) fn digest<const N: usize>(parts: [&str; N]) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    hex::encode(hash.finalize())
}
