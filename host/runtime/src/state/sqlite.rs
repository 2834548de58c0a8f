//! State in a SQLite file, which any number of processes may share.

mod connection;
mod file;
mod handle;
mod queries;
mod wal;

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use rusqlite::Connection;
use tokio::sync::Mutex;

use self::connection::LocalConnection;
use self::handle::Handle;
use self::queries::Address;
use crate::process::PerProcess;
use crate::state::backend::{Backend, add};
use crate::state::error::StateError;
use crate::state::lease::Retention;
use crate::state::space::{Owner, PAYLOAD_KEYS, PAYLOAD_OWNERS, Space, Value};

/// So that a long list of values keeps other writers waiting for about a millisecond at a time.
const VALUES_IN_A_WRITE: usize = 64;

pub(super) struct Sqlite {
    connection: Arc<LocalConnection>,
    /// Callers wait here, so the store takes one blocking thread however many wait.
    queue: PerProcess<Arc<Mutex<()>>>,
    /// Also blocks on the caller's thread, which spares a short-lived process another.
    inline: bool,
    retention: Retention,
    /// Of the file that was opened.
    inode: u64,
}

impl Sqlite {
    pub fn open(path: &Path, inline: bool, retention: Retention) -> Result<Self, StateError> {
        Ok(Self {
            connection: LocalConnection::open(path, retention.lease(now_ms()))?,
            queue: PerProcess::new(),
            inline,
            retention,
            inode: path.metadata().map_err(StateError::unavailable)?.ino(),
        })
    }

    /// `work` runs a second time if the first could not be finished without blocking.
    async fn run<T: Send + 'static>(
        &self,
        work: impl Fn(&mut Handle) -> Result<T, StateError> + Send + 'static,
    ) -> Result<T, StateError> {
        let queue = Arc::clone(self.queue.get_or_init(Arc::default));
        let turn = queue.lock_owned().await;
        let work = move |handle: &mut Handle| {
            wal::finish_erasing(handle)?;
            work(handle)
        };
        if !self.inline
            && let Some(answer) = self.connection.try_run(&work)
        {
            return answer;
        }
        let (connection, retention) = (Arc::clone(&self.connection), self.retention);
        let run = move || {
            let _turn = turn;
            connection.run(retention.lease(now_ms()), work)
        };
        if self.inline {
            return run();
        }
        tokio::task::spawn_blocking(run)
            .await
            .map_err(StateError::unavailable)?
    }

    /// Runs `change` on one entry, as a use of its session. `removes` says that it may delete it.
    async fn change<T: Send + 'static>(
        &self,
        space: Space<'_>,
        key: &str,
        retention: Retention,
        removes: bool,
        change: impl Fn(&Address, &Connection, i64) -> Result<T, StateError> + Send + 'static,
    ) -> Result<T, StateError> {
        let (session, address) = (space.session.to_owned(), Address::new(space, key));
        let is_payload =
            space.owner.name.starts_with(PAYLOAD_OWNERS) || key.starts_with(PAYLOAD_KEYS);
        let erases = removes && is_payload;
        self.run(move |connection| {
            if erases {
                connection.may_block()?;
            }
            let answer = write(connection, &[&session], retention, |connection, now| {
                change(&address, connection, now)
            })?;
            if erases {
                wal::erase(connection);
            }
            Ok(answer)
        })
        .await
    }
}

/// Runs `work` with the write lock held and all that has run out gone, then renews the leases.
fn write<T>(
    connection: &mut Handle,
    sessions: &[&str],
    retention: Retention,
    work: impl FnOnce(&Connection, i64) -> Result<T, StateError>,
) -> Result<T, StateError> {
    let (answer, swept_payload) = connection.write(|connection| {
        let now = now_ms();
        let swept_payload = queries::sweep(connection, now)?;
        let answer = work(connection, now)?;
        for session in sessions {
            let lease = queries::lease(connection, session)?;
            if lease.is_some_and(|lease| !retention.is_fresh(lease, now)) {
                queries::renew(connection, session, retention.lease(now))?;
            }
        }
        Ok((answer, swept_payload))
    })?;
    if swept_payload {
        wal::erase(connection);
    }
    Ok(answer)
}

/// Lets a read erase the question of an asker that was killed, which would else wait for a write.
fn erase_expired_payload(connection: &mut Handle) -> Result<(), StateError> {
    if queries::has_expired_payload(connection, now_ms())? {
        connection.may_block()?;
        connection.write(|connection| queries::sweep(connection, now_ms()))?;
        wal::erase(connection);
    }
    Ok(())
}

fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

