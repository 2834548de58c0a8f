//! The values that are kept in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use crate::state::error::StateError;
use crate::state::lease::{Lease, Retention};
use crate::state::memory::ledger::Ledger;
use crate::state::space::Space;

/// Joins the parts of an address. No UTF-8 text holds it.
const SEPARATOR: u8 = 0xFF;

/// Session, owner and key: in that order, so that a session's entries lie together.
type Address = Arc<[u8]>;

fn address(space: Space<'_>, key: &str) -> Vec<u8> {
    join([space.session, space.owner.name, key])
}

fn join<const N: usize>(parts: [&str; N]) -> Vec<u8> {
    parts.map(str::as_bytes).join(&SEPARATOR)
}

fn split(address: &[u8]) -> [&str; 3] {
    let mut parts = address.split(|byte| *byte == SEPARATOR).map(str::from_utf8);
    std::array::from_fn(|_| {
        parts
            .next()
            .and_then(Result::ok)
            .expect("it was joined from three texts")
    })
}

pub(super) struct StoredValue {
    pub text: String,
    pub expires: Option<i64>,
    cost: usize,
}

impl StoredValue {
    fn is_live(&self, now: i64) -> bool {
        self.expires.is_none_or(|at| at > now)
    }
}

#[derive(Default)]
pub(super) struct Table {
    values: BTreeMap<Address, StoredValue>,
    expiries: BTreeSet<(i64, Address)>,
    ledger: Ledger,
}

impl Table {
    pub fn lease(&self, session: &str) -> Option<Lease> {
        self.ledger.lease(session)
    }

    fn has_ended(&self, session: &str, now: i64) -> bool {
        self.lease(session).is_some_and(|lease| lease.ends <= now)
    }

    pub fn get(&self, space: Space<'_>, key: &str, now: i64) -> Option<&StoredValue> {
        let value = self.values.get(&*address(space, key))?;
        (value.is_live(now) && !self.has_ended(space.session, now)).then_some(value)
    }

    pub fn keys(&self, space: Space<'_>, now: i64) -> Vec<String> {
        if self.has_ended(space.session, now) {
            return Vec::new();
        }
        self.within(space.session, Some(space.owner.name))
            .filter(|(_, value)| value.is_live(now))
            .map(|(address, _)| split(address)[2].to_owned())
            .collect()
    }

    /// A session's entries: one owner's, or all.
    fn within(
        &self,
        session: &str,
        owner: Option<&str>,
    ) -> impl Iterator<Item = (&Address, &StoredValue)> {
        let prefix = match owner {
            Some(owner) => join([session, owner, ""]),
            None => join([session, ""]),
        };
        self.values
            .range::<[u8], _>((Bound::Included(&*prefix), Bound::Unbounded))
            .take_while(move |(address, _)| address.starts_with(&prefix))
    }

    /// Removes all that has run out, and renews the lease of `session`. Every write starts so.
    pub fn touch(&mut self, session: &str, retention: Retention, now: i64) {
        while let Some((_, expired)) = self.expiries.first().filter(|(at, _)| *at <= now).cloned() {
            self.remove_at(&expired);
        }
        while let Some(ended) = self.ledger.ended(now) {
            self.clear(&ended, None);
        }
        if self
            .lease(session)
            .is_some_and(|lease| !retention.is_fresh(lease, now))
        {
            self.ledger.renew(session, retention.lease(now));
        }
    }

    pub fn put(
        &mut self,
        space: Space<'_>,
        key: &str,
        text: String,
        expires: Option<i64>,
        retention: Retention,
        now: i64,
    ) -> Result<(), StateError> {
        let (address, cost) = (address(space, key), space.cost(key, &text));
        let replaced = match self.values.get_mut(&*address) {
            // Most writes count one up, which changes no index.
            Some(old) if (old.cost, old.expires) == (cost, expires) => {
                old.text = text;
                return Ok(());
            }
            old => old.map_or(0, |old| old.cost),
        };
        if cost > replaced {
            self.make_room(space, cost - replaced, now)?;
        }
        self.ledger.charge(space, cost, retention.lease(now));
        self.remove_at(&address);
        let address = Address::from(address);
        self.expiries
            .extend(expires.map(|at| (at, Arc::clone(&address))));
        self.values.insert(
            address,
            StoredValue {
                text,
                expires,
                cost,
            },
        );
        Ok(())
    }

    fn make_room(&mut self, space: Space<'_>, growth: usize, now: i64) -> Result<(), StateError> {
        let owner = space.owner;
        if self.ledger.bytes_in(space) + growth > owner.quota {
            return Err(StateError::Full);
        }
        while self.ledger.bytes_of(owner.name) + growth > owner.total_quota() {
            let idle = self.ledger.longest_idle(owner.name, now);
            self.clear(&idle.ok_or(StateError::Full)?, Some(owner.name));
        }
        Ok(())
    }

    pub fn remove(&mut self, space: Space<'_>, key: &str) {
        self.remove_at(&address(space, key));
    }

    /// Removes a session's entries: one owner's, or all.
    pub fn clear(&mut self, session: &str, owner: Option<&str>) {
        let within = self.within(session, owner);
        for address in Vec::from_iter(within.map(|(address, _)| Arc::clone(address))) {
            self.remove_at(&address);
        }
    }

    fn remove_at(&mut self, address: &[u8]) {
        if let Some((address, value)) = self.values.remove_entry(address) {
            let [session, owner, _] = split(&address);
            self.ledger.refund(session, owner, value.cost);
            if let Some(at) = value.expires {
                self.expiries.remove(&(at, address));
            }
        }
    }

    /// How many records there are, in all the indexes.
    #[cfg(test)]
    pub fn len(&self) -> usize {
        self.values.len() + self.expiries.len() + self.ledger.len()
    }
}
