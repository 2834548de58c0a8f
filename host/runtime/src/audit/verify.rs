//! Checks a log's chain.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use super::line::{FORMAT, Link, has_record, is_torn};
use super::reader::{Line, Reader};

/// What [`verify`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// How many lines are sound, up to any damage.
    pub lines: u64,
    /// The hash of the last of them. Kept elsewhere, it vouches for its chain up to there.
    pub head: Option<String>,
    /// How many chains they form. A file has one, and a stream one for each host that wrote to it.
    pub chains: usize,
    /// How many lines of a stream were other output, and were passed over.
    pub other_lines: u64,
    /// The file and number of each line that a crash left unfinished. Its action was not released.
    pub torn: Vec<(PathBuf, u64)>,
    /// The first line that was changed, or that follows a gap.
    pub damage: Option<Damage>,
}

/// Where a chain breaks.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: line {line} {problem}", crate::text::printable(&file.to_string_lossy()))]
#[non_exhaustive]
pub struct Damage {
    /// The file.
    pub file: PathBuf,
    /// The line's number in it, from 1.
    pub line: u64,
    problem: String,
}

/// Follows the chain through the log at `path` and the files that it was rotated to.
///
/// With `pruned`, the oldest files may have been deleted: the chain starts wherever the first one does.
/// What Hookcell itself deleted from the default log needs no such excuse, since a later line tells of it.
///
/// # Errors
/// If the log cannot be read, or was written by a newer Hookcell. Damage is in the report.
pub fn verify(path: &Path, pruned: bool) -> io::Result<Report> {
    let mut verifier = Verifier {
        pruned,
        ..Verifier::default()
    };
    for line in Reader::open(path)? {
        let line = line?;
        verifier.excuse_late_start(&line);
        if verifier.report.damage.is_none() {
            verifier.report.damage = verifier.check(&line)?;
        }
        if verifier.report.damage.is_some() && verifier.late_start.is_none() {
            return Ok(verifier.report);
        }
    }
    if let Some((_, damage)) = verifier.late_start {
        return Ok(Report {
            damage: Some(damage),
            ..Report::default()
        });
    }
    verifier.report.damage = verifier.first_other.take();
    verifier.report.torn.append(&mut verifier.unfinished);
    Ok(verifier.report)
}

const CHANGED: &str = "was changed";

#[derive(Default)]
struct Verifier {
    pruned: bool,
    report: Report,
    /// The last link of each chain, by its id. A file's one chain has no id.
    last: HashMap<Option<String>, Link>,
    /// Whether the log was captured from a stream. The first sound line tells.
    is_stream: Option<bool>,
    /// Unfinished lines since the last whole one. The next must say that it came after them.
    unfinished: Vec<(PathBuf, u64)>,
    /// Other output at the start, which is damage unless the log turns out to be a stream.
    first_other: Option<Damage>,
    /// The first line's index if it is not 0, which is damage unless a later line explains it.
    late_start: Option<(u64, Damage)>,
}

impl Verifier {
    fn excuse_late_start(&mut self, line: &Line) {
        self.late_start.take_if(|(first, _)| {
            Link::read(&line.bytes)
                .is_some_and(|link| link.kept_from >= Some(*first) && link.seals(&line.bytes))
        });
    }

    fn check(&mut self, line: &Line) -> io::Result<Option<Damage>> {
        let here = (line.file.to_path_buf(), line.number);
        let Some(link) = Link::read(&line.bytes) else {
            return Ok(self.check_unlinked(here, &line.bytes));
        };
        let is_stream = *self.is_stream.get_or_insert(link.chain.is_some());
        if let Some(damage) = self.first_other.take().filter(|_| !is_stream) {
            return Ok(Some(damage));
        }
        // In a stream the next line may be another host's, which knows nothing of a torn one.
        if !is_stream && self.unfinished.len() as u64 > link.after_torn {
            return Ok(Some(damage(&self.unfinished[0], CHANGED)));
        }
        if !link.seals(&line.bytes) {
            return Ok(Some(damage(&here, CHANGED)));
        }
        if link.format > FORMAT {
            return Err(io::Error::other(format!(
                "line {} has format {}: upgrade Hookcell",
                line.number, link.format
            )));
        }
        let problem = match self.last.get(&link.chain) {
            _ if is_stream != link.chain.is_some() => {
                Some("is out of place: a file's lines and a stream's are mixed".to_owned())
            }
            None if self.pruned => None,
            None if !is_stream && link.index > 0 => {
                let problem = broken_link(None, &link);
                self.late_start = problem.map(|problem| (link.index, damage(&here, &problem)));
                None
            }
            before => broken_link(before, &link),
        };
        if let Some(problem) = problem {
            return Ok(Some(damage(&here, &problem)));
        }
        self.report.torn.append(&mut self.unfinished);
        self.report.lines += 1;
        self.report.head = Some(link.hash.clone());
        self.last.insert(link.chain.clone(), link);
        self.report.chains = self.last.len();
        Ok(None)
    }

    fn check_unlinked(&mut self, here: (PathBuf, u64), bytes: &[u8]) -> Option<Damage> {
        if is_torn(bytes) {
            self.unfinished.push(here);
            return None;
        }
        let place = self.unfinished.first().unwrap_or(&here);
        match self.is_stream {
            Some(false) => return Some(damage(place, CHANGED)),
            _ if has_record(bytes) => return Some(damage(&here, CHANGED)),
            Some(true) => {}
            None => {
                let problem = "was changed, or this is no audit log in UTF-8";
                self.first_other
                    .get_or_insert_with(|| damage(place, problem));
            }
        }
        self.report.other_lines += 1;
        None
    }
}

fn damage((file, line): &(PathBuf, u64), problem: &str) -> Damage {
    Damage {
        file: file.clone(),
        line: *line,
        problem: problem.to_owned(),
    }
}

fn broken_link(before: Option<&Link>, link: &Link) -> Option<String> {
    let expected = before.map_or(0, |before| before.index.saturating_add(1));
    match link.index.checked_sub(expected) {
        Some(0) if link.previous.as_ref() == before.map(|before| &before.hash) => None,
        Some(0) => {
            Some("does not follow from the line before it: one of the two was replaced".to_owned())
        }
        Some(1) => Some(format!(
            "is missing: entry {expected} should be there, and entry {} is",
            link.index
        )),
        Some(_) => Some(format!(
            "is missing: entries {expected} to {} should start there",
            link.index - 1
        )),
        None => Some(format!(
            "is out of place: it is entry {}, and entry {expected} should be there",
            link.index
        )),
    }
}
