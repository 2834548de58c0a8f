//! Whose a value is, where it is kept, and how much room there is for it.

use crate::files::MIB;

/// The longest key and value of an interceptor.
pub(crate) const MAX_KEY: usize = 1024;
pub(crate) const MAX_VALUE: usize = 64 * 1024;

/// What keeping an entry costs beside its text, so that a flood of tiny ones meets the quota too.
const ENTRY_OVERHEAD: usize = 128;

/// An owner's spaces may together hold this many times its quota. Sessions rarely use more than a
/// few hundred bytes, so this bounds growth and is far from ordinary use.
const TOTAL_QUOTAS: usize = 64;

/// The names of the owners whose values hold payload start with this. Such a value is erased from
/// the store's files when it is removed or expires.
pub(super) const PAYLOAD_OWNERS: &str = "host:approval-";

/// An interceptor's keys whose values hold payload start with this. Such a value is erased from
/// the store's files when it is removed, or its session ends or expires.
pub(super) const PAYLOAD_KEYS: &str = "payload:";

/// Whose values these are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Owner<'a> {
    pub name: &'a str,
    /// The bytes that it may hold in each session, and in the global scope.
    pub quota: usize,
}

impl<'a> Owner<'a> {
    /// In total 256 MiB, which is room for a million labelled sessions.
    pub const LABELS: Owner<'static> = Owner {
        name: "host:labels",
        quota: 4 * MIB,
    };

    /// The approval queue's questions, and their answers.
    pub const REQUESTS: Owner<'static> = Owner {
        name: "host:approval-requests",
        quota: 256 * MIB,
    };
    pub const SLOTS: Owner<'static> = Owner {
        name: "host:approval-slots",
        quota: 256 * MIB,
    };

    /// The name under which an interceptor's values are kept. It is never one of the host's.
    pub fn name_of(interceptor: &str) -> String {
        format!("interceptor:{interceptor}")
    }

    pub fn session(self, session: &'a str) -> Space<'a> {
        Space {
            owner: self,
            session,
        }
    }

    pub fn global(self) -> Space<'a> {
        self.session("")
    }

    /// The bytes that it may hold over all its spaces.
    pub(super) fn total_quota(self) -> usize {
        self.quota.saturating_mul(TOTAL_QUOTAS)
    }
}

/// A set of keys: one owner's, in one session.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Space<'a> {
    pub owner: Owner<'a>,
    /// Empty for the global scope, which no session's id is.
    pub session: &'a str,
}

/// A value, after its space and key.
pub(crate) type Value<'a> = (Space<'a>, &'a str, &'a str);

impl Space<'_> {
    /// What an entry counts against the quota.
    pub(super) fn cost(&self, key: &str, value: &str) -> usize {
        ENTRY_OVERHEAD + self.session.len() + key.len() + value.len()
    }
}
