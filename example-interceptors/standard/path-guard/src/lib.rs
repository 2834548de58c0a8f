//! Keeps tools away from credentials, and from changing Hookcell's files or the agent's hooks.

mod command;
mod defaults;
mod entry;
mod file_tool;
mod message;
// The host lists the files of a patch tool. With its reader, a patch in a command gives the same.
#[path = "../../../../host/runtime/src/tools/patch.rs"]
mod patch;
mod path;
mod protection;
mod rule;
mod search;
mod settings;
mod url;
mod wildcard;

use hookcell_guest::{Context, Description, Interceptor, Point, Result, Verdict};
use tool_call::{ToolCall, agent_place};

use crate::protection::Protection;
use crate::search::Search;
use crate::settings::Settings;

struct PathGuard {
    protection: Protection,
    settings: Settings,
}

impl Interceptor for PathGuard {
    type Settings = Settings;

    fn new(settings: Settings) -> Result<Self> {
        settings.exemption.check_keys(&["path", "command"])?;
        let protection = Protection::new(&settings)?;
        Ok(Self {
            protection,
            settings,
        })
    }

    fn describe(&self) -> Description {
        Description::at([Point::PreToolCall])
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        let host = &self.settings.host;
        let agent = agent_place(context, host.cwd.as_deref(), host.home.as_deref());
        let Some(call) = ToolCall::of(context, &agent)? else {
            return Ok(Verdict::allow());
        };
        let exemptions = &self.settings.exemption;
        let mut search = Search::new(&self.protection, &agent, &exemptions.paths(&agent));
        command::search(&call, exemptions.commands(&agent), &mut search);
        file_tool::search(&call, &mut search);
        Ok(search.finish())
    }
}

hookcell_guest::export!(PathGuard);

#[cfg(test)]
mod tests;
