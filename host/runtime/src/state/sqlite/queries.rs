//! Reads and writes the rows of the SQLite file.
//!
//! A `+` before a column keeps SQLite from using that column's index, where the session's is better.

use rusqlite::{Connection, OptionalExtension, ToSql, params};

use super::handle::Handle;
use crate::state::error::StateError;
use crate::state::lease::{Lease, MIN_IDLE};
use crate::state::space::{PAYLOAD_KEYS, PAYLOAD_OWNERS, Space};

const ENTRY: &str = "
    SELECT value, expires_ms FROM entries
    WHERE session = ?1 AND owner = ?2 AND key = ?3 AND ifnull(expires_ms > ?4, 1)";

impl From<rusqlite::Error> for StateError {
    fn from(error: rusqlite::Error) -> Self {
        Self::unavailable(error)
    }
}

/// Removes the entries that have expired, and the sessions whose leases have ended. Says whether
/// any of that was payload.
pub(super) fn sweep(connection: &Handle, now: i64) -> Result<bool, StateError> {
    // Looking first spares a short-lived process the compiling of two deletes and their triggers.
    let any = "
        SELECT EXISTS (SELECT 1 FROM entries WHERE expires_ms <= ?1)
            OR EXISTS (SELECT 1 FROM spaces WHERE ends_ms <= ?1)";
    if connection
        .prepare_cached(any)?
        .query_row([now], |row| row.get(0))?
    {
        // There may be any number of them.
        connection.may_block()?;
        let mut had_payload = has_expired_payload(connection, now)?;
        for condition in [
            "session IN (SELECT session FROM spaces WHERE ends_ms <= ?1)",
            "expires_ms <= ?1",
        ] {
            had_payload |= delete(connection, condition, now)?;
        }
        return Ok(had_payload);
    }
    Ok(false)
}

/// Removes the entries that meet `condition`. Says whether an interceptor kept payload in any.
fn delete(connection: &Connection, condition: &str, value: impl ToSql) -> rusqlite::Result<bool> {
    let statement = format!("DELETE FROM entries WHERE {condition} RETURNING instr(key, ?2) = 1");
    connection
        .prepare_cached(&statement)?
        .query_map(params![value, PAYLOAD_KEYS], |row| row.get::<_, bool>(0))?
        .try_fold(false, |any, is_payload| Ok(any | is_payload?))
}

pub(super) fn has_expired_payload(connection: &Connection, now: i64) -> rusqlite::Result<bool> {
    let query =
        "SELECT EXISTS (SELECT 1 FROM entries WHERE expires_ms <= ? AND instr(owner, ?) = 1)";
    connection
        .prepare_cached(query)?
        .query_row(params![now, PAYLOAD_OWNERS], |row| row.get(0))
}

/// The session's lease. The global scope has none, nor has a session with no values.
pub(super) fn lease(connection: &Connection, session: &str) -> rusqlite::Result<Option<Lease>> {
    if session.is_empty() {
        return Ok(None);
    }
    // A row that was just made has no lease yet, which counts as an old one.
    let query =
        "SELECT min(ifnull(renewed_ms, 0)), min(ifnull(ends_ms, 0)) FROM spaces WHERE session = ?";
    let (renewed, ends): (Option<i64>, Option<i64>) = connection
        .prepare_cached(query)?
        .query_row([session], |row| row.try_into())?;
    let lease = renewed.zip(ends);
    Ok(lease.map(|(renewed, ends)| Lease { renewed, ends }))
}

/// The value of each owner and key, in a session whose lease has not ended.
pub(super) fn values(
    connection: &Connection,
    session: &str,
    wanted: &[(String, String)],
    now: i64,
) -> rusqlite::Result<Vec<Option<String>>> {
    let mut query = connection.prepare_cached(ENTRY)?;
    let value = |(owner, key): &(String, String)| {
        let found = query.query_row(params![session, owner, key, now], |row| row.get(0));
        found.optional()
    };
    wanted.iter().map(value).collect()
}

pub(super) fn renew(connection: &Connection, session: &str, lease: Lease) -> rusqlite::Result<()> {
    connection
        .prepare_cached("UPDATE spaces SET renewed_ms = ?, ends_ms = ? WHERE session = ?")?
        .execute(params![lease.renewed, lease.ends, session])
        .map(drop)
}

pub(super) fn keys(
    connection: &Connection,
    session: &str,
    owner: &str,
    now: i64,
) -> rusqlite::Result<Vec<String>> {
    let query = "
        SELECT key FROM entries WHERE session = ?1 AND owner = ?2 AND ifnull(expires_ms > ?3, 1)
            AND NOT EXISTS (SELECT 1 FROM spaces WHERE session = ?1 AND +ends_ms <= ?3)";
    connection
        .prepare_cached(query)?
        .query_map(params![session, owner, now], |row| row.get(0))?
        .collect()
}

