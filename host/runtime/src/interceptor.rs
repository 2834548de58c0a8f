//! What every interceptor has, whether it is a component or native code.

use async_trait::async_trait;
use hookcell_core::{BoxError, Context, PointSet, Verdict};
use serde::Serialize;

/// An interceptor that is trusted Rust code in this process.
#[async_trait]
pub trait Interceptor: Send + Sync {
    /// An error or a panic counts as `interceptor_failed`. At the deadline the future is dropped,
    /// so it must not block its thread.
    async fn intercept(&self, context: &Context) -> Result<Verdict, BoxError>;
}

/// The error of native code whose answer was no verdict. It counts as `verdict_invalid`.
#[derive(Debug, thiserror::Error)]
#[error("its answer is no verdict: {0}")]
pub(crate) struct NoVerdict(pub serde_json::Error);

/// What a component says of itself, given its settings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Description {
    /// Its own name, which need not be the one that the operator gave it.
    pub name: String,
    /// Its version.
    pub version: String,
    /// Where it wants to be called. Elsewhere it counts as having allowed.
    pub points: PointSet,
    /// What it may use.
    pub needs: Needs,
}

/// The grants that a component asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Needs {
    /// It keeps values between calls.
    pub state: bool,
    /// It reads files.
    pub files: bool,
    /// It rewrites targets.
    pub transform: bool,
}
