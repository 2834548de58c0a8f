//! State in a SQLite file, which any number of processes may share.

use std::fs::{DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior, params};
use tokio::sync::Mutex;

use super::{Backend, Space, StateError, add};

/// The file's `user_version`.
const FORMAT: u32 = 1;
/// Its `application_id`: "Hook".
const APPLICATION: u32 = 0x486f_6f6b;
/// Writers hold the lock for microseconds, so one that holds it this long is stuck.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

/// About 60 events of a hook.
const MAX_LOG: u64 = 256 << 10;

const SCHEMA: &str = "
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

/// Callers queue on the mutex, so the store takes one blocking thread however many wait.
pub(super) struct Sqlite {
    connection: Arc<Mutex<Connection>>,
    /// Works on the caller's thread, which spares a short-lived process another.
    inline: bool,
}

impl From<rusqlite::Error> for StateError {
    fn from(error: rusqlite::Error) -> Self {
        Self::unavailable(error)
    }
}

impl Sqlite {
    pub fn open(path: &Path, inline: bool) -> Result<Self, StateError> {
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
        if !is_current(&connection)? {
            create(&mut connection)?;
        }
        shorten_log(&connection)?;
        Ok(Self {
            connection: Arc::new(Mutex::new(connection)),
            inline,
        })
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection) -> Result<T, StateError> + Send + 'static,
    ) -> Result<T, StateError> {
        let mut connection = Arc::clone(&self.connection).lock_owned().await;
        if self.inline {
            return work(&mut connection);
        }
        tokio::task::spawn_blocking(move || work(&mut connection))
            .await
            .map_err(StateError::unavailable)?
    }

    /// Runs `change` on one entry, with the write lock held and expired entries gone.
    async fn write<T: Send + 'static>(
        &self,
        address: Address,
        change: impl FnOnce(&Address, &Connection, i64) -> Result<T, StateError> + Send + 'static,
    ) -> Result<T, StateError> {
        self.run(move |connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let now = now_ms();
            transaction
                .prepare_cached("DELETE FROM entries WHERE expires_ms <= ?")?
                .execute([now])?;
            let answer = change(&address, &transaction, now)?;
            transaction.commit()?;
            Ok(answer)
        })
        .await
    }
}

/// A process that finds the file unused reads the whole log, and cannot tell what of it was already
/// copied. So SQLite by itself would let the log of short-lived processes grow for good.
fn shorten_log(connection: &Connection) -> rusqlite::Result<()> {
    let log = format!("{}-wal", connection.path().unwrap_or_default());
    if std::fs::metadata(log).is_ok_and(|log| log.len() > MAX_LOG) {
        // If others are at work, it is left to the next process.
        connection.busy_timeout(Duration::ZERO)?;
        connection
            .query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
            .ok();
        connection.busy_timeout(BUSY_TIMEOUT)?;
    }
    Ok(())
}

/// Whether the file is set up. One that is neither ours nor empty is refused.
fn is_current(connection: &Connection) -> Result<bool, StateError> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version";
    match connection.query_row(query, [], |row| row.try_into())? {
        (APPLICATION, FORMAT, _) => Ok(true),
        (0, 0, 0) => Ok(false),
        (APPLICATION, format, _) => Err(StateError::unavailable(format!(
            "it has format {format}: upgrade Hookcell"
        ))),
        (_, _, 0_u32..) => Err(StateError::unavailable(
            "it is another program's database: choose another file",
        )),
    }
}

