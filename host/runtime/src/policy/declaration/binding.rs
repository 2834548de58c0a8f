//! What a kind of binding is given to make its interceptor from.

use std::path::Path;
use std::time::Duration;

use hookcell_core::{JsonRef, OnError, PointSet};

/// One entry of a declaration's `bindings`, with its defaults filled in.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Binding<'a> {
    /// The interceptor's name.
    pub id: &'a str,
    /// The registered kind.
    pub kind: &'a str,
    /// It may hold secrets, so an error must not quote it.
    pub config: JsonRef<'a>,
    /// Where it is bound.
    pub at: PointSet,
    /// The deadline of one call.
    pub timeout: Duration,
    /// What its failure counts as.
    pub on_error: OnError,
    /// The document's `host` member.
    pub host: Option<JsonRef<'a>>,
    /// The document's version.
    pub version: &'a str,
    /// The document's file.
    pub path: &'a Path,
}
