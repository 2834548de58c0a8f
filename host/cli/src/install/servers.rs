//! The part of `install` and `uninstall` that is about the agent's MCP servers.

mod remote;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::{Context, Result};
use futures_util::future::join_all;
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
    /// For each remote server that was looked at, by title: why it is left, if it is.
    obstacles: OnceCell<BTreeMap<String, Option<String>>>,
}

impl ServerFile {
    /// Without `all`, the file matters only if it has a wrapped server, and its faults do not either.
    pub fn read(agent: &dyn CodingAgent, all: bool) -> Result<Option<Self>> {
        let read = || {
            let unknown = || {
                format!(
                    "--mcp does not work for {}. Its hook judges each MCP call and result; to judge the rest, put `hookcell mcp --` before a server's command by hand",
                    agent.title()
                )
            };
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
            obstacles: OnceCell::new(),
        }))
    }

    /// Whether any proxy will run.
    pub fn needs_policy(&self) -> bool {
        self.servers.iter().any(|server| self.is_wrapped(server))
    }

    /// Whether the server is behind the proxy once [`Self::wrap`]'s edit is made.
    fn is_wrapped(&self, server: &Server) -> bool {
        match server.route {
            Route::Direct => self.all,
            Route::Proxied(..) => true,
            Route::Remote(_) => self.takes_remote(&server.title),
            Route::Other => false,
        }
    }

    fn takes_remote(&self, title: &str) -> bool {
        self.obstacles().get(title) == Some(&None)
    }

    /// This may ask the servers, so it is done once, and only for `--mcp`. A disabled one is left.
    fn obstacles(&self) -> &BTreeMap<String, Option<String>> {
        self.obstacles.get_or_init(|| {
            let chosen = self.servers.iter().filter(|it| self.all && it.enabled);
            let questions = chosen.filter_map(|server| match &server.route {
                Route::Remote(route) => {
                    Some(async { (server.title.clone(), remote::obstacle(route).await) })
                }
                _ => None,
            });
            let answers = hookcell::executor::single_threaded()
                .map(|runtime| runtime.block_on(join_all(questions)));
            answers.into_iter().flatten().collect()
        })
    }

    pub fn wrap(&self, proxy: &ProxyCommand) -> Result<SettingsEdit> {
        let remote = |title: &str| self.takes_remote(title);
        Ok(self.format.wrap(&self.file, proxy, self.all, &remote)?)
    }

    /// Makes an edit from [`Self::wrap`], and says what became of each server.
    pub fn apply_wrap(&self, edit: &SettingsEdit) -> Result<()> {
        let did = match self.file.apply(edit)? {
            true if self.all => "Wrapped",
            true => "Updated",
            false => "Already wrapped",
        };
        let path = terminal::path(self.file.path());
        match self.titles(|server| self.is_wrapped(server)) {
            Some(titles) => writeln!(io::stdout(), "{did} in {path}: {titles}")?,
            None => writeln!(io::stdout(), "No MCP server to wrap in {path}")?,
        }
        if let Some(titles) = self.titles(|server| self.all && server.route == Route::Other) {
            terminal::warn(&format!(
                "the proxy takes only local commands, and Streamable HTTP servers whose settings it knows, and so not {titles}"
            ));
        }
        for (title, why) in self.obstacles() {
            if let Some(why) = why {
                terminal::warn(&format!("{} is not wrapped: {why}", printable(title)));
            }
        }
        Ok(())
    }

    fn titles(&self, chosen: impl Fn(&Server) -> bool) -> Option<String> {
        let servers = self.servers.iter().filter(|server| chosen(server));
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
    let is_open = |server: &Server| matches!(server.route, Route::Direct | Route::Remote(_));
    if let Some(titles) = file.and_then(|file| file.titles(is_open)) {
        terminal::note(&format!(
            "--mcp would also put the proxy in front of {titles}."
        ));
    }
}

/// A settings file of any kind as it may be shown, with what its servers keep secret hidden.
pub fn without_secrets(text: &str) -> String {
    ServerFormat::Toml.without_secrets(&ServerFormat::Json.without_secrets(text))
}
