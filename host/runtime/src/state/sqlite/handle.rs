//! An open connection, and whether its user may wait.
//!
//! Most operations touch only the page cache, and take less time than reaching another thread. So
//! each is first tried on the caller's thread. It gives up there, with nothing changed, where it
//! would wait for a lock or the disk, and is then run again on a thread that may block.

use std::ops::Deref;
use std::time::{Duration, Instant};

use rusqlite::Connection;

use crate::state::error::StateError;

/// Writers hold the lock for microseconds, so one that holds it this long is stuck.
pub(super) const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

/// SQLite's default: the size of the log, in pages, from which a commit makes a checkpoint.
const CHECKPOINT_PAGES: u32 = 1000;

/// A checkpoint syncs the disk, so only a write that may block makes one. This many writes may go
/// by without the chance.
const WRITES_BETWEEN_CHECKPOINTS: u32 = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Blocking,
    NonBlocking,
}

pub(super) struct Handle {
    connection: Connection,
    mode: Mode,
    writes: u32,
    /// When it was last seen that no erasing is owed.
    pub erased: Option<Instant>,
}

impl Handle {
    pub fn new(connection: Connection) -> Self {
        // Room for every statement of ours.
        connection.set_prepared_statement_cache_capacity(32);
        Self {
            connection,
            mode: Mode::Blocking,
            writes: 0,
            erased: None,
        }
    }

    pub fn set_mode(&mut self, mode: Mode) -> Result<(), StateError> {
        if self.mode != mode {
            let (timeout, pages) = match mode {
                Mode::Blocking => (BUSY_TIMEOUT, CHECKPOINT_PAGES),
                Mode::NonBlocking => (Duration::ZERO, 0),
            };
            self.pragma_update(None, "wal_autocheckpoint", pages)?;
            self.busy_timeout(timeout)?;
            self.mode = mode;
        }
        Ok(())
    }

    /// Fails unless slow work may follow. Call it before anything is committed.
    pub fn may_block(&self) -> Result<(), StateError> {
        match self.mode {
            Mode::Blocking => Ok(()),
            Mode::NonBlocking => Err(StateError::unavailable("it would block")),
        }
    }

    /// Runs `work` on one snapshot of the file.
    pub fn read<T>(&self, work: impl FnOnce() -> Result<T, StateError>) -> Result<T, StateError> {
        self.transact("BEGIN", work)
    }

    /// Runs `work` with the write lock held. An error undoes it.
    pub fn write<T>(
        &mut self,
        work: impl FnOnce(&Self) -> Result<T, StateError>,
    ) -> Result<T, StateError> {
        // Two in a row, since the write after a checkpoint syncs the log's new header.
        if self.writes % WRITES_BETWEEN_CHECKPOINTS >= WRITES_BETWEEN_CHECKPOINTS - 2 {
            self.may_block()?;
        }
        let before = self.total_changes();
        let answer = self.transact("BEGIN IMMEDIATE", || work(self))?;
        if self.total_changes() != before {
            self.writes = self.writes.wrapping_add(1);
        }
        Ok(answer)
    }

    /// Unlike rusqlite's transactions, this compiles its statements only once.
    fn transact<T>(
        &self,
        begin: &str,
        work: impl FnOnce() -> Result<T, StateError>,
    ) -> Result<T, StateError> {
        let _rollback = Rollback(self);
        self.prepare_cached(begin)?.execute([])?;
        let answer = work()?;
        self.prepare_cached("COMMIT")?.execute([])?;
        Ok(answer)
    }
}

impl Deref for Handle {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

/// Undoes a transaction that was left open.
struct Rollback<'a>(&'a Connection);

impl Drop for Rollback<'_> {
    fn drop(&mut self) {
        if !self.0.is_autocommit() {
            self.0.execute_batch("ROLLBACK").ok();
        }
    }
}
