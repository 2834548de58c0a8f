//! Reads a policy with the layers around it: the machine's above, and trusted repositories' below.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Result, anyhow};
use hookcell::{Config, LoadError};
use hookcell_adapters::agents::PolicyPaths;
use hookcell_adapters::agents::hook::Notice;

use super::find::{FoundBy, Location};
use super::{complete, machine, project};
use crate::terminal;

/// A configuration, and where it came from.
#[derive(Clone)]
pub struct Policy {
    pub config: Config,
    /// For a person to read. It is already escaped.
    pub origin: String,
    /// Its own files, and the step of the rule that found them.
    pub location: Location,
    /// One for each repository's policy that is not used.
    pub notices: Vec<Notice>,
    /// Where repositories' policies were looked for.
    directories: Vec<PathBuf>,
}

impl Policy {
    /// The policy at `location`, below the machine-wide one.
    pub fn read(location: Location) -> Result<Self> {
        let mut policy = Self::read_alone(location)?;
        let own = policy.location.paths.config.as_deref();
        let is_machine = own.is_some_and(machine::is_file);
        if let Some(file) = machine::file().filter(|_| !is_machine) {
            policy.origin += &format!(" (below {})", file.display());
        }
        policy.config = machine::above(policy.config).map_err(|error| {
            match error.file().is_some_and(machine::is_file) {
                true => anyhow!("{error}\nThat policy is machine-wide: tell its administrator."),
                false => complete(error),
            }
        })?;
        Ok(policy)
    }

    /// The policy at `location` and no more, for a command that guards nothing.
    pub fn read_alone(location: Location) -> Result<Self> {
        let config = read_own(&location.paths).map_err(|error| match location.found_by {
            FoundBy::Hook(_) => anyhow!("{error}\nThat policy is {}.", location.reason()),
            _ => complete(error),
        })?;
        Ok(Self {
            config,
            origin: location.name(),
            location,
            notices: Vec::new(),
            directories: Vec::new(),
        })
    }

    /// Adds the trusted policies of the repositories around `directories`.
    pub fn in_project(mut self, directories: Vec<PathBuf>) -> Result<Self> {
        let higher = self.config.layers().len();
        let found = project::below(self.config, &directories).map_err(|error| {
            anyhow!("{error}\n`hookcell trust --revoke` stops the use of a repository's policy.")
        })?;
        let added = found.config.layers().into_iter().skip(higher);
        for file in added.filter_map(|layer| layer.file) {
            self.origin += &format!(" (above {})", terminal::path(&file));
        }
        Ok(Self {
            config: found.config,
            notices: found.notices,
            directories,
            ..self
        })
    }

    /// The same for the working directory.
    pub fn in_working_directory(self) -> Result<Self> {
        self.in_project(Vec::from_iter(std::env::current_dir()))
    }

    /// Says which policy this is and why.
    pub fn sentence(&self) -> String {
        format!("The policy is {}, {}.", self.origin, self.location.reason())
    }

    /// The same, if neither the command line nor the working directory shows it.
    pub fn announcement(&self) -> Option<String> {
        let is_hidden = matches!(self.location.found_by, FoundBy::Hook(_) | FoundBy::UserFile);
        (is_hidden || self.origin != self.location.name()).then(|| self.sentence())
    }

    /// A function that reads the policy as it is by then, and warns once of each repository's
    /// policy that is not used. Its own file stays the same: one that has gone is an error, and no
    /// turn to the built-in policy.
    pub(super) fn into_reader(self) -> impl Fn() -> Result<Config, LoadError> + Send + Sync {
        let (paths, directories) = (self.location.paths, self.directories);
        let told = Mutex::new(HashSet::new());
        move || {
            let found = project::below(machine::above(read_own(&paths)?)?, &directories)?;
            for Notice { id, text } in found.notices {
                if told.lock().is_ok_and(|mut told| told.insert(id)) {
                    terminal::warn(&text);
                }
            }
            Ok(found.config)
        }
    }
}

fn read_own(PolicyPaths { config, plugins }: &PolicyPaths) -> Result<Config, LoadError> {
    Ok(match (config, plugins) {
        (Some(file), _) => {
            let mut config = Config::from_file(file)?;
            config.plugins = plugins.clone().or(config.plugins);
            config
        }
        (None, Some(dir)) => Config::from_dir(dir),
        (None, None) => Config::default_policy(),
    })
}
