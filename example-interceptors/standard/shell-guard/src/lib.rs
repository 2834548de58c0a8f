//! Denies shell commands that destroy work, and escalates those that it cannot read.

mod bounds;
mod deletion;
mod disk;
mod git;
mod hazard;
mod listed;
mod own_command;
mod pattern;
mod rule;
mod switch_off;
mod wipe;

use hookcell_guest::{Context, Description, Interceptor, Point, Result, Verdict};
use serde::Deserialize;
use setting::Exemptions;
use shell::{Invocation, Reading};
use tool_call::{ToolCall, agent_place};

use crate::bounds::{Bounds, Directory};
use crate::git::Repositories;
use crate::hazard::{Hazard, Reason};
use crate::listed::Listed;
use crate::pattern::Pattern;
use crate::switch_off::Environment;
use crate::wipe::Wipes;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ShellGuard {
    deny: Vec<Listed>,
    escalate: Vec<Listed>,
    exempt: Vec<Pattern>,
    exemption: Exemptions,
    disable: Vec<Reason>,
    temp_directories: Vec<Directory>,
}

impl Interceptor for ShellGuard {
    type Settings = Self;

    fn new(settings: Self) -> Result<Self> {
        settings.exemption.check_keys(&["command"])?;
        Ok(settings)
    }

    fn describe(&self) -> Description {
        Description::at([Point::PreToolCall])
    }

    fn intercept(&self, context: &Context) -> Result<Verdict> {
        let agent = agent_place(context, None, None);
        let read =
            |call: ToolCall| call.read_commands_with(&self.exemption.commands(&agent), |it| it);
        let Some(reading) = ToolCall::of(context, &agent)?.and_then(read) else {
            return Ok(Verdict::allow());
        };
        let bounds = Bounds::new(&agent, &self.temp_directories);
        let mut hazards = self.hazards(&reading, &bounds);
        hazards.retain(|it| !self.disable.contains(&it.reason));
        Ok(Hazard::gravest(hazards).map_or_else(Verdict::allow, Hazard::verdict))
    }
}

impl ShellGuard {
    fn hazards(&self, reading: &Reading, bounds: &Bounds) -> Vec<Hazard> {
        let mut hazards = Vec::new();
        let mut repositories = Repositories::new(bounds, &reading.exports);
        let mut wipes = Wipes::default();
        let environment = Environment::new(&reading.exports);
        for command in &reading.invocations {
            repositories.note(command);
            if self.exempts(command) {
                continue;
            }
            hazards.extend(own_command::judge(command));
            if command.allowed {
                continue;
            }
            hazards.extend(git::judge(command, &repositories));
            hazards.extend(disk::judge(command));
            hazards.extend(deletion::judge(command, bounds, &repositories));
            hazards.extend(self.listed(command));
            hazards.extend(wipes.judge(command, Some(bounds)));
            for remote in command.remote.iter().filter(|it| !self.exempts(it)) {
                hazards.extend(self.listed(remote));
                hazards.extend(wipes.judge(remote, None));
            }
            hazards.extend(switch_off::judge(command, &environment));
            hazards.extend(command.unread.map(Hazard::from));
        }
        let written = reading
            .redirections
            .iter()
            .filter(|it| it.writes && !it.allowed);
        hazards.extend(written.filter_map(|it| disk::written(&it.place, &it.file)));
        hazards.extend(reading.unread.map(Hazard::from));
        hazards
    }

    fn exempts(&self, command: &Invocation) -> bool {
        self.exempt.iter().any(|it| it.spells(command))
    }

    /// The hazard if the command is in the user's `deny` or `escalate` list.
    fn listed(&self, command: &Invocation) -> Option<Hazard> {
        let find = |list: &[Listed], harm| list.iter().find_map(|it| it.judge(command, harm));
        let escalated = || find(&self.escalate, "needs approval under the policy");
        find(&self.deny, "is forbidden by the policy")
            .or_else(|| escalated().map(Hazard::escalated))
    }
}

hookcell_guest::export!(ShellGuard);

#[cfg(test)]
mod tests;
