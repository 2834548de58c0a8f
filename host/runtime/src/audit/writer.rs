//! Appends to a log that other processes append to as well.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hookcell_core::Outcome;
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::line::{self, Link, PolicySummary};
use super::rotation::{rotated, sibling};
use super::tail::Tail;
use crate::policy::AuditConfig;

/// Writers hold the lock for microseconds, so one that holds it this long is stuck.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);
const LOCK_RETRY: Duration = Duration::from_millis(1);

#[derive(Clone)]
pub(crate) struct Writer(Arc<Mutex<Log>>);

struct Log {
    config: AuditConfig,
    /// A file of its own, since rotation replaces the log.
    lock: File,
    /// The log as this writer left it. It is read again if anyone has touched it since.
    known: Option<Known>,
}

struct Known {
    file: File,
    inode: u64,
    len: u64,
    tail: Tail,
}

fn open(path: &Path) -> io::Result<File> {
    File::options()
        .read(true)
        .append(true)
        .create(true)
        .mode(0o600)
        .open(path)
}

/// The log, with the lock that holds across processes.
struct Locked(OwnedMutexGuard<Log>);

impl Drop for Locked {
    fn drop(&mut self) {
        self.0.lock.unlock().ok();
    }
}

impl Writer {
    pub fn open(config: &AuditConfig) -> io::Result<Self> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(config.path.parent().unwrap_or(Path::new("")))?;
        open(&config.path)?;
        let lock = open(&sibling(&config.path, "lock"))?;
        Ok(Self(Arc::new(Mutex::new(Log {
            config: config.clone(),
            lock,
            known: None,
        }))))
    }

    /// Returns once the operating system has the line, or the disk has with `fsync`.
    pub async fn write(
        &self,
        outcome: &Outcome,
        policy: &PolicySummary,
        elapsed: Duration,
    ) -> io::Result<()> {
        let body = line::body(outcome, policy, elapsed);
        let locked = tokio::time::timeout(LOCK_TIMEOUT, self.lock()).await;
        let mut log = locked.map_err(|_| io::Error::other("another writer keeps it locked"))??;
        if log.0.config.fsync {
            tokio::task::spawn_blocking(move || log.0.append(&body)).await?
        } else {
            // A write to the page cache takes less time than reaching another thread.
            log.0.append(&body)
        }
    }

    /// Does all that a write does, short of adding a line.
    pub async fn check_writable(&self) -> io::Result<()> {
        let locked = tokio::time::timeout(LOCK_TIMEOUT, self.lock()).await;
        let log = locked.map_err(|_| io::Error::other("another writer keeps it locked"))??;
        let path = &log.0.config.path;
        Known::read(path)?;
        // A file with no name shows that the disk has room, and that rotation can make a file.
        tempfile::tempfile_in(path.with_file_name("."))?.write_all(b"\n")
    }

    async fn lock(&self) -> io::Result<Locked> {
        let log = Arc::clone(&self.0).lock_owned().await;
        loop {
            match log.lock.try_lock() {
                Ok(()) => return Ok(Locked(log)),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_RETRY).await,
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }
}

impl Log {
    fn append(&mut self, body: &[u8]) -> io::Result<()> {
        let path = &self.config.path;
        let untouched = |known: &Known| {
            fs::metadata(path).is_ok_and(|now| (now.ino(), now.len()) == (known.inode, known.len))
        };
        let mut known = self
            .known
            .take()
            .filter(untouched)
            .map_or_else(|| Known::read(path), Ok)?;
        if known.len >= self.config.max_bytes {
            let number = rotated(path)?.last().map_or(1, |(newest, _)| newest + 1);
            fs::rename(path, sibling(path, number))?;
            known = Known::read(path)?;
        }

        let mut bytes = Vec::with_capacity(body.len() + 256);
        bytes.extend(known.tail.open.then_some(b'\n'));
        let link = Link::write(known.tail.last.as_ref(), known.tail.torn, body, &mut bytes)?;
        let written = known
            .file
            .write_all(&bytes)
            .and_then(|()| self.sync(&known));
        // The action is about to be denied, so no line may stay that says otherwise.
        written.inspect_err(|_| drop(known.file.set_len(known.len)))?;
        let tail = Tail {
            last: Some(link),
            ..Tail::default()
        };
        self.known = Some(Known {
            len: known.len + bytes.len() as u64,
            tail,
            ..known
        });
        Ok(())
    }

    fn sync(&self, known: &Known) -> io::Result<()> {
        if !self.config.fsync {
            return Ok(());
        }
        known.file.sync_data()?;
        // A new file's name is in its directory.
        if known.len == 0 {
            File::open(self.config.path.with_file_name("."))?.sync_all()
        } else {
            Ok(())
        }
    }
}

impl Known {
    fn read(path: &Path) -> io::Result<Self> {
        let file = open(path)?;
        let metadata = file.metadata()?;
        let mut tail = Tail::read(&file, metadata.len())?;
        // Just after a rotation, the chain ends in an earlier file.
        if tail.last.is_none() {
            for (_, earlier) in rotated(path)?.iter().rev() {
                let earlier = File::open(earlier)?;
                let before = Tail::read(&earlier, earlier.metadata()?.len())?;
                (tail.last, tail.torn) = (before.last, tail.torn + before.torn);
                if tail.last.is_some() {
                    break;
                }
            }
        }
        Ok(Self {
            file,
            inode: metadata.ino(),
            len: metadata.len(),
            tail,
        })
    }
}
