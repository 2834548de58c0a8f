//! The Agent Hooks 0.1 contract: contexts, verdicts, composition profiles, approvals and records.
//!
//! This crate has no WebAssembly and does no I/O. To embed Hookcell use the `hookcell` crate,
//! which re-exports what you need. Section numbers (§) point into the contract's text.

mod approval;
mod compose;
mod context;
mod emitter;
mod host_error;
mod identity;
mod json;
mod outcome;
mod panel;
mod path;
mod point;
mod profile;
mod record;
mod verdict;

pub use approval::{ApprovalRequest, Redactor, Resolution, Resolver, ShownVerdict};
pub use context::{Agent, Context, InvalidContext, Step};
pub use emitter::{Annotator, Emitter, Mode};
pub use host_error::HostError;
pub use identity::{Identity, ProviderNameError};
pub use json::{Json, JsonError, JsonRef, Kind, PointerError};
pub use outcome::{Blocked, Outcome};
pub use panel::{Answer, Failure, OnError, Panel, Reply};
pub use path::Path;
pub use point::{Point, PointSet, UnknownPoint};
pub use profile::{Composition, Knobs, OnApproval, OnConflict, Profile, ProfileError};
pub use record::{Record, RecordedVerdict, ResolvedBy, Summary, Trace};
pub use verdict::{Decision, DecisionKind, Transform, Verdict, Warning};

/// Any error from code that an embedder supplies.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;
