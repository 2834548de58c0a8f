//! The one rule by which every command finds its policy. The first of these that exists counts:
//!
//! 1. What `--config` and `--plugins` name.
//! 2. `./hookcell.toml`, but only for the commands that work on a policy, such as `check`.
//! 3. What the installed hook names. `hook` and `mcp` have that as their own flags.
//! 4. `~/.config/hookcell/hookcell.toml`.
//! 5. The built-in policy.
//!
//! [`Policy`](super::Policy) then adds the layers above and below it.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hookcell_adapters::agents::{self, CodingAgent, Installed, PolicyPaths};

use crate::terminal;

/// The name of a configuration that is found without a flag.
pub const FILE_NAME: &str = "hookcell.toml";

/// The step of the rule that found a policy.
#[derive(Clone, Copy)]
pub enum FoundBy {
    Flags,
    Directory,
    Hook(&'static dyn CodingAgent),
    UserFile,
    BuiltIn,
}

/// Where a policy is, before it is read.
#[derive(Clone)]
pub struct Location {
    /// Empty for the built-in policy.
    pub paths: PolicyPaths,
    pub found_by: FoundBy,
}

impl Location {
    /// Step 1.
    pub fn named(paths: PolicyPaths) -> Option<Self> {
        let found_by = FoundBy::Flags;
        (!paths.is_empty()).then_some(Self { paths, found_by })
    }

    /// Step 2, for the file `usual`.
    pub fn in_directory(usual: &Path) -> Option<Self> {
        Self::file(usual, FoundBy::Directory)
    }

    /// Steps 3 to 5. If the agents run under different policies, it takes the first and warns.
    pub fn in_force() -> Result<Self> {
        let mut installed = installed().into_iter();
        let Some((agent, first)) = installed.next() else {
            return Ok(Self::of_user().unwrap_or_else(|_| Self::built_in()));
        };
        let first = first?;
        for (other_agent, other) in installed {
            if let Ok(other) = other
                && !other.paths.is_same(&first.paths)
            {
                terminal::warn(&format!(
                    "this is about {}, which {} runs under. {} runs under {}: --config chooses",
                    first.name(),
                    agent.title(),
                    other_agent.title(),
                    other.name(),
                ));
            }
        }
        Ok(first)
    }

    /// Steps 3 to 5, for an entry in `agent`'s settings that has the flags `paths`.
    pub fn of_entry(agent: &'static dyn CodingAgent, paths: &PolicyPaths) -> Result<Self> {
        if paths.is_empty() {
            return Self::of_user();
        }
        let unclear = || format!("cannot tell which policy {} runs under", agent.title());
        Ok(Self {
            paths: paths.resolved().with_context(unclear)?,
            found_by: FoundBy::Hook(agent),
        })
    }

    /// Steps 4 and 5.
    pub fn of_user() -> Result<Self> {
        let file = user_file()
            .context("there is no home directory to find the configuration in: pass --config")?;
        Ok(Self::file(&file, FoundBy::UserFile).unwrap_or_else(Self::built_in))
    }

    /// Step 5.
    pub fn built_in() -> Self {
        Self {
            paths: PolicyPaths::default(),
            found_by: FoundBy::BuiltIn,
        }
    }

    /// Only absence passes a file over: a dangling link is a policy that fails to load.
    fn file(path: &Path, found_by: FoundBy) -> Option<Self> {
        let absent = matches!(path.symlink_metadata(), Err(e) if e.kind() == ErrorKind::NotFound);
        let paths = PolicyPaths {
            config: Some(path.to_owned()),
            plugins: None,
        };
        (!absent).then_some(Self { paths, found_by })
    }

    /// For a person to read. It is already escaped.
    pub fn name(&self) -> String {
        let paths = [&self.paths.config, &self.paths.plugins];
        let paths = Vec::from_iter(paths.into_iter().flatten().map(|path| terminal::path(path)));
        if paths.is_empty() {
            return "the built-in policy".to_owned();
        }
        paths.join(" with ")
    }

    /// Why it is this policy, to follow its name.
    pub fn reason(&self) -> String {
        match self.found_by {
            FoundBy::Flags => "named on the command line".to_owned(),
            FoundBy::Directory => "found in this directory".to_owned(),
            FoundBy::Hook(agent) => format!("named by the hook of {}", agent.title()),
            FoundBy::UserFile => "your own configuration".to_owned(),
            FoundBy::BuiltIn => match user_file() {
                Some(file) => format!("since there is no {}", terminal::path(&file)),
                None => "since there is no home directory".to_owned(),
            },
        }
    }

    /// If this was found in the working directory, names each agent that runs under another policy.
    pub fn note_agents_under_others(&self) {
        if !matches!(self.found_by, FoundBy::Directory) {
            return;
        }
        for (agent, other) in installed() {
            if let Some(other) = other.ok().filter(|it| !it.paths.is_same(&self.paths)) {
                let (title, name) = (agent.title(), other.name());
                crate::terminal::note(&format!(
                    "{title} does not use this file. It runs under {name}."
                ));
            }
        }
    }
}

/// Each agent that has the hook, and the policy that it runs under. An agent whose settings cannot
/// be read runs no hook, which `doctor` reports.
pub fn installed() -> Vec<(&'static dyn CodingAgent, Result<Location>)> {
    let of = |&agent: &&'static dyn CodingAgent| {
        let hook = Installed::in_force(agent)?;
        Some((agent, Location::of_entry(agent, &hook.policy)))
    };
    agents::ALL.iter().filter_map(of).collect()
}

/// The user's own configuration, whether or not it exists.
pub fn user_file() -> Option<PathBuf> {
    hookcell::directories::config()
        .filter(|dir| dir.is_absolute())
        .map(|dir| dir.join(FILE_NAME))
}