/// Says whether the session held payload.
pub(super) fn remove_session(connection: &Connection, session: &str) -> rusqlite::Result<bool> {
    delete(connection, "session = ?1", session)
}

/// A space and a key, owned, to take to the blocking thread.
pub(super) struct Address {
    pub session: String,
    owner: String,
    key: String,
    quota: i64,
    total_quota: i64,
    /// What the entry costs with an empty value.
    base_cost: usize,
}

impl Address {
    pub fn new(space: Space<'_>, key: &str) -> Self {
        Self {
            session: space.session.to_owned(),
            owner: space.owner.name.to_owned(),
            key: key.to_owned(),
            quota: space.owner.quota.try_into().unwrap_or(i64::MAX),
            total_quota: space.owner.total_quota().try_into().unwrap_or(i64::MAX),
            base_cost: space.cost(key, ""),
        }
    }

    /// The value and its expiry. Call it only after [`sweep`], since it does not look at the lease.
    pub fn get(
        &self,
        connection: &Connection,
        now: i64,
    ) -> rusqlite::Result<Option<(String, Option<i64>)>> {
        let parameters = params![self.session, self.owner, self.key, now];
        connection
            .prepare_cached(ENTRY)?
            .query_row(parameters, |row| row.try_into())
            .optional()
    }

    /// The value, unless its session's lease has ended.
    pub fn get_if_leased(
        &self,
        connection: &Connection,
        now: i64,
    ) -> rusqlite::Result<Option<String>> {
        let lease = "AND NOT EXISTS (SELECT 1 FROM spaces WHERE session = ?1 AND +ends_ms <= ?4)";
        let parameters = params![self.session, self.owner, self.key, now];
        connection
            .prepare_cached(&format!("{ENTRY} {lease}"))?
            .query_row(parameters, |row| row.get(0))
            .optional()
    }

    /// Returns what the entry cost.
    pub fn remove(&self, connection: &Connection) -> rusqlite::Result<i64> {
        let statement =
            "DELETE FROM entries WHERE session = ? AND owner = ? AND key = ? RETURNING cost";
        let removed = connection
            .prepare_cached(statement)?
            .query_row([&self.session, &self.owner, &self.key], |row| row.get(0));
        Ok(removed.optional()?.unwrap_or(0))
    }

    /// `exists` says whether the entry is there. An error leaves the transaction to be rolled back.
    pub fn put(
        &self,
        connection: &Connection,
        exists: bool,
        value: &str,
        expires: Option<i64>,
        now: i64,
    ) -> Result<(), StateError> {
        let cost = (self.base_cost + value.len()) as i64;
        let row = params![self.session, self.owner, self.key, expires, cost, value];
        // Most writes count one up, which then touches one page and not four.
        let in_place = "UPDATE entries SET value = ?6 WHERE session = ?1 AND owner = ?2 AND key = ?3 AND expires_ms IS ?4 AND cost = ?5";
        if exists && connection.prepare_cached(in_place)?.execute(row)? == 1 {
            return Ok(());
        }
        let replaced = if exists { self.remove(connection)? } else { 0 };
        connection
            .prepare_cached("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)")?
            .execute(row)?;
        if cost > replaced {
            self.make_room(connection, now)?;
        }
        Ok(())
    }

    /// Brings the owner back within its quotas, after an entry has grown.
    fn make_room(&self, connection: &Connection, now: i64) -> Result<(), StateError> {
        let used = "
            SELECT spaces.bytes, usage.bytes FROM spaces JOIN usage USING (owner)
            WHERE session = ? AND owner = ?";
        let evict = "
            DELETE FROM entries WHERE owner = ?2 AND session = (
                SELECT session FROM spaces WHERE owner = ?2 AND renewed_ms <= ?3 AND session != ?1
                ORDER BY renewed_ms LIMIT 1)";
        loop {
            let (in_space, in_total): (i64, i64) = connection
                .prepare_cached(used)?
                .query_row([&self.session, &self.owner], |row| row.try_into())?;
            if in_space > self.quota {
                return Err(StateError::Full);
            }
            if in_total <= self.total_quota {
                return Ok(());
            }
            let idle = params![self.session, self.owner, now - MIN_IDLE];
            if connection.prepare_cached(evict)?.execute(idle)? == 0 {
                return Err(StateError::Full);
            }
        }
    }
}
