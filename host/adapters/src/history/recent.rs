//! Picks the lines that a person would want to know of.

use std::collections::{BTreeSet, HashMap};
use std::num::NonZeroUsize;

use hookcell::audit::Action;
use hookcell::{Config, Point};
use jiff::Timestamp;
use lru::LruCache;

use super::entry::{Entry, LoggedRecord};
use super::logs::{HistoryError, each_entry};

/// Far more calls than ever run at once. Those that never get a result make way.
const OPEN_CALLS: NonZeroUsize = NonZeroUsize::new(4096).expect("not zero");

/// A line, with what other lines add to it.
pub struct Incident {
    /// The line.
    pub entry: Entry,
    /// For a question in the agent's own prompt: whether a result followed, so that the answer was yes.
    pub ran: bool,
    /// For a result, the record of its call.
    pub(super) call: Option<LoggedRecord>,
}

impl Incident {
    pub(super) fn new(entry: Entry, call: Option<LoggedRecord>) -> Self {
        Self {
            entry,
            ran: false,
            call,
        }
    }
}

/// What the logs say of a span of time.
#[derive(Default)]
pub struct Recent {
    /// The steps that did not simply pass, oldest first.
    pub incidents: Vec<Incident>,
    /// Every project in which a step was judged, at any time.
    pub projects: BTreeSet<String>,
}

/// A session's id and a call's.
type CallKey = (String, String);

fn key(entry: &Entry) -> Option<CallKey> {
    Some((entry.record.session_id.clone(), entry.call_id.clone()?))
}

/// The calls that wait for their results.
pub(super) struct Calls(LruCache<CallKey, LoggedRecord>);

impl Default for Calls {
    fn default() -> Self {
        Self(LruCache::new(OPEN_CALLS))
    }
}

impl Calls {
    /// Takes in the next entry. If it is a result, returns the record of its call.
    pub fn call_of(&mut self, entry: &Entry) -> Option<LoggedRecord> {
        if entry.record.interception_point == Point::PreToolCall {
            self.0.put(key(entry)?, entry.record.clone());
            return None;
        }
        self.0.pop(&key(entry)?)
    }
}

fn is_notable(entry: &Entry) -> bool {
    entry.effect() != Action::Passed
        || entry.record.resolved_by.is_some()
        || entry.unenforced().is_some()
        || entry
            .objections()
            .any(|verdict| verdict.substituted_for.is_some())
}

/// Reads the logs of `config`, for the steps whose time `is_wanted`.
///
/// # Errors
/// If it keeps no log, or one cannot be read.
pub fn recent(
    config: &Config,
    is_wanted: impl Fn(Timestamp) -> bool,
) -> Result<Recent, HistoryError> {
    let (mut recent, mut calls) = (Recent::default(), Calls::default());
    let mut asked: HashMap<CallKey, usize> = HashMap::new();
    each_entry(config, |entry| {
        if entry.is_from_doctor() {
            return;
        }
        let call = calls.call_of(&entry);
        if entry.record.interception_point == Point::PostToolCall
            && let Some(question) = key(&entry).and_then(|key| asked.remove(&key))
        {
            recent.incidents[question].ran = true;
        }
        recent.projects.extend(entry.project.clone());
        if is_notable(&entry) && is_wanted(entry.time) {
            if entry.action == Some(Action::Asked) {
                asked.extend(key(&entry).map(|key| (key, recent.incidents.len())));
            }
            recent.incidents.push(Incident::new(entry, call));
        }
    })?;
    recent.incidents.sort_by_key(|incident| incident.entry.time);
    Ok(recent)
}
