//! Who holds how many bytes in memory, and when each session was last used.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crate::state::lease::{Lease, MIN_IDLE};
use crate::state::space::Space;

#[derive(Default)]
pub(super) struct Ledger {
    /// The sessions that hold a value. The global scope is here too, under the empty id.
    sessions: HashMap<Arc<str>, SessionUsage>,
    owners: HashMap<Arc<str>, OwnerUsage>,
    /// Sessions, by the end of their leases.
    by_end: BTreeSet<(i64, Arc<str>)>,
}

struct SessionUsage {
    id: Arc<str>,
    /// `None` for the global scope.
    lease: Option<Lease>,
    /// Each owner's bytes. A policy has few owners, so a list is quicker and smaller than a map.
    bytes: Vec<(Arc<str>, usize)>,
}

struct OwnerUsage {
    name: Arc<str>,
    bytes: usize,
    /// The sessions in which it holds a value, by their last use.
    by_use: BTreeSet<(i64, Arc<str>)>,
}

impl Ledger {
    pub fn lease(&self, session: &str) -> Option<Lease> {
        self.sessions.get(session)?.lease
    }

    pub fn bytes_in(&self, space: Space<'_>) -> usize {
        let session = self.sessions.get(space.session);
        let mut owners = session.into_iter().flat_map(|session| &session.bytes);
        let found = owners.find(|(owner, _)| **owner == *space.owner.name);
        found.map_or(0, |(_, bytes)| *bytes)
    }

    pub fn bytes_of(&self, owner: &str) -> usize {
        self.owners.get(owner).map_or(0, |usage| usage.bytes)
    }

    /// A session whose lease has ended.
    pub fn ended(&self, now: i64) -> Option<Arc<str>> {
        let (ends, session) = self.by_end.first()?;
        (*ends <= now).then(|| Arc::clone(session))
    }

    /// Of the sessions that hold a value of `owner`, the one idle longest, unless it is still live.
    pub fn longest_idle(&self, owner: &str, now: i64) -> Option<Arc<str>> {
        let (renewed, session) = self.owners.get(owner)?.by_use.first()?;
        (renewed + MIN_IDLE <= now).then(|| Arc::clone(session))
    }

    /// Counts a new entry. A session that held nothing gets `lease`.
    pub fn charge(&mut self, space: Space<'_>, cost: usize, lease: Lease) {
        if !self.sessions.contains_key(space.session) {
            let id = Arc::<str>::from(space.session);
            let lease = (!id.is_empty()).then_some(lease);
            self.by_end
                .extend(lease.map(|lease| (lease.ends, Arc::clone(&id))));
            let bytes = Vec::new();
            self.sessions
                .insert(Arc::clone(&id), SessionUsage { id, lease, bytes });
        }
        if !self.owners.contains_key(space.owner.name) {
            let usage = OwnerUsage {
                name: space.owner.name.into(),
                bytes: 0,
                by_use: BTreeSet::new(),
            };
            self.owners.insert(Arc::clone(&usage.name), usage);
        }
        let session = self.sessions.get_mut(space.session).expect("added above");
        let owner = self.owners.get_mut(space.owner.name).expect("added above");
        owner.bytes += cost;
        match session
            .bytes
            .iter_mut()
            .find(|(name, _)| *name == owner.name)
        {
            Some((_, bytes)) => *bytes += cost,
            None => {
                session.bytes.push((Arc::clone(&owner.name), cost));
                let used = |lease: Lease| (lease.renewed, Arc::clone(&session.id));
                owner.by_use.extend(session.lease.map(used));
            }
        }
    }

    /// Undoes one [`Self::charge`], and forgets a session that is left with nothing.
    pub fn refund(&mut self, session: &str, owner: &str, cost: usize) {
        let usage = self.sessions.get_mut(session).expect("it was charged");
        let owner = self.owners.get_mut(owner).expect("it was charged");
        let position = usage.bytes.iter().position(|(name, _)| *name == owner.name);
        let position = position.expect("it was charged");
        owner.bytes -= cost;
        usage.bytes[position].1 -= cost;
        if usage.bytes[position].1 > 0 {
            return;
        }
        usage.bytes.swap_remove(position);
        if let Some(lease) = usage.lease {
            owner.by_use.remove(&(lease.renewed, Arc::clone(&usage.id)));
            if usage.bytes.is_empty() {
                self.by_end.remove(&(lease.ends, Arc::clone(&usage.id)));
            }
        }
        if usage.bytes.is_empty() {
            self.sessions.remove(session);
        }
    }

    /// Replaces the session's lease, if it has one.
    pub fn renew(&mut self, session: &str, new: Lease) {
        let Some(SessionUsage {
            id,
            lease: Some(lease),
            bytes,
        }) = self.sessions.get_mut(session)
        else {
            return;
        };
        let old = std::mem::replace(lease, new);
        self.by_end.remove(&(old.ends, Arc::clone(id)));
        self.by_end.insert((new.ends, Arc::clone(id)));
        for (owner, _) in bytes {
            let by_use = &mut self.owners.get_mut(owner).expect("it was charged").by_use;
            by_use.remove(&(old.renewed, Arc::clone(id)));
            by_use.insert((new.renewed, Arc::clone(id)));
        }
    }

    /// How many records of sessions there are, in all the indexes.
    #[cfg(test)]
    pub fn len(&self) -> usize {
        let by_use: usize = self.owners.values().map(|owner| owner.by_use.len()).sum();
        self.sessions.len() + self.by_end.len() + by_use
    }
}
