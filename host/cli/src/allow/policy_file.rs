//! The file that `allow` and `add` edit: the policy in force, or the user's first.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use hookcell::Config;
use hookcell_adapters::agents::{SettingsEdit, SettingsFile};

use super::document::Document;
use crate::policy::{self, Location, machine};
use crate::{schema, terminal};

pub struct PolicyFile {
    file: SettingsFile,
    /// It does not exist yet, and so stands for the built-in policy.
    is_new: bool,
    plugins: Option<PathBuf>,
}

impl PolicyFile {
    pub fn read(location: &Location) -> Result<Self> {
        let plugins = location.paths.plugins.clone();
        let path = match &location.paths.config {
            Some(path) => std::path::absolute(path)?,
            None if plugins.is_some() => bail!(
                "the policy is the plugin directory {} alone, which has no standard guard to exempt from",
                location.name()
            ),
            None => policy::user_file().context("there is no home directory: pass --config")?,
        };
        if (path.extension()).is_some_and(|end| end.eq_ignore_ascii_case("json")) {
            let name = location.name();
            bail!("{name} is a host declaration: add `exemption` to the guard's settings there");
        }
        let is_new = path.symlink_metadata().is_err();
        if is_new && location.paths.config.is_some() {
            let name = terminal::path(&path);
            bail!("there is no {name}: `hookcell init --config` writes one");
        }
        let file = SettingsFile::read(path)?;
        Ok(Self {
            is_new: is_new && file.text().is_empty(),
            file,
            plugins,
        })
    }

    pub fn is_new(&self) -> bool {
        self.is_new
    }

    /// It is absolute.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Escaped.
    pub fn name(&self) -> String {
        terminal::path(self.file.path())
    }

    pub fn document(&self) -> Result<Document> {
        let text = match self.is_new {
            true => Config::DEFAULT_POLICY,
            false => self.file.text(),
        };
        // The policy's own reader has the better message for a file that is not TOML.
        Document::parse(text).map_err(|error| self.config(text).err().unwrap_or(error))
    }

    /// The policy if the file held `text`, below the machine-wide one.
    pub fn config(&self, text: &str) -> Result<Config> {
        let mut config = Config::from_toml(text, self.file.path()).map_err(policy::complete)?;
        config.plugins = self.plugins.clone().or(config.plugins);
        match machine::is_file(self.path()) {
            true => Ok(config),
            false => machine::above(config).map_err(policy::complete),
        }
    }

    /// Replaces the file whole, through any link. False, and nothing is written, if it has changed
    /// since it was read.
    pub fn write(&self, text: String) -> Result<bool> {
        let path = self.file.path();
        let _lock = lock(path).with_context(|| format!("cannot write {}", self.name()))?;
        if SettingsFile::read(path.to_owned())?.text() != self.file.text() {
            return Ok(false);
        }
        let advice = Vec::new();
        self.file.apply(&SettingsEdit { text, advice })?;
        if self.is_new {
            schema::write_beside(path);
        }
        Ok(true)
    }
}

/// Locks the file's directory, since the file itself is about to be replaced.
fn lock(path: &Path) -> std::io::Result<File> {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let directory = real.with_file_name("");
    fs::create_dir_all(&directory)?;
    let handle = File::open(directory)?;
    // Some network disks cannot lock a directory. The comparison that follows then has to do.
    handle.lock().ok();
    Ok(handle)
}
