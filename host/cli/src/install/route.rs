//! The part of `install` and `uninstall` that is about the agent's route through a gateway.

use std::io::{self, Write};

use anyhow::{Context, Result};
use hookcell_adapters::agents::doctor::{check_route, start_command};
use hookcell_adapters::agents::route::{GatewayUrl, Route, Routing, shown_url};
use hookcell_adapters::agents::{Check, CodingAgent, SettingsEdit, SettingsFile};

use crate::terminal;

/// A change to the file that holds an agent's base URL.
pub struct RouteChange {
    routing: &'static dyn Routing,
    file: SettingsFile,
    edit: SettingsEdit,
    /// The route that the file records before the change.
    earlier: Option<Route>,
}

/// Edits that will be made first. One of them may be to the same file.
type Pending<'a> = &'a [(&'a SettingsFile, &'a SettingsEdit)];

impl RouteChange {
    /// Routes the agent through `gateway`, in place of any earlier one.
    pub fn add(agent: &dyn CodingAgent, gateway: &GatewayUrl, pending: Pending) -> Result<Self> {
        let unknown = || {
            format!(
                "--gateway does not work for {}: Hookcell cannot route its model calls",
                agent.title()
            )
        };
        let routing = agent.routing().with_context(unknown)?;
        let file = read(routing, pending)?;
        let earlier = routing.route(&file)?;
        let edit = match &earlier {
            Some(route) if route.is_in_force && route.gateway == *gateway => SettingsEdit {
                text: file.text().to_owned(),
                advice: Vec::new(),
            },
            _ => routing.add_route(&file.after(&routing.remove_route(&file)?), gateway)?,
        };
        Ok(Self {
            routing,
            file,
            edit,
            earlier,
        })
    }

    /// Takes the route out, if there is one.
    pub fn remove(agent: &dyn CodingAgent, pending: Pending) -> Result<Option<Self>> {
        let Some(routing) = agent.routing() else {
            return Ok(None);
        };
        let file = read(routing, pending)?;
        let earlier @ Some(_) = routing.route(&file)? else {
            return Ok(None);
        };
        let edit = routing.remove_route(&file)?;
        Ok(Some(Self {
            routing,
            file,
            edit,
            earlier,
        }))
    }

    pub fn as_edit(&self) -> (&SettingsFile, &SettingsEdit) {
        (&self.file, &self.edit)
    }

    /// Makes a change from [`Self::add`], and says what it replaced and what is left to do.
    pub fn apply_add(&self, agent: &dyn CodingAgent) -> Result<()> {
        let did = match self.file.apply(&self.edit)? {
            true => "Routed",
            false => "Already routed",
        };
        let file = self.file.after(&self.edit);
        let route = self
            .routing
            .route(&file)?
            .context("the route was not recorded")?;
        let path = terminal::path(file.path());
        writeln!(io::stdout(), "{did} through {} in {path}", route.gateway)?;
        self.name_forgotten_url();
        if let Some(own) = route.own_url(self.routing) {
            terminal::note(&format!(
                "Your base URL was {}, and `uninstall` brings it back. Keep it as the gateway's upstream: {}",
                shown_url(&own),
                start_command(self.routing, &route)
            ));
        }
        for check in check_route(agent, self.routing, &file, &route) {
            if let Check::Problem(text) | Check::Warning(text) = check {
                terminal::warn(&text);
            }
        }
        self.edit.advice.iter().copied().for_each(terminal::warn);
        Ok(())
    }

    /// Makes a change from [`Self::remove`].
    pub fn apply_remove(&self) -> Result<()> {
        self.file.apply(&self.edit)?;
        let path = terminal::path(self.file.path());
        writeln!(
            io::stdout(),
            "Removed the route through the gateway from {path}"
        )?;
        self.name_forgotten_url();
        Ok(())
    }

    /// If the user has set a base URL over the route, the one from before the route is dropped.
    fn name_forgotten_url(&self) {
        let overruled = self.earlier.as_ref().filter(|route| !route.is_in_force);
        if let Some(url) = overruled.and_then(|route| route.replaced.as_ref()) {
            terminal::note(&format!(
                "The base URL has been edited since the route was installed. Before that route, it was {}.",
                shown_url(url)
            ));
        }
    }
}

fn read(routing: &dyn Routing, pending: Pending) -> Result<SettingsFile> {
    let path = routing.settings_path()?;
    Ok(match pending.iter().find(|(file, _)| file.path() == path) {
        Some((file, edit)) => file.after(edit),
        None => SettingsFile::read(path)?,
    })
}