fn create(connection: &mut Connection) -> Result<(), StateError> {
    // Changing the journal mode fails at once, without waiting, while another process does the same.
    let deadline = Instant::now() + BUSY_TIMEOUT;
    while let Err(error) = connection.execute_batch("PRAGMA journal_mode = WAL") {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || Instant::now() > deadline {
            return Err(error.into());
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if !is_current(&transaction)? {
        transaction.execute_batch(&format!(
            "{SCHEMA} PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {FORMAT};"
        ))?;
    }
    Ok(transaction.commit()?)
}

fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

fn expiry(now: i64, ttl: Option<Duration>) -> Option<i64> {
    ttl.map(|ttl| now + ttl.as_millis() as i64)
}

/// A space and a key, owned, to take to the blocking thread.
struct Address {
    session: String,
    owner: String,
    key: String,
    quota: i64,
    /// What the entry costs with an empty value.
    base_cost: usize,
}

impl Address {
    fn new(space: Space<'_>, key: &str) -> Self {
        Self {
            session: space.session.to_owned(),
            owner: space.owner.name.to_owned(),
            key: key.to_owned(),
            quota: space.owner.quota as i64,
            base_cost: space.cost(key, ""),
        }
    }

    fn get(
        &self,
        connection: &Connection,
        now: i64,
    ) -> rusqlite::Result<Option<(String, Option<i64>)>> {
        let query = "SELECT value, expires_ms FROM entries WHERE session = ? AND owner = ? AND key = ? AND ifnull(expires_ms > ?, 1)";
        let parameters = params![self.session, self.owner, self.key, now];
        connection
            .prepare_cached(query)?
            .query_row(parameters, |row| row.try_into())
            .optional()
    }

    /// Returns what the entry cost.
    fn remove(&self, connection: &Connection) -> rusqlite::Result<i64> {
        let statement =
            "DELETE FROM entries WHERE session = ? AND owner = ? AND key = ? RETURNING cost";
        let removed = connection
            .prepare_cached(statement)?
            .query_row([&self.session, &self.owner, &self.key], |row| row.get(0));
        Ok(removed.optional()?.unwrap_or(0))
    }

    /// An error leaves the transaction to be rolled back.
    fn put(
        &self,
        connection: &Connection,
        value: &str,
        expires: Option<i64>,
    ) -> Result<(), StateError> {
        let cost = (self.base_cost + value.len()) as i64;
        let row = params![self.session, self.owner, self.key, expires, cost, value];
        // Most writes count one up, which then touches one page and not four.
        let in_place = "UPDATE entries SET value = ?6 WHERE session = ?1 AND owner = ?2 AND key = ?3 AND expires_ms IS ?4 AND cost = ?5";
        if connection.prepare_cached(in_place)?.execute(row)? == 1 {
            return Ok(());
        }
        let replaced = self.remove(connection)?;
        connection
            .prepare_cached("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)")?
            .execute(row)?;
        let used: i64 = connection
            .prepare_cached("SELECT bytes FROM usage WHERE owner = ?")?
            .query_row([&self.owner], |row| row.get(0))?;
        if cost > replaced && used > self.quota {
            Err(StateError::Full)
        } else {
            Ok(())
        }
    }
}

#[async_trait]
impl Backend for Sqlite {
    async fn get(&self, space: Space<'_>, key: &str) -> Result<Option<String>, StateError> {
        let address = Address::new(space, key);
        self.run(move |connection| Ok(address.get(connection, now_ms())?.map(|(value, _)| value)))
            .await
    }

    async fn increment(
        &self,
        space: Space<'_>,
        key: &str,
        by: i64,
        ttl: Option<Duration>,
    ) -> Result<i64, StateError> {
        self.write(Address::new(space, key), move |address, connection, now| {
            let current = address.get(connection, now)?;
            let sum = add(current.as_ref().map(|(value, _)| value.as_str()), by)?;
            let expires = current.map_or(expiry(now, ttl), |(_, expires)| expires);
            address
                .put(connection, &sum.to_string(), expires)
                .map(|()| sum)
        })
        .await
    }

    async fn compare_and_swap(
        &self,
        space: Space<'_>,
        key: &str,
        expected: Option<&str>,
        value: Option<&str>,
        ttl: Option<Duration>,
    ) -> Result<bool, StateError> {
        let (expected, value) = (expected.map(str::to_owned), value.map(str::to_owned));
        self.write(Address::new(space, key), move |address, connection, now| {
            if address.get(connection, now)?.map(|(value, _)| value) != expected {
                return Ok(false);
            }
            match value {
                Some(value) => address.put(connection, &value, expiry(now, ttl))?,
                None => drop(address.remove(connection)?),
            }
            Ok(true)
        })
        .await
    }

    async fn keys(&self, space: Space<'_>) -> Result<Vec<String>, StateError> {
        let Address { session, owner, .. } = Address::new(space, "");
        self.run(move |connection| {
            let query = "SELECT key FROM entries WHERE session = ? AND owner = ? AND ifnull(expires_ms > ?, 1)";
            let mut statement = connection.prepare_cached(query)?;
            Ok(statement.query_map(params![session, owner, now_ms()], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })
        .await
    }

    async fn remove_session(&self, session: &str) -> Result<(), StateError> {
        let session = session.to_owned();
        self.run(move |connection| {
            Ok(connection
                .prepare_cached("DELETE FROM entries WHERE session = ?")?
                .execute([session])
                .map(drop)?)
        })
        .await
    }
}
