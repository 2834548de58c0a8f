//! The coding agents that Hookcell can guard.

use std::path::PathBuf;

use crate::agents::agent::CodingAgent;

/// Every agent, in the order in which `--help` and `doctor` show them.
pub const ALL: &[&dyn CodingAgent] = &[
    &crate::agents::claude_code::ClaudeCode,
    &crate::agents::codex::Codex,
    &crate::agents::gemini_cli::GeminiCli,
    &crate::agents::copilot_cli::CopilotCli,
    &crate::agents::opencode::OpenCode,
];

/// The agent with this [name](CodingAgent::name).
pub fn named(name: &str) -> Option<&'static dyn CodingAgent> {
    ALL.iter().copied().find(|agent| agent.name() == name)
}

/// The [moved settings](CodingAgent::moved_settings) of every agent, for guards to protect.
pub fn moved_settings() -> impl Iterator<Item = PathBuf> {
    ALL.iter().flat_map(|agent| agent.moved_settings())
}
