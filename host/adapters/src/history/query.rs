//! Filters and counts the lines of an [`Index`].

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;

use super::block::{Key, Objection, Row, Traits};
use super::entry::{Class, Entry};
use super::index::{Index, LogFile};
use super::timeline::{Counts, Timeline};

const MAX_REASONS: usize = 10;
/// More would not fit a menu. Any value still works as a filter.
const MAX_CHOICES: usize = 500;

/// Which lines are wanted. `None` takes all.
#[expect(missing_docs, reason = "each is a member of a line")]
pub struct Filter {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub agent: Option<String>,
    pub project: Option<String>,
    pub session: Option<String>,
    /// An interceptor that objected.
    pub guard: Option<String>,
    pub class: Option<Class>,
}

impl Filter {
    fn takes(&self, traits: &Traits) -> bool {
        let fits = |wanted: &Option<String>, found| wanted.is_none() || wanted == found;
        let objected = || traits.objections.iter().any(|one| one.guard == self.guard);
        fits(&self.agent, &traits.agent)
            && fits(&self.project, &traits.project)
            && self.class.is_none_or(|class| class == traits.class)
            && (self.guard.is_none() || objected())
    }
}

/// The lines that a filter takes, counted.
#[derive(Serialize)]
pub struct Summary {
    complete: bool,
    progress: f64,
    total: usize,
    counts: Counts,
    #[serde(flatten)]
    timeline: Timeline,
    reasons: Vec<Reason>,
    choices: Choices,
}

#[derive(Serialize)]
struct Reason {
    #[serde(flatten)]
    objection: Objection,
    count: u64,
}

/// What the whole log offers to filter by.
#[derive(Default, Serialize)]
struct Choices {
    agents: BTreeSet<String>,
    projects: BTreeSet<String>,
    guards: BTreeSet<String>,
}

impl Choices {
    fn add(&mut self, traits: &Traits) {
        let add = |set: &mut BTreeSet<String>, value: &Option<String>| {
            let is_new = |value: &&String| set.len() < MAX_CHOICES && !set.contains(*value);
            let new = value.as_ref().filter(is_new).cloned();
            set.extend(new);
        };
        add(&mut self.agents, &traits.agent);
        add(&mut self.projects, &traits.project);
        for objection in &traits.objections {
            add(&mut self.guards, &objection.guard);
        }
    }
}

/// Some of the lines that a filter takes, newest first.
pub struct Page {
    /// The lines.
    pub entries: Vec<Entry>,
    /// Where the next page starts, if there is one.
    pub next: Option<Key>,
}

type Match<'a> = (&'a LogFile, &'a Row, Class);

impl Index {
    /// Counts what `filter` takes, and lists up to `limit` of those lines that are older than `before`.
    pub fn query(&self, filter: &Filter, before: Option<Key>, limit: usize) -> (Summary, Page) {
        let since = filter.since.map_or(i64::MIN, |time| time.as_millisecond());
        let until = filter.until.map_or(i64::MAX, |time| time.as_millisecond());
        let session = filter.session.as_deref();
        let (mut matches, mut choices) = (Vec::<Match<'_>>::new(), Choices::default());
        let (mut counts, mut reasons) = (Counts::default(), BTreeMap::new());
        for file in &self.files {
            for block in &file.blocks {
                let is_taken = Vec::from_iter(block.traits.iter().map(|one| filter.takes(one)));
                let mut lines = vec![0; block.traits.len()];
                for row in &block.rows {
                    let time = row.key.millisecond;
                    let is_in_session = session.is_none_or(|id| id == &*row.session);
                    if is_taken[row.traits] && since <= time && time <= until && is_in_session {
                        lines[row.traits] += 1;
                        matches.push((file, row, block.traits[row.traits].class));
                    }
                }
                for (traits, lines) in block.traits.iter().zip(lines) {
                    choices.add(traits);
                    counts.add(traits.class, lines);
                    for objection in traits.objections.iter().filter(|_| lines > 0) {
                        *reasons.entry(objection).or_insert(0) += lines;
                    }
                }
            }
        }
        let steps = (matches.iter()).map(|(_, row, class)| (row.key.millisecond, *class));
        let summary = Summary {
            complete: self.is_complete(),
            progress: self.progress(),
            total: matches.len(),
            counts,
            timeline: Timeline::new(steps, filter.since, filter.until),
            reasons: commonest(reasons),
            choices,
        };
        (summary, page(matches, before, limit))
    }
}

fn commonest(reasons: BTreeMap<&Objection, u64>) -> Vec<Reason> {
    let mut reasons = Vec::from_iter(reasons);
    reasons.sort_by_key(|(_, count)| Reverse(*count));
    let reason = |(objection, count): (&Objection, u64)| Reason {
        objection: objection.clone(),
        count,
    };
    reasons.into_iter().take(MAX_REASONS).map(reason).collect()
}

fn page(mut matches: Vec<Match<'_>>, before: Option<Key>, limit: usize) -> Page {
    let newest_first = |(_, row, _): &Match<'_>| Reverse(row.key);
    if let Some(before) = before {
        matches.retain(|(_, row, _)| row.key < before);
    }
    let has_more = matches.len() > limit;
    if has_more {
        matches.select_nth_unstable_by_key(limit, newest_first);
        matches.truncate(limit);
    }
    matches.sort_by_key(newest_first);
    let read = |(file, row, _): &Match<'_>| Entry::read(&file.line_at(row.offset)?);
    Page {
        entries: matches.iter().filter_map(read).collect(),
        next: (matches.last().filter(|_| has_more)).map(|(_, row, _)| row.key),
    }
}