#[async_trait]
impl Backend for Sqlite {
    async fn get(&self, space: Space<'_>, key: &str) -> Result<Option<String>, StateError> {
        let address = Address::new(space, key);
        self.run(move |connection| Ok(address.get_if_leased(connection, now_ms())?))
            .await
    }

    async fn resume(
        &self,
        session: &str,
        wanted: &[(Owner<'_>, &str)],
        retention: Retention,
    ) -> Result<Vec<Option<String>>, StateError> {
        let owned = |(owner, key): &(Owner<'_>, &str)| (owner.name.to_owned(), (*key).to_owned());
        let wanted = Vec::from_iter(wanted.iter().map(owned));
        let session = session.to_owned();
        self.run(move |connection| {
            let read = |connection: &Connection, now| {
                Ok(queries::values(connection, &session, &wanted, now)?)
            };
            // Every emission comes here, so the write lock is taken only to renew or to erase.
            let values = connection.read(|| {
                let now = now_ms();
                if queries::has_expired_payload(connection, now)? {
                    return Ok(None);
                }
                match queries::lease(connection, &session)? {
                    Some(lease) if !retention.is_fresh(lease, now) => Ok(None),
                    None if !session.is_empty() => Ok(Some(vec![None; wanted.len()])),
                    _ => read(connection, now).map(Some),
                }
            })?;
            values.map_or_else(|| write(connection, &[&session], retention, read), Ok)
        })
        .await
    }

    async fn increment(
        &self,
        space: Space<'_>,
        key: &str,
        by: i64,
        ttl: Option<i64>,
        retention: Retention,
    ) -> Result<i64, StateError> {
        self.change(
            space,
            key,
            retention,
            false,
            move |address, connection, now| {
                let current = address.get(connection, now)?;
                let sum = add(current.as_ref().map(|(value, _)| value.as_str()), by)?;
                let exists = current.is_some();
                let expires = current.map_or(ttl.map(|ttl| now + ttl), |(_, expires)| expires);
                address.put(connection, exists, &sum.to_string(), expires, now)?;
                Ok(sum)
            },
        )
        .await
    }

    async fn compare_and_swap(
        &self,
        space: Space<'_>,
        key: &str,
        expected: Option<&str>,
        value: Option<&str>,
        ttl: Option<i64>,
        retention: Retention,
    ) -> Result<bool, StateError> {
        let (expected, value) = (expected.map(str::to_owned), value.map(str::to_owned));
        let removes = value.is_none();
        self.change(
            space,
            key,
            retention,
            removes,
            move |address, connection, now| {
                if address.get(connection, now)?.map(|(value, _)| value) != expected {
                    return Ok(false);
                }
                match &value {
                    Some(value) => {
                        let expires = ttl.map(|ttl| now + ttl);
                        address.put(connection, expected.is_some(), value, expires, now)?
                    }
                    None => drop(address.remove(connection)?),
                }
                Ok(true)
            },
        )
        .await
    }

    async fn set_all(&self, values: &[Value<'_>], retention: Retention) -> Result<(), StateError> {
        for values in values.chunks(VALUES_IN_A_WRITE) {
            let owned =
                |&(space, key, value): &Value<'_>| (Address::new(space, key), value.to_owned());
            let values = Vec::from_iter(values.iter().map(owned));
            self.run(move |connection| {
                let mut sessions = Vec::from_iter(values.iter().map(|(at, _)| at.session.as_str()));
                sessions.dedup();
                write(connection, &sessions, retention, |connection, now| {
                    values.iter().try_for_each(|(address, value)| {
                        let exists = address.get(connection, now)?.is_some();
                        address.put(connection, exists, value, None, now)
                    })
                })
            })
            .await?;
        }
        Ok(())
    }

    async fn keys(&self, space: Space<'_>) -> Result<Vec<String>, StateError> {
        let (session, owner) = (space.session.to_owned(), space.owner.name.to_owned());
        self.run(move |connection| {
            erase_expired_payload(connection)?;
            Ok(queries::keys(connection, &session, &owner, now_ms())?)
        })
        .await
    }

    async fn remove_session(&self, session: &str) -> Result<(), StateError> {
        let session = session.to_owned();
        self.run(move |connection| {
            connection.may_block()?;
            if queries::remove_session(connection, &session)? {
                wal::erase(connection);
            }
            Ok(())
        })
        .await
    }

    fn check_in_place(&self) -> Result<(), StateError> {
        match self.connection.path.metadata() {
            Ok(found) if found.ino() == self.inode => Ok(()),
            _ => Err(StateError::unavailable(
                "its file was removed or replaced: put it back, or restart Hookcell",
            )),
        }
    }
}
