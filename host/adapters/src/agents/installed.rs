//! What an earlier `install` left in an agent's settings.

use crate::agents::agent::CodingAgent;
use crate::agents::check::{Sample, SampleKind};
use crate::agents::hook_line::HookLine;
use crate::agents::policy_paths::PolicyPaths;
use crate::agents::settings::{SettingsError, SettingsFile};

/// The hook as an agent has it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Installed {
    /// The policy that it names, as its command line spells that.
    pub policy: PolicyPaths,
    /// How long the agent waits for it.
    pub timeout_seconds: u32,
    /// Its whole line, if the user has chained anything to it.
    pub chained: Option<String>,
}

impl Installed {
    /// The entry that judges tool calls, or another if that one is missing. `None` if `file` has none.
    ///
    /// # Errors
    /// If the file is not in the agent's format.
    pub fn find(
        agent: &dyn CodingAgent,
        file: &SettingsFile,
    ) -> Result<Option<Self>, SettingsError> {
        Ok(Self::all(agent, file)?.into_iter().next())
    }

    /// The entries of the events that can block, starting with the one that judges tool calls.
    ///
    /// # Errors
    /// If the file is not in the agent's format.
    pub fn all(agent: &dyn CodingAgent, file: &SettingsFile) -> Result<Vec<Self>, SettingsError> {
        let (command, output) = ("", "");
        let mut found = Vec::new();
        for kind in [
            SampleKind::BeforeCommand(command),
            SampleKind::AfterCommand { command, output },
            SampleKind::Prompt(""),
            SampleKind::SessionStart,
        ] {
            let sample = Sample {
                session_id: "",
                cwd: "",
                kind,
            };
            let invocation = agent.invocation(file, sample)?;
            let line = invocation.command.unwrap_or_default();
            found.extend(HookLine::parse(&line, agent.name()).map(|hook| Self {
                policy: hook.policy(),
                chained: hook.is_chained().then(|| line.clone()),
                timeout_seconds: invocation.timeout.as_secs().try_into().unwrap_or(u32::MAX),
            }));
        }
        Ok(found)
    }
}
