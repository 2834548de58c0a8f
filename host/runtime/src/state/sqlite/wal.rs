//! Empties SQLite's write-ahead log, which keeps old copies of pages until it is emptied.

use std::fs::{self, File};
use std::time::{Duration, Instant};

use rusqlite::Connection;

use super::handle::{BUSY_TIMEOUT, Handle};
use crate::state::error::StateError;

/// About 60 events of a hook.
const MAX_LOG: u64 = 256 << 10;

/// Waiting for a reader holds up every writer, so erasing makes several short tries.
const ERASE_TRIES: usize = 10;
const ERASE_WAIT: Duration = Duration::from_millis(25);
/// A busy process looks for the marker of unfinished erasing this often.
const MARKER_CHECK: Duration = Duration::from_millis(10);

/// A process that finds the file unused reads the whole log, and cannot tell what of it was already
/// copied. So SQLite by itself would let the log of short-lived processes grow for good.
pub(super) fn shorten(connection: &Connection) {
    if fs::metadata(side_file(connection, "wal")).is_ok_and(|log| log.len() > MAX_LOG) {
        // If others are at work, it is left to the next process.
        truncate(connection, Duration::ZERO);
    }
}

/// Leaves no copy of the rows that were deleted. `secure_delete` has zeroed them in the newest
/// pages, so this writes those over the database's own, and drops the older ones with the log.
///
/// A long read by another program, such as a backup, prevents that. A marker file then hands the
/// work to whichever process uses the store next.
pub(super) fn erase(connection: &Connection) {
    let marker = side_file(connection, "erase");
    for _ in 0..ERASE_TRIES {
        if truncate(connection, ERASE_WAIT) {
            return;
        }
        // SQLite does not wait for another process's checkpoint.
        std::thread::sleep(ERASE_WAIT);
    }
    File::create(marker).ok();
}

/// Finishes what [`erase`] could not, if that takes no waiting for others.
pub(super) fn finish_erasing(handle: &mut Handle) -> Result<(), StateError> {
    if handle.erased.is_some_and(|at| at.elapsed() < MARKER_CHECK) {
        return Ok(());
    }
    let marker = side_file(handle, "erase");
    if !fs::exists(&marker).unwrap_or(false) {
        handle.erased = Some(Instant::now());
        return Ok(());
    }
    handle.may_block()?;
    // Removed first, so that a marker which another process makes meanwhile stays.
    if fs::remove_file(&marker).is_ok() && !truncate(handle, Duration::ZERO) {
        File::create(marker).ok();
    }
    Ok(())
}

/// Says whether the log is now empty.
fn truncate(connection: &Connection, wait: Duration) -> bool {
    connection.busy_timeout(wait).ok();
    let was_busy = connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
    connection.busy_timeout(BUSY_TIMEOUT).ok();
    was_busy.is_ok_and(|was_busy: bool| !was_busy)
}

fn side_file(connection: &Connection, suffix: &str) -> String {
    format!("{}-{suffix}", connection.path().unwrap_or_default())
}
