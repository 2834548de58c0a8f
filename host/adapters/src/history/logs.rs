//! Finds the logs of a policy, and one line in them.

use std::io;
use std::path::{Path, PathBuf};

use hookcell::audit::Reader;
use hookcell::{Config, Step};

use super::entry::{Entry, ID_DIGITS};
use super::recent::{Calls, Incident};
use super::recovery::{Recovered, recover};

/// Why the log cannot tell what happened.
#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    /// The policy keeps none, or there is no home to keep it in.
    #[error("this policy keeps no log: remove `enabled = false` from [audit], or set audit.path")]
    NoLog,
    /// The host writes only to a log that its policy names.
    #[error("this policy names no log: set audit.path")]
    NoNamedLog,
    /// It is a stream or a device.
    #[error("this policy logs to {}, which cannot be read back", .0.display())]
    Stream(PathBuf),
    /// The file cannot be read.
    #[error("cannot read {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    /// No line has the id.
    #[error("no line of the log has the id {0}: `hookcell log` lists them")]
    NoSuchLine(String),
}

/// A line of the log, with its step if the agent's transcript still has that.
pub struct Found {
    /// The line.
    pub entry: Entry,
    /// It holds payload.
    pub recovered: Option<Recovered>,
}

impl Found {
    /// The step, located where the agent was.
    pub fn step(&self) -> Option<Step> {
        Some(self.recovered.as_ref()?.step(&self.entry))
    }
}

/// Whether `text` has the form of a line's id.
pub fn is_id(text: &str) -> bool {
    text.len() == ID_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The logs that hooks and proxies write under `config`, whether or not they exist yet.
pub fn logs_of(config: &Config) -> Vec<PathBuf> {
    let mut logs = Vec::from_iter(config.audit_or_default().map(|log| log.path));
    // Codex does not pass `XDG_STATE_HOME` on to MCP servers, so its proxies log to the usual place.
    if config.audit.is_none()
        && let (Some(default), Some(home)) = (logs.first(), std::env::home_dir())
        && let Ok(usual) = home
            .join(".local/state/hookcell/log/audit.jsonl")
            .canonicalize()
        && default.canonicalize().ok().as_ref() != Some(&usual)
    {
        logs.push(usual);
    }
    logs
}

/// As [`logs_of`], for a reader.
///
/// # Errors
/// If `config` keeps no log, or one that cannot be read back.
pub fn readable_logs(config: &Config) -> Result<Vec<PathBuf>, HistoryError> {
    let logs = logs_of(config);
    match logs.iter().find(|path| is_stream(path)) {
        Some(stream) => Err(HistoryError::Stream(stream.clone())),
        None if logs.is_empty() => Err(HistoryError::NoLog),
        None => Ok(logs),
    }
}

/// Calls `visit` with each entry of each log, oldest first. Lines that are no entry are for
/// `audit verify` to report.
pub(super) fn each_entry(
    config: &Config,
    mut visit: impl FnMut(Entry),
) -> Result<(), HistoryError> {
    for path in readable_logs(config)? {
        let unreadable = |error| HistoryError::Unreadable(path.clone(), error);
        let lines = match Reader::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            opened => opened.map_err(unreadable)?,
        };
        for line in lines {
            if let Some(entry) = Entry::read(&line.map_err(unreadable)?.bytes) {
                visit(entry);
            }
        }
    }
    Ok(())
}

fn is_stream(path: &Path) -> bool {
    matches!(path.to_str(), Some("/dev/stdout" | "/dev/stderr"))
        || path
            .metadata()
            .is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// The line with this id in the logs of `config`.
///
/// # Errors
/// If there is no such line, or the logs cannot be read.
pub fn find(config: &Config, id: &str) -> Result<Found, HistoryError> {
    let (mut calls, mut found) = (Calls::default(), None);
    each_entry(config, |entry| {
        let call = calls.call_of(&entry);
        if entry.id.eq_ignore_ascii_case(id) {
            found = Some(Incident::new(entry, call));
        }
    })?;
    let incident = found.ok_or_else(|| HistoryError::NoSuchLine(id.to_owned()))?;
    Ok(Found {
        recovered: recover(std::slice::from_ref(&incident), &config.identity)
            .pop()
            .flatten(),
        entry: incident.entry,
    })
}
