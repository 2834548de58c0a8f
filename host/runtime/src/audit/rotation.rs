//! The files that a log was rotated to, by Hookcell or by another program.
//!
//! A name says little: logrotate numbers files the other way round, and people leave copies beside
//! them. So files are put in order by the lines that they hold.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::destination::follow_links;
use super::line::{Link, MAX_LINE, trimmed};
use super::tail::Tail;

/// A number from here on is more likely a date or a time than a count of rotations.
const MIN_DATE: u64 = 100_000;
/// How far to look for a file's first sound line. Crashes and edits spoil only a few.
const LEADING_LINES: usize = 8;

/// `path` with `.suffix` after its whole name.
pub(super) fn sibling(path: &Path, suffix: impl std::fmt::Display) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(format!(".{suffix}"));
    name.into()
}

/// The files whose names start with that of `path`, each with the rest of its name.
fn siblings(path: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let stem = path.file_name().unwrap_or_default().as_encoded_bytes();
    let mut files = Vec::new();
    for entry in std::fs::read_dir(path.with_file_name("."))? {
        let name = entry?.file_name();
        if let Some(rest) = name.as_encoded_bytes().strip_prefix(stem) {
            files.push((
                String::from_utf8_lossy(rest).into(),
                path.with_file_name(&name),
            ));
        }
    }
    Ok(files)
}

/// The files named `<path>.N`, by rising number.
pub(super) fn numbered_files(path: &Path) -> io::Result<Vec<PathBuf>> {
    let numbered = |(rest, file): (String, PathBuf)| {
        let number: u64 = rest.strip_prefix('.')?.parse().ok()?;
        (number < MIN_DATE).then_some((number, file))
    };
    let mut files = Vec::from_iter(siblings(path)?.into_iter().filter_map(numbered));
    files.sort();
    Ok(Vec::from_iter(files.into_iter().map(|(_, file)| file)))
}

/// The index of a file's first sound line.
pub(super) fn first_index(path: &Path) -> Option<u64> {
    Segment::read(path, &File::open(path).ok()?).ok()?.index()
}

/// The numbers in the names of a log's siblings, also where an extension such as `.gz` follows.
pub(super) struct Numbers(Vec<u64>);

impl Numbers {
    pub fn beside(path: &Path) -> io::Result<Self> {
        let number = |rest: &str| rest.strip_prefix('.')?.split('.').next()?.parse().ok();
        let siblings = siblings(path)?;
        Ok(Self(Vec::from_iter(
            siblings.iter().filter_map(|(rest, _)| number(rest)),
        )))
    }

    /// The highest that rotation can have given, in a log of this many lines.
    pub fn highest(&self, lines: u64) -> u64 {
        let possible = self
            .0
            .iter()
            .filter(|number| **number <= lines && **number < MIN_DATE);
        possible.copied().max().unwrap_or(0)
    }

    pub fn first_free_after(&self, used: u64) -> u64 {
        let free = (used.saturating_add(1)..u64::MAX).find(|number| !self.0.contains(number));
        free.unwrap_or(u64::MAX)
    }
}

struct Segment {
    path: PathBuf,
    inode: u64,
    len: u64,
    first: Option<Link>,
}

impl Segment {
    /// Leaves `file` at its start.
    fn read(path: &Path, mut file: &File) -> io::Result<Self> {
        let mut first = None;
        let lines = BufReader::new(file.take(MAX_LINE as u64)).split(b'\n');
        for line in lines.take(LEADING_LINES) {
            let line = line?;
            first = Link::read(trimmed(&line)).filter(|link| link.seals(trimmed(&line)));
            if first.is_some() {
                break;
            }
        }
        file.rewind()?;
        let metadata = file.metadata()?;
        Ok(Self {
            path: path.to_owned(),
            inode: metadata.ino(),
            len: metadata.len(),
            first,
        })
    }

    fn index(&self) -> Option<u64> {
        self.first.as_ref().map(|first| first.index)
    }

    fn is_copy_of(&self, other: &Self) -> bool {
        let firsts = self.first.as_ref().zip(other.first.as_ref());
        self.len <= other.len && firsts.is_some_and(|(one, other)| one.hash == other.hash)
    }

    /// Whether one of `known` starts where this ends, or this is newer than all of them.
    fn joins(&self, known: &[Self], may_be_newest: bool) -> bool {
        let tail = File::open(&self.path).and_then(|file| Tail::read(&file, self.len));
        let Some(last) = tail.ok().and_then(|tail| tail.last) else {
            return false;
        };
        let mut firsts = known.iter().filter_map(|next| next.first.as_ref());
        (may_be_newest && known.iter().all(|other| other.index() < self.index()))
            || firsts.any(|first| first.previous.as_ref() == Some(&last.hash))
    }
}

/// The files that hold the lines before those of `live`, which was opened at `path`. Oldest first.
pub(super) fn earlier_files(path: &Path, live: Option<&File>) -> io::Result<Vec<PathBuf>> {
    let target = follow_links(path);
    let mut names = siblings(&target)?;
    if target != path {
        names.extend(siblings(path)?);
    }
    let (mut rotated, mut dated) = (Vec::new(), Vec::new());
    for (rest, file) in names {
        let is_date = |text: &str| {
            !text.is_empty()
                && text
                    .bytes()
                    .all(|byte| byte.is_ascii_digit() || byte == b'-')
        };
        let list = match rest.split_at_checked(1) {
            Some((".", number)) if number.parse().is_ok_and(|n: u64| n < MIN_DATE) => &mut rotated,
            // As logrotate's `dateext` names them.
            Some(("-", date)) if is_date(date) => &mut rotated,
            Some((".", date)) if is_date(date) => &mut dated,
            _ => continue,
        };
        if file.is_file() {
            list.push(Segment::read(&file, &File::open(&file)?)?);
        }
    }

    let mut known = Vec::from_iter(live.map(|file| Segment::read(path, file)).transpose()?);
    let (from_live, live_index) = (known.len(), known.first().and_then(Segment::index));
    if let Some(live) = known.first()
        && rotated.iter().any(|segment| segment.inode == live.inode)
    {
        // It was rotated since it was opened, and what came after that is not for this reader.
        rotated.retain(|other| {
            other.inode != live.inode && (live_index.is_none() || other.index() < live_index)
        });
    }
    rotated.sort_by_key(|segment| (Reverse(segment.len), segment.path.clone()));
    for segment in rotated {
        if !known.iter().any(|other| segment.is_copy_of(other)) {
            known.push(segment);
        }
    }
    // These are mostly copies, so one counts only if the chain runs through it.
    dated.sort_by_key(|segment| Reverse((segment.index(), segment.len)));
    for segment in dated {
        let is_known = known.iter().any(|other| other.index() == segment.index());
        if !is_known && segment.joins(&known, live_index.is_none()) {
            known.push(segment);
        }
    }
    let mut earlier = known.split_off(from_live);
    earlier.sort_by_key(Segment::index);
    Ok(Vec::from_iter(
        earlier.into_iter().map(|segment| segment.path),
    ))
}
