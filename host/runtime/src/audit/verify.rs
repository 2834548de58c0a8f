//! Checks a log's chain.

use std::io;
use std::path::{Path, PathBuf};

use super::line::{FORMAT, Link, is_torn};
use super::reader::{Line, Reader};

/// What [`verify`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// How many lines are sound, up to any damage.
    pub lines: u64,
    /// The hash of the last of them. Kept elsewhere, it vouches for the log up to there.
    pub head: Option<String>,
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
///
/// # Errors
/// If the log cannot be read, or was written by a newer Hookcell. Damage is in the report.
pub fn verify(path: &Path, pruned: bool) -> io::Result<Report> {
    let mut report = Report::default();
    let mut last: Option<Link> = None;
    // Unfinished lines since `last`. The next whole line must say that it came after them.
    let mut unfinished: Vec<(PathBuf, u64)> = Vec::new();
    for line in Reader::open(path)? {
        let Line {
            file,
            number,
            bytes,
        } = line?;
        let here = (file.to_path_buf(), number);
        let link = Link::read(&bytes);
        if link.is_none() && is_torn(&bytes) {
            unfinished.push(here);
            continue;
        }
        let fault = match link.as_ref().filter(|link| link.seals(&bytes)) {
            None => Some((
                unfinished
                    .first()
                    .filter(|_| link.as_ref().is_none_or(|l| l.after_torn == 0))
                    .unwrap_or(&here),
                match link {
                    None if last.is_none() => "was changed, or this is no audit log in UTF-8",
                    _ => "was changed",
                }
                .to_owned(),
            )),
            Some(link) if link.format > FORMAT => {
                return Err(io::Error::other(format!(
                    "line {number} has format {}: upgrade Hookcell",
                    link.format
                )));
            }
            Some(link) if unfinished.len() as u64 > link.after_torn => {
                Some((&unfinished[0], "was changed".to_owned()))
            }
            Some(_) if pruned && last.is_none() => None,
            Some(link) => broken_link(last.as_ref(), link).map(|problem| (&here, problem)),
        };
        if let Some(((file, line), problem)) = fault {
            report.damage = Some(Damage {
                file: file.clone(),
                line: *line,
                problem,
            });
            return Ok(report);
        }
        report.torn.append(&mut unfinished);
        report.lines += 1;
        report.head = link.as_ref().map(|link| link.hash.clone());
        last = link;
    }
    report.torn.append(&mut unfinished);
    Ok(report)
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
