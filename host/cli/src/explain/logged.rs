//! A line of the log: what was decided at the time.

use std::fmt;

use anyhow::{Context, Result};
use console::style;
use hookcell::audit::Action;
use hookcell::{Config, DecisionKind, printable};
use hookcell_adapters::history::{self, Entry, Found, LoggedVerdict};
use jiff::Timestamp;
use serde::Serialize;

use crate::log::{Masker, words};
use crate::terminal;

/// How much of its command a person is shown.
const MAX_COLUMNS: usize = 400;

/// The line with this id, or the line that this JSON is, which may come from another log.
pub fn find(config: &Config, given: &str) -> Result<Found> {
    let given = given.trim();
    if !given.starts_with('{') {
        return history::find(config, given).map_err(anyhow::Error::msg);
    }
    if let Some(entry) = Entry::read(given.as_bytes()) {
        let recovered = None;
        return Ok(history::find(config, &entry.id).unwrap_or(Found { entry, recovered }));
    }
    // A line of `hookcell log --json`.
    let listed: Option<serde_json::Value> = serde_json::from_str(given).ok();
    let id = listed.as_ref().and_then(|listed| listed["id"].as_str());
    history::find(config, id.context("that is not one line of the log")?)
        .map_err(anyhow::Error::msg)
}

#[derive(Serialize)]
pub struct Logged {
    id: String,
    time: Timestamp,
    action: Action,
    project: Option<String>,
    tool: Option<String>,
    /// From the transcript, with its secrets masked.
    command: Option<String>,
    verdict: LoggedVerdict,
    verdicts: Vec<LoggedVerdict>,
    /// The interceptor whose verdict counted.
    decided_by: Option<String>,
}

impl Logged {
    pub fn new(Found { entry, recovered }: &Found, masker: &Masker) -> Self {
        let record = &entry.record;
        let decider = record.decided_by.and_then(|at| record.verdicts.get(at));
        Self {
            id: entry.id.clone(),
            time: entry.time,
            action: entry.effect(),
            project: entry.project.clone(),
            tool: entry.tool.clone(),
            command: (recovered.as_ref()).map(|step| masker.show(&words::subject(&step.content))),
            verdict: record.verdict.clone(),
            verdicts: record.verdicts.clone(),
            decided_by: decider.and_then(|one| one.name.clone()),
        }
    }

    pub fn went_ahead(&self) -> bool {
        matches!(self.action, Action::Passed | Action::Rewrote)
    }
}

impl fmt::Display for Logged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (time, action) = (self.time, self.action.as_str());
        let what =
            (self.tool.as_ref()).map_or("a step".to_owned(), |tool| format!("a step of {tool}"));
        let headline = format!("At {time:.0} Hookcell {action} {}.", printable(&what));
        writeln!(f, "{}", style(headline).bold())?;
        if let Some(command) = &self.command {
            writeln!(f, "  {}", terminal::fit(command, MAX_COLUMNS))?;
        }
        writeln!(f)?;
        let names = self.verdicts.iter().filter_map(|one| one.name.as_ref());
        let width = names.map(|name| name.chars().count()).max().unwrap_or(0);
        for one in &self.verdicts {
            let name = printable(one.name.as_deref().unwrap_or_default());
            let reason = one.reason.as_ref().or(one.substituted_for.as_ref());
            let reason = printable(reason.map_or("", String::as_str));
            let line = format!("  {name:width$}  {:9}  {reason}", one.decision);
            writeln!(f, "{}", line.trim_end())?;
        }
        if self.verdict.decision != DecisionKind::Allow {
            let who = self.decided_by.as_deref().unwrap_or("Hookcell");
            let message = self.verdict.message.as_deref().unwrap_or_default();
            let line = format!("The verdict of {who} counted. {message}");
            writeln!(f, "\n{}", printable(line.trim_end()))?;
        }
        Ok(())
    }
}
