//! Names that say that their value is secret.

use masking::scan::{ends_with, run_back};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Name {
    /// Chosen by a person, so it may be short and made of words.
    Password,
    /// Made by a machine.
    Key,
}

/// What makes a `key` a secret one, unlike a cache key or a public key.
const SECRET_KEYS: &[&str] = &[
    "access",
    "account",
    "api",
    "app",
    "auth",
    "client",
    "encryption",
    "license",
    "master",
    "private",
    "secret",
    "signing",
    "subscription",
];

/// Tokens that mark a place or a request. An agent must be able to pass them back.
const PUBLIC_TOKENS: &[&str] = &[
    "cancellation",
    "continuation",
    "cursor",
    "idempotency",
    "next",
    "page",
    "pagination",
    "request",
    "resume",
    "sync",
];

impl Name {
    /// The last word decides: `db_password` is a password, and `password_file` is not.
    pub fn of(name: &[u8]) -> Option<Self> {
        let is_any = |name, words: &[&str]| words.iter().any(|word| ends_with(name, word));
        let stem = |word: &str| {
            let end = ends_with(name, word).then(|| name.len() - word.len())?;
            Some(&name[..run_back(name, end, 1, |b| b == b'_' || b == b'-')])
        };
        if is_any(name, &["password", "passwd", "passphrase", "_pass", "pwd"]) {
            Some(Self::Password)
        } else {
            let is_key = is_any(
                name,
                &[
                    "secret",
                    "authorization",
                    "credential",
                    "credentials",
                    "_auth",
                    "key_base",
                ],
            ) || stem("key").is_some_and(|stem| is_any(stem, SECRET_KEYS))
                || stem("token").is_some_and(|stem| !is_any(stem, PUBLIC_TOKENS));
            is_key.then_some(Self::Key)
        }
    }
}
