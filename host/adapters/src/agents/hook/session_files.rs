//! Small files through which the hook processes of one session tell each other things.
//!
//! They are read before any policy is, so they cannot be in the policy's state store. They hold no
//! payload, and no verdict depends on them: without one, a step is at worst judged twice or logged
//! under a new id.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::handover::digest;

/// A session's files are removed this long after the last of them was made.
const KEPT_FOR: Duration = Duration::from_hours(48);

pub struct SessionFiles {
    directory: PathBuf,
}

impl SessionFiles {
    /// `None` if the user has no directory for state.
    pub fn of(agent: &str, session_id: &str) -> Option<Self> {
        let state = hookcell::directories::state().filter(|path| path.is_absolute())?;
        let directory = state.join("hooks").join(digest([agent, session_id]));
        Some(Self { directory })
    }

    pub fn read(&self, key: [&str; 3]) -> Option<String> {
        fs::read_to_string(self.directory.join(digest(key))).ok()
    }

    pub fn write(&self, key: [&str; 3], text: &str) -> io::Result<()> {
        if !self.directory.exists() {
            self.directory.parent().into_iter().for_each(remove_expired);
            let mut private = DirBuilder::new();
            private.recursive(true).mode(0o700);
            private.create(&self.directory)?;
        }
        fs::write(self.directory.join(digest(key)), text)
    }
}

fn remove_expired(sessions: &Path) {
    for session in fs::read_dir(sessions).into_iter().flatten().flatten() {
        let changed = session.metadata().and_then(|found| found.modified());
        if changed.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
            fs::remove_dir_all(session.path()).ok();
        }
    }
}
