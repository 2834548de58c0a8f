//! A stretch of a log, reduced to what filters and counts need.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use serde::Serialize;

use super::entry::{Class, Entry};
use crate::input::BYTE_ORDER_MARK;

/// As in the audit reader: a longer line is not Hookcell's.
const MAX_LINE_BYTES: u64 = 64 << 20;

/// Names one line, and orders lines by time. A short id alone repeats in a large log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub(super) millisecond: i64,
    index: u64,
    id: u32,
}

impl Key {
    /// The key of `entry`.
    pub fn of(entry: &Entry) -> Self {
        Self {
            millisecond: entry.time.as_millisecond(),
            index: entry.index,
            id: u32::from_str_radix(&entry.id, 16).unwrap_or_default(),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-{:08x}", self.millisecond, self.index, self.id)
    }
}

impl FromStr for Key {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut parts = text.rsplitn(3, '-');
        let mut read = || {
            Some(Self {
                id: u32::from_str_radix(parts.next()?, 16).ok()?,
                index: parts.next()?.parse().ok()?,
                millisecond: parts.next()?.parse().ok()?,
            })
        };
        read().ok_or("that is not the key of a step")
    }
}

/// Who objected to a step, and why.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Objection {
    /// `None` for the host itself.
    pub guard: Option<String>,
    /// A verdict's reason.
    pub reason: Option<String>,
}

impl Objection {
    /// One for each interceptor that denied, rewrote, gave a reason or failed; else the host's.
    pub fn all_of(entry: &Entry) -> Vec<Self> {
        let record = &entry.record;
        let mut all = Vec::from_iter(record.verdicts.iter().filter_map(|one| {
            let reason = one.reason.as_ref().or(one.substituted_for.as_ref());
            (reason.is_some() || one.decision != hookcell::DecisionKind::Allow).then(|| Self {
                guard: one.name.clone(),
                reason: reason.cloned(),
            })
        }));
        if all.is_empty() && entry.class() != Class::Allow {
            all.push(Self {
                guard: None,
                reason: record.verdict.reason.clone(),
            });
        }
        all
    }
}

/// What many lines have in common, and is kept once for all of them.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Traits {
    pub agent: Option<String>,
    pub project: Option<String>,
    pub class: Class,
    pub objections: Vec<Objection>,
}

/// One line.
pub(super) struct Row {
    pub key: Key,
    pub offset: u64,
    pub session: Arc<str>,
    /// Its place in [`Block::traits`].
    pub traits: usize,
}

pub(super) struct Block {
    pub rows: Vec<Row>,
    pub traits: Vec<Traits>,
}

impl Block {
    /// Reads the lines that start within `range`. Those that are no entry are for the check of the
    /// chain to report.
    pub fn read(file: File, range: Range<u64>) -> io::Result<Self> {
        let (mut reader, mut offset) = (BufReader::new(file), range.start);
        if let Some(before) = range.start.checked_sub(1) {
            reader.seek(SeekFrom::Start(before))?;
            let mut rest = reader.by_ref().take(range.end - before);
            offset = before + rest.skip_until(b'\n')? as u64;
        }
        let (mut rows, mut places) = (Vec::new(), HashMap::new());
        let mut sessions = HashSet::<Arc<str>>::new();
        while offset < range.end {
            let (line, length) = next_line(&mut reader)?;
            if length == 0 {
                break;
            }
            if let Some(entry) = Entry::read(&line).filter(|entry| !entry.is_from_doctor()) {
                let id = entry.record.session_id.as_str();
                let session = sessions.get(id).cloned().unwrap_or_else(|| id.into());
                sessions.insert(Arc::clone(&session));
                let (key, next) = (Key::of(&entry), places.len());
                let traits = Traits {
                    class: entry.class(),
                    objections: Objection::all_of(&entry),
                    agent: entry.agent,
                    project: entry.project,
                };
                rows.push(Row {
                    key,
                    offset,
                    session,
                    traits: *places.entry(traits).or_insert(next),
                });
            }
            offset += length;
        }
        let mut traits = Vec::from_iter(places);
        traits.sort_by_key(|(_, place)| *place);
        rows.shrink_to_fit();
        let traits = traits.into_iter().map(|(traits, _)| traits).collect();
        Ok(Self { rows, traits })
    }
}

/// The line that starts at `offset`.
pub(super) fn read_line(mut file: File, offset: u64) -> io::Result<Vec<u8>> {
    file.seek(SeekFrom::Start(offset))?;
    Ok(next_line(&mut BufReader::new(file))?.0)
}

/// A line without any byte order mark, and how many bytes it took up.
fn next_line(reader: &mut impl BufRead) -> io::Result<(Vec<u8>, u64)> {
    let mut line = Vec::new();
    let length = reader.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
    if line.starts_with(BYTE_ORDER_MARK) {
        line.drain(..BYTE_ORDER_MARK.len());
    }
    Ok((line, length as u64))
}
