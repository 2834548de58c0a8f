//! The words around a keyword that change what a name means.

/// What makes a `key` a secret one, unlike a cache key or a public key.
#[rustfmt::skip]
pub const SECRET_KEYS: &[&str] = &[
    "api", "access", "account", "admin", "app", "application", "auth", "client", "consumer",
    "database", "db", "encryption", "hmac", "jwt", "licence", "license", "master", "priv",
    "private", "role", "secret", "service", "shared", "signing", "subscription", "webhook",
];

/// Keys that are public, or that find something.
#[rustfmt::skip]
pub const PLAIN_KEYS: &[&str] = &[
    "cache", "dedup", "foreign", "gpg", "hash", "host", "idempotency", "kms", "lock", "object",
    "partition", "pgp", "primary", "project", "pub", "public", "publishable", "registry", "row",
    "s3", "site", "sort", "storage", "unique",
];

/// Tokens that mark a place or a request. An agent must be able to pass them back.
#[rustfmt::skip]
pub const PUBLIC_TOKENS: &[&str] = &[
    "cancellation", "change", "continuation", "continue", "cursor", "delta", "idempotency", "next",
    "page", "pagination", "prev", "previous", "progress", "publickey", "request", "resume", "skip",
    "starting", "sync",
];

/// Such a secret is a resource, and the value is its name.
pub const NAMED_SECRETS: &[&str] = &["existing", "external", "pull", "tls"];

pub const NOT_PASSWORDS: &[&str] = &["by", "com", "first", "multi", "over", "render", "sur"];

/// Suffixes that say which secret it is, or how it is written.
#[rustfmt::skip]
pub const VARIANTS: &[&str] = &[
    "admin", "b64", "backup", "base", "base64", "ci", "confirm", "confirmation", "data", "dev",
    "development", "hex", "live", "local", "new", "old", "plain", "primary", "prod", "production",
    "qa", "raw", "root", "secondary", "stage", "staging", "str", "string", "test", "value",
];

/// Suffixes that make the value a fact about a secret.
#[rustfmt::skip]
pub const PROPERTIES: &[&str] = &[
    "addr", "address", "algorithm", "alias", "alphabet", "arn", "at", "characters", "chars",
    "charset", "checksum", "class", "commit", "count", "digest", "dir", "encrypted", "endpoint",
    "env", "error", "etag", "expiry", "field", "file", "filename", "fingerprint", "format", "guid",
    "hash", "hashed", "header", "hint", "id", "identifier", "ids", "label", "len", "length",
    "md5", "message", "mint", "name", "path", "pattern", "policy", "prefix", "pub", "public", "re",
    "ref", "regex", "regexp", "rev", "sha", "sha1", "sha256", "size", "suffix", "symbols",
    "thumbprint", "type", "uid", "uri", "url", "uuid", "var", "version",
];

/// Methods that take the secret, as in `password.equals("…")`.
pub const METHODS: &[&str] = &["assign", "equals", "set"];

pub const MADE_UP: &[&str] = &["dummy", "example", "fake", "fixture", "mock", "sample"];
