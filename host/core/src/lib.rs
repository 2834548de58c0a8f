//! The Agent Hooks 0.1 contract: contexts, verdicts, composition profiles, approvals and records.
//!
//! This crate has no WebAssembly and does no I/O. To embed Hookcell use the `hookcell` crate,
//! which re-exports what you need. Hidden items are its plumbing, and may change in any release.
//! Section numbers (§) point into the contract's text.

mod approval;
mod approval_note;
mod compose;
mod context;
mod emitter;
mod host_error;
mod identity;
mod interceptors;
mod json;
mod layers;
mod outcome;
mod path;
mod point;
mod profile;
mod record;
mod verdict;
mod watched;

#[doc(hidden)]
pub use {
    approval::Redactor, emitter::Annotator, emitter::Emitter, interceptors::Failure,
    interceptors::InterceptorSet, interceptors::Reply, layers::LayerPass, layers::emit_layers,
};

pub use approval::{ApprovalRequest, Resolution, Resolver, ShownVerdict};
pub use approval_note::{APPROVAL_PENDING, ApprovalNote};
pub use context::{Agent, Context, InvalidContext, Step};
pub use emitter::Mode;
pub use host_error::HostError;
pub use identity::{Identity, ProviderNameError};
pub use interceptors::{Answer, OnError};
pub use json::{Json, JsonError, JsonKind, JsonRef, PointerError};
pub use outcome::{Blocked, Outcome};
pub use path::TargetPath;
pub use point::{Point, PointSet, UnknownPoint};
pub use profile::{Composition, Knobs, OnApproval, OnConflict, Profile, ProfileError};
pub use record::{Record, RecordedVerdict, ResolvedBy, Trace, VerdictSummary};
pub use verdict::{Decision, DecisionKind, Transform, Verdict, Warning};
pub use watched::Watched;

/// Any error from code that an embedder supplies.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;
