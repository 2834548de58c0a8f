//! Bounds the default log, by deleting the oldest files that it was rotated to.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::rotation::{first_index, numbered_files, sibling};

/// With the live file, at 8 MiB each, up to some 20,000 steps: a busy week.
const KEPT_FILES: usize = 3;

/// The rotated files that are due to be deleted.
pub(super) struct Pruning {
    expired: Vec<PathBuf>,
    /// The index of the oldest line that stays.
    pub kept_from: u64,
}

impl Pruning {
    /// `None` if no file is due, or a policy has named this log.
    pub fn due(log: &Path) -> Option<Self> {
        let mut expired = numbered_files(log).ok()?;
        let kept = expired.split_off(expired.len().checked_sub(KEPT_FILES)?);
        if expired.is_empty() || sibling(log, NAMED).exists() {
            return None;
        }
        let kept_from = kept.iter().find_map(|file| first_index(file))?;
        Some(Self { expired, kept_from })
    }

    /// A file that stays is due again at the next rotation.
    pub fn delete(self) {
        for file in self.expired {
            fs::remove_file(file).ok();
        }
    }
}

/// Ends the name of an empty file that keeps the log beside it from being pruned.
const NAMED: &str = "keep";

/// For a policy that names the default log's own path. Processes under other policies write there too.
pub(super) fn forbid(log: &Path) -> io::Result<()> {
    super::handle::Handle::for_appending(&sibling(log, NAMED)).map(drop)
}
