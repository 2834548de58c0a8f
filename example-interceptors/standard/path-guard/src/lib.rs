//! Keeps tools away from credentials, and from changing Hookcell's files or the agent's hooks.

mod command;
mod defaults;
mod file_tool;
mod patch;
mod path;
mod protection;
mod rule;
mod search;

use hookcell_guest::{Context, Description, Interceptor, Point, Result, Verdict};
use serde::Deserialize;
use shell::{Call, Place};

use crate::protection::Protection;
use crate::search::Search;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum OnViolation {
    #[default]
    Deny,
    Escalate,
}

impl OnViolation {
    fn verdict(self, reason: &str) -> Verdict {
        match self {
            Self::Deny => Verdict::deny(reason),
            Self::Escalate => Verdict::escalate(reason),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    action: OnViolation,
    credentials: Vec<String>,
    read_only: Vec<String>,
    exempt: Vec<String>,
    shell_tools: Vec<String>,
    host: HostSettings,
}

/// What the host says about itself. A later host may say more.
#[derive(Default, Deserialize)]
#[serde(default)]
struct HostSettings {
    home: Option<String>,
    cwd: Option<String>,
    paths: Vec<String>,
    prefixes: Vec<String>,
}

struct PathGuard {
    protection: Protection,
    settings: Settings,
}

impl Interceptor for PathGuard {
    type Settings = Settings;

    fn new(settings: Settings) -> Result<Self> {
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
        let place = Place::new(
            context
                .text("/extensions/hookcell/cwd")
                .as_deref()
                .or(host.cwd.as_deref()),
            context
                .text("/extensions/hookcell/home")
                .as_deref()
                .or(host.home.as_deref()),
        );
        let mut search = Search::new(&self.protection, &place);
        match Call::find(context, &self.settings.shell_tools, place) {
            Some(call) => command::search(&call.read(), &mut search),
            None => file_tool::search(context, &mut search)?,
        }
        Ok(search.finish())
    }
}

hookcell_guest::export!(PathGuard);

#[cfg(test)]
mod tests;
