//! What an earlier `install` left in an agent's settings.

use crate::agents::agent::CodingAgent;
use crate::agents::check::{Sample, SampleKind};
use crate::agents::hook_line::HookLine;
use crate::agents::policy_paths::PolicyPaths;
use crate::agents::scope::settings_of;
use crate::agents::settings::{Scope, SettingsError, SettingsFile};

/// The hook as an agent has it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Installed {
    /// The policy that it names, as its command line spells that.
    pub policy: PolicyPaths,
    /// The copy of Hookcell that it runs, as its command line spells that.
    pub program: String,
    /// How long the agent waits for it.
    pub timeout_seconds: u32,
    /// Its whole line, if the user has chained anything to it.
    pub chained: Option<String>,
}

impl Installed {
    /// The hook in the settings of `scope`. `None` also if those cannot be read, since the agent
    /// then runs no hook from them.
    pub fn of(agent: &dyn CodingAgent, scope: Scope) -> Option<Self> {
        Self::find(agent, &settings_of(agent, scope).ok()??).ok()?
    }

    /// The hook whose policy the user works under: their own, else the machine's.
    pub fn in_force(agent: &dyn CodingAgent) -> Option<Self> {
        Self::of(agent, Scope::User).or_else(|| Self::of(agent, Scope::System))
    }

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
                program: hook.program().to_owned(),
                chained: hook.is_chained().then(|| line.clone()),
                timeout_seconds: invocation.timeout.as_secs().try_into().unwrap_or(u32::MAX),
            }));
        }
        Ok(found)
    }
}
