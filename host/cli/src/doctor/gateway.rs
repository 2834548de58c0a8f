//! The part of `doctor` that is about the agent's route through a gateway.

use std::io::{self, Write};

use hookcell_adapters::agents::doctor::check_route;
use hookcell_adapters::agents::{CodingAgent, SettingsError, SettingsFile};

use super::finding::Finding;

/// What was found of the agent's route, or nothing if it has none.
pub fn check(agent: &dyn CodingAgent) -> Vec<Finding> {
    let Some(routing) = agent.routing() else {
        return Vec::new();
    };
    let checks = || {
        let file = SettingsFile::read(routing.settings_path()?)?;
        let route = routing.route(&file)?;
        Ok::<_, SettingsError>(route.map(|route| check_route(agent, routing, &file, &route)))
    };
    match checks() {
        Ok(checks) => checks.into_iter().flatten().map(Finding::from).collect(),
        Err(error) => vec![Finding::Problem(error.to_string())],
    }
}

/// Lists the gaps that a gateway would close, and how to get one.
pub fn suggest(agent: &dyn CodingAgent, out: &mut impl Write) -> io::Result<()> {
    let Some(routing) = agent.routing() else {
        return Ok(());
    };
    writeln!(
        out,
        "\n  What only a gateway covers (`hookcell gateway`, then `hookcell install {} --gateway URL`):",
        agent.name()
    )?;
    let mut gaps = routing.closed_gaps().iter();
    gaps.try_for_each(|gap| writeln!(out, "  - {gap}"))
}
