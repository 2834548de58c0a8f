//! What one event must tell a later one, even when no policy loads and so no state store opens.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::event::Event;

/// A directory in the user's state directory. It is set while any process's empty file is in it.
pub struct Mark(PathBuf);

impl Mark {
    /// The session's start has not been judged yet.
    pub fn unstarted(event: &Event) -> Result<Self> {
        Self::named("unstarted", &event.session_id()?)
    }

    /// The conversation holds an output that must not be sent to the model.
    pub fn exposed(event: &Event) -> Result<Self> {
        let subagent = event.subagent().unwrap_or_default();
        Self::named("exposed", &format!("{}\0{subagent}", event.session_id()?))
    }

    fn named(kind: &str, owner: &str) -> Result<Self> {
        let state = crate::policy::user_state().context("there is no home directory")?;
        let name = format!("{kind}-{}", hex::encode(Sha256::digest(owner)));
        Ok(Self(state.with_file_name(name)))
    }

    fn own_file(&self) -> PathBuf {
        self.0.join(std::process::id().to_string())
    }

    pub fn set(&self) -> Result<()> {
        fs::create_dir_all(&self.0)
            .and_then(|()| fs::write(self.own_file(), ""))
            .with_context(|| format!("cannot write in {}", self.0.display()))
    }

    /// Takes back this process's [`Self::set`], and no other's.
    pub fn retract(&self) {
        fs::remove_file(self.own_file()).ok();
    }

    pub fn is_set(&self) -> Result<bool> {
        let filled = fs::read_dir(&self.0).map(|mut files| files.next().is_some());
        self.or_absent(filled)
    }

    pub fn clear(&self) -> Result<()> {
        self.or_absent(fs::remove_dir_all(&self.0))
    }

    fn or_absent<T: Default>(&self, result: io::Result<T>) -> Result<T> {
        match result {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
            other => other.with_context(|| format!("cannot use {}", self.0.display())),
        }
    }
}
