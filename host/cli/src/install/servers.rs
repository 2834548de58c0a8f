//! The part of `install` and `uninstall` that is about the agent's MCP servers.

use std::io::{self, Write};

use anyhow::{Context, Result};
use hookcell::printable;
use hookcell_adapters::agents::servers::{self, ProxyCommand, Route, Server, ServerFormat};
use hookcell_adapters::agents::{CodingAgent, SettingsEdit, SettingsFile};

use crate::terminal;

/// The user's file that lists an agent's servers.
pub struct ServerFile {
    pub file: SettingsFile,
    format: ServerFormat,
    servers: Vec<Server>,
    /// Whether the user asked for every server to be wrapped.
    all: bool,
}

impl ServerFile {
    /// Without `all`, the file matters only if it has a wrapped server, and its faults do not either.
    pub fn read(agent: &dyn CodingAgent, all: bool) -> Result<Option<Self>> {
        let read = || {
            let unknown = || format!("Hookcell cannot find the MCP servers of {}", agent.title());
            let settings = agent.server_settings().with_context(unknown)?;
            anyhow::Ok((SettingsFile::read(settings.user)?, settings.format))
        };
        let (file, format) = match read() {
            Ok((file, format)) if all || servers::has_wrapped(&file) => (file, format),
            Err(error) if all => return Err(error),
            _ => return Ok(None),
        };
        let servers = format.list(&file)?;
        Ok(Some(Self {
            file,
            format,
            servers,
            all,
        }))
    }

    /// Whether any proxy will run.
    pub fn needs_policy(&self) -> bool {
        self.servers
            .iter()
            .any(|server| server.route != Route::Other)
    }

    pub fn wrap(&self, proxy: &ProxyCommand) -> Result<SettingsEdit> {
        Ok(self.format.wrap(&self.file, proxy, self.all)?)
    }

    /// Makes an edit from [`Self::wrap`], and says what became of each server.
    pub fn apply_wrap(&self, edit: &SettingsEdit) -> Result<()> {
        let did = match self.file.apply(edit)? {
            true if self.all => "Wrapped",
            true => "Updated",
            false => "Already wrapped",
        };
        let path = terminal::path(self.file.path());
        let wrapped = self.titles(|route| match route {
            Route::Direct => self.all,
            Route::Proxied(..) => true,
            Route::Other => false,
        });
        match wrapped {
            Some(titles) => writeln!(io::stdout(), "{did} in {path}: {titles}")?,
            None => writeln!(io::stdout(), "No MCP server to wrap in {path}")?,
        }
        if let Some(titles) = self.titles(|route| self.all && *route == Route::Other) {
            terminal::warn(&format!(
                "the proxy takes only servers that start as a local command, and so not {titles}"
            ));
        }
        Ok(())
    }

    fn titles(&self, chosen: impl Fn(&Route) -> bool) -> Option<String> {
        let servers = self.servers.iter().filter(|server| chosen(&server.route));
        let titles = Vec::from_iter(servers.map(|server| printable(&server.title)));
        (!titles.is_empty()).then(|| titles.join(", "))
    }
}

/// The file of the wrapped servers, if there are any, and the edit that unwraps them.
pub fn unwrapping(agent: &dyn CodingAgent) -> Result<Option<(SettingsFile, SettingsEdit)>> {
    let Some(servers) = ServerFile::read(agent, false)? else {
        return Ok(None);
    };
    let edit = servers.format.unwrap(&servers.file)?;
    Ok(Some((servers.file, edit)))
}

/// Makes an edit from [`unwrapping`]. That there is none is said only if the user `asked` for it.
pub fn apply_unwrap(edit: Option<(SettingsFile, SettingsEdit)>, asked: bool) -> Result<()> {
    match edit {
        Some((file, edit)) if file.apply(&edit)? => {
            let path = terminal::path(file.path());
            writeln!(io::stdout(), "Unwrapped the MCP servers in {path}")?;
        }
        _ if asked => writeln!(io::stdout(), "No MCP server is wrapped")?,
        _ => {}
    }
    Ok(())
}

/// Points to `--mcp` if that would wrap anything.
pub fn suggest(agent: &dyn CodingAgent) {
    let file = ServerFile::read(agent, true).ok().flatten();
    if let Some(titles) = file.and_then(|file| file.titles(|route| *route == Route::Direct)) {
        terminal::note(&format!(
            "--mcp would also put the proxy in front of {titles}."
        ));
    }
}
