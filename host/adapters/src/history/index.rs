//! An index of the logs in memory, which is filled from their ends and follows their growth.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use hookcell::audit::Reader;

use super::block::{Block, Key, read_line};
use super::entry::Entry;
use super::logs::HistoryError;

/// Some 400 lines: a request never waits long for a block that is being read.
const BLOCK_BYTES: u64 = 512 << 10;
/// Longer than any usual line.
const LAST_LINE_BYTES: u64 = 64 << 10;
/// Enough of a line's end to hold its hash.
const SEAL_BYTES: u64 = 80;

/// What is known of each line. It holds no payload.
#[derive(Default)]
pub struct Index {
    pub(super) files: Vec<LogFile>,
}

/// A log's live file, or one that it was rotated to.
pub(super) struct LogFile {
    path: PathBuf,
    /// Its device and inode, which outlast a rotation.
    identity: (u64, u64),
    modified: SystemTime,
    /// Where its last whole line ends.
    end: u64,
    /// The bytes before `end`. If they change, the file was emptied and written anew.
    seal: Vec<u8>,
    /// In the file's order.
    unread: Vec<Range<u64>>,
    pub blocks: Vec<Block>,
}

impl Index {
    /// Takes note of new lines, and of files that were rotated or deleted.
    ///
    /// # Errors
    /// If a log exists and cannot be read.
    pub fn refresh(&mut self, logs: &[PathBuf]) -> Result<(), HistoryError> {
        let mut known = std::mem::take(&mut self.files);
        for log in logs {
            let reader = unless_missing(log, Reader::open(log))?;
            for path in reader.iter().flat_map(Reader::files) {
                let file = unless_missing(path, LogFile::refreshed(path, &mut known))?;
                self.files.extend(file);
            }
        }
        Ok(())
    }

    /// Reads the newest block that is unread. Returns false if there is none, or if its file has
    /// moved since the last [`Self::refresh`].
    ///
    /// # Errors
    /// If the file cannot be read.
    pub fn read_block(&mut self) -> Result<bool, HistoryError> {
        let unfinished = self.files.iter_mut().filter(|file| !file.unread.is_empty());
        let Some(file) = unfinished.max_by_key(|file| file.modified) else {
            return Ok(false);
        };
        let read = file.read_block();
        Ok(unless_missing(&file.path, read)?.is_some())
    }

    /// Whether every line has been read.
    pub fn is_complete(&self) -> bool {
        self.files.iter().all(|file| file.unread.is_empty())
    }

    /// How much has been read, from 0 to 1.
    pub fn progress(&self) -> f64 {
        let all: u64 = self.files.iter().map(|file| file.end).sum();
        let unread = self.files.iter().flat_map(|file| &file.unread);
        let unread: u64 = unread.map(|range| range.end - range.start).sum();
        1.0 - unread as f64 / all.max(1) as f64
    }

    /// The line with this key, as it is in the file, if it has been read.
    pub fn line(&self, key: Key) -> Option<Vec<u8>> {
        self.files.iter().find_map(|file| {
            let mut rows = file.blocks.iter().flat_map(|block| &block.rows);
            file.line_at(rows.find(|row| row.key == key)?.offset)
        })
    }
}

impl LogFile {
    /// The file at `path`, with what is `known` of it under any name.
    fn refreshed(path: &Path, known: &mut Vec<Self>) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let identity = (metadata.dev(), metadata.ino());
        let place = known.iter().position(|one| one.identity == identity);
        let earlier = place.map(|place| known.swap_remove(place)).filter(|one| {
            bytes_before(&file, one.end, SEAL_BYTES).is_ok_and(|seal| seal == one.seal)
        });
        let (start, mut unread, blocks) =
            earlier.map_or_else(Default::default, |one| (one.end, one.unread, one.blocks));
        let end = end_of_whole_lines(&file, metadata.len())?.max(start);
        unread.extend((start < end).then_some(start..end));
        Ok(Self {
            path: path.to_owned(),
            identity,
            modified: metadata.modified()?,
            end,
            seal: bytes_before(&file, end, SEAL_BYTES)?,
            unread,
            blocks,
        })
    }

    /// It counts as missing if another file has taken its name.
    fn open(&self) -> io::Result<File> {
        let file = File::open(&self.path)?;
        let metadata = file.metadata()?;
        match (metadata.dev(), metadata.ino()) == self.identity {
            true => Ok(file),
            false => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn read_block(&mut self) -> io::Result<()> {
        let file = self.open()?;
        if let Some(range) = self.unread.last_mut() {
            let start = range.end.saturating_sub(BLOCK_BYTES).max(range.start);
            self.blocks.push(Block::read(file, start..range.end)?);
            range.end = start;
        }
        self.unread.retain(|range| !range.is_empty());
        Ok(())
    }

    pub fn line_at(&self, offset: u64) -> Option<Vec<u8>> {
        read_line(self.open().ok()?, offset).ok()
    }
}

/// Leaves out a last line that is still being written.
fn end_of_whole_lines(file: &File, length: u64) -> io::Result<u64> {
    let tail = bytes_before(file, length, LAST_LINE_BYTES)?;
    let last = tail.rsplit(|byte| *byte == b'\n').next().unwrap_or(&[]);
    Ok(match Entry::read(last) {
        Some(_) => length,
        None => length - last.len() as u64,
    })
}

/// Up to `count` bytes that end at `end`.
fn bytes_before(file: &File, end: u64, count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; count.min(end) as usize];
    file.read_exact_at(&mut bytes, end.saturating_sub(count))?;
    Ok(bytes)
}

/// A log may not exist yet, and a rotated file may be deleted at any time.
fn unless_missing<T>(path: &Path, result: io::Result<T>) -> Result<Option<T>, HistoryError> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(HistoryError::Unreadable(path.to_owned(), error)),
    }
}
