//! Opens the SQLite file, and gives it its tables.

use std::fs::{DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use super::handle::BUSY_TIMEOUT;
use super::wal;
use crate::state::error::StateError;
use crate::state::lease::Lease;

/// The file's `user_version`. It rises only with a change that earlier releases cannot work with.
const FORMAT: u32 = 1;
/// Its `application_id`: "Hook".
const APPLICATION: u32 = 0x486f_6f6b;

const ENTRIES: &str = "
    CREATE TABLE entries (
        session TEXT NOT NULL, owner TEXT NOT NULL, key TEXT NOT NULL,
        expires_ms INTEGER, cost INTEGER NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (session, owner, key));
    CREATE INDEX expiries ON entries (expires_ms) WHERE expires_ms IS NOT NULL;
    CREATE TABLE usage (owner TEXT PRIMARY KEY, bytes INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TRIGGER charge AFTER INSERT ON entries BEGIN
        INSERT INTO usage VALUES (new.owner, new.cost) ON CONFLICT DO UPDATE SET bytes = bytes + new.cost;
    END;
    CREATE TRIGGER refund AFTER DELETE ON entries BEGIN
        UPDATE usage SET bytes = bytes - old.cost WHERE owner = old.owner;
    END;";

/// One row for each owner in each session: its bytes, and a copy of the session's lease. The copy
/// lets one index find an owner's idle sessions. The global scope has no lease.
const SPACES: &str = "
    CREATE TABLE spaces (
        session TEXT NOT NULL, owner TEXT NOT NULL, bytes INTEGER NOT NULL,
        renewed_ms INTEGER, ends_ms INTEGER,
        PRIMARY KEY (session, owner)) WITHOUT ROWID;
    CREATE INDEX by_end ON spaces (ends_ms) WHERE ends_ms IS NOT NULL;
    CREATE INDEX by_use ON spaces (owner, renewed_ms) WHERE renewed_ms IS NOT NULL;
    CREATE TRIGGER charge_space AFTER INSERT ON entries BEGIN
        INSERT INTO spaces VALUES (new.session, new.owner, new.cost, NULL, NULL)
            ON CONFLICT DO UPDATE SET bytes = bytes + new.cost;
    END;
    CREATE TRIGGER refund_space AFTER DELETE ON entries BEGIN
        UPDATE spaces SET bytes = bytes - old.cost WHERE session = old.session AND owner = old.owner;
        DELETE FROM spaces WHERE session = old.session AND owner = old.owner AND bytes = 0;
    END;";

#[derive(PartialEq, Eq)]
enum Layout {
    Empty,
    /// As release 0.1.0 left it.
    WithoutSpaces,
    Current,
}

/// Opens the file, or makes it. Sessions that were stored without a lease get `lease`.
pub(super) fn open(path: &Path, lease: Lease) -> Result<Connection, StateError> {
    // The approval queue keeps payload here. SQLite gives its side files the same mode.
    if !path.exists() {
        let parent = path.parent().unwrap_or(Path::new(""));
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(parent)
            .map_err(StateError::unavailable)?;
        File::options()
            .append(true)
            .create(true)
            .mode(0o600)
            .open(path)
            .map_err(StateError::unavailable)?;
    }
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    // A hook is one process for each event, and would pay for a checkpoint's syncs every time.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;")?;
    if layout(&connection)? != Layout::Current {
        set_up(&mut connection, lease)?;
    }
    wal::shorten(&connection);
    Ok(connection)
}

/// A file that is neither ours nor empty is refused.
fn layout(connection: &Connection) -> Result<Layout, StateError> {
    let query = "
        SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema),
            EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'spaces')
        FROM pragma_application_id, pragma_user_version";
    match connection.query_row(query, [], |row| row.try_into())? {
        (APPLICATION, FORMAT, _, true) => Ok(Layout::Current),
        (APPLICATION, FORMAT, _, false) => Ok(Layout::WithoutSpaces),
        (0, 0, 0, _) => Ok(Layout::Empty),
        (APPLICATION, format, ..) => Err(StateError::unavailable(format!(
            "it has format {format}: upgrade Hookcell"
        ))),
        (_, _, 0_u32.., _) => Err(StateError::unavailable(
            "it is another program's database: choose another file",
        )),
    }
}

fn set_up(connection: &mut Connection, lease: Lease) -> Result<(), StateError> {
    // Changing the journal mode fails at once, without waiting, while another process does the same.
    let deadline = Instant::now() + BUSY_TIMEOUT;
    while let Err(error) = connection.execute_batch("PRAGMA journal_mode = WAL") {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || Instant::now() > deadline {
            return Err(error.into());
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have done the work while this one waited for the lock.
    let found = layout(&transaction)?;
    if found == Layout::Empty {
        transaction.execute_batch(&format!(
            "{ENTRIES} PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {FORMAT};"
        ))?;
    }
    if found != Layout::Current {
        transaction.execute_batch(SPACES)?;
        adopt(&transaction, lease)?;
    }
    Ok(transaction.commit()?)
}

/// Gives a lease to the sessions of release 0.1.0, which put the session's ttl on each value.
///
/// The host's own values lose that expiry. An interceptor's keep it, since it cannot be told from
/// one that the interceptor asked for.
fn adopt(connection: &Connection, Lease { renewed, ends }: Lease) -> rusqlite::Result<()> {
    connection.execute_batch(&format!(
        "DELETE FROM entries WHERE expires_ms <= {renewed};
        INSERT INTO spaces SELECT session, owner, sum(cost), NULL, NULL FROM entries GROUP BY session, owner;
        UPDATE spaces SET renewed_ms = {renewed}, ends_ms = (
            SELECT max({ends}, ifnull(max(expires_ms), 0)) FROM entries WHERE session = spaces.session
        ) WHERE session != '';
        UPDATE entries SET expires_ms = NULL
            WHERE session != '' AND owner IN ('host:labels', 'host:sessions');"
    ))
}
