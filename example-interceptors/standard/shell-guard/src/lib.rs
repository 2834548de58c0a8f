//! Denies shell commands that destroy work, and escalates those that it cannot read.

mod deletion;
mod disk;
mod git;
mod hazard;
mod pattern;

use hookcell_guest::{Context, Description, Interceptor, Point, Result, Verdict};
use serde::Deserialize;
use shell::{Invocation, Options};
use tool_call::{ToolCall, agent_place};

use crate::deletion::{Bounds, Directory};
use crate::hazard::Hazard;
use crate::pattern::Pattern;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ShellGuard {
    deny: Vec<Pattern>,
    escalate: Vec<Pattern>,
    exempt: Vec<Pattern>,
    temp_directories: Vec<Directory>,
}

impl Interceptor for ShellGuard {
    type Settings = Self;

    fn new(settings: Self) -> Result<Self> {
        Ok(settings)
    }

    fn describe(&self) -> Description {
        Description::at([Point::PreToolCall])
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        let agent = agent_place(context, None, None);
        let Some(reading) = ToolCall::of(context, &agent)?.and_then(|call| call.read_commands())
        else {
            return Ok(Verdict::allow());
        };
        let bounds = Bounds::new(&agent, &self.temp_directories);
        let of_commands = (reading.invocations.iter()).filter_map(|it| self.judge(it, &bounds));
        let written = reading.redirections.iter().filter(|it| it.writes);
        let hazards = of_commands
            .chain(written.filter_map(|it| disk::written(&it.place, &it.file)))
            .chain(reading.unread.map(Hazard::from));
        Ok(Hazard::gravest(hazards).map_or_else(Verdict::allow, Hazard::verdict))
    }
}

impl ShellGuard {
    fn judge(&self, command: &Invocation, bounds: &Bounds) -> Option<Hazard<'_>> {
        if self.exempt.iter().any(|it| it.spells(command)) {
            return None;
        }
        let denied = self.deny.iter().find(|it| it.occurs_in(command));
        let escalated = self.escalate.iter().find(|it| it.occurs_in(command));
        let hazards = [
            git::judge(command),
            deletion::judge(command, bounds),
            disk::judge(command),
            own_command(command),
            command.unread.map(Hazard::from),
            denied.map(|it| Hazard::Denied(&it.written)),
            escalated.map(|it| Hazard::Escalated(&it.written)),
        ];
        Hazard::gravest(hazards.into_iter().flatten())
    }
}

/// With these an agent would answer its own escalations, or take the guard away.
fn own_command(command: &Invocation) -> Option<Hazard<'static>> {
    if command.name != "hookcell" {
        return None;
    }
    let (_, rest) = Options::leading(&command.args, "--config --plugins");
    let subcommand = rest.first()?;
    match subcommand.text() {
        "approvals" | "install" | "uninstall" => Some(Hazard::OwnCommand),
        _ => (!subcommand.is_known()).then_some(Hazard::UnknownName),
    }
}

hookcell_guest::export!(ShellGuard);

#[cfg(test)]
mod tests;
