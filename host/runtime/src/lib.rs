//! Guardrails for AI agents, run as sandboxed WebAssembly components.
//!
//! Load a policy, open a session, and emit each step of the agent before you act on it:
//!
//! ```
//! use hookcell::{Config, Host, Step};
//! use serde_json::json;
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let policy = r#"
//!     [[interceptor]]
//!     source = "builtin:rules"
//!     settings.rule = [{ when = 'tool == "wire"', verdict = { decision = "deny", reason = "no_wires" } }]
//! "#;
//! // Or Host::from_config("hookcell.toml"), or Host::from_dir("plugins").
//! let host = Host::builder(Config::from_toml(policy, "hookcell.toml")?).load().await?;
//! let session = host.session("run-1");
//!
//! let search = session.emit(Step::pre_tool_call("1", "search", json!({"q": "fares"}))).await;
//! assert_eq!(search.into_target()?.to_string(), r#"{"q":"fares"}"#);
//!
//! let wire = session.emit(Step::pre_tool_call("2", "wire", json!({"amount": 900}))).await;
//! assert_eq!(wire.into_target().unwrap_err().to_string(), "blocked by rules (no_wires)");
//! # Ok(()) }
//! ```
//!
//! A [`Host`] needs a tokio runtime with its timers enabled, and its I/O too for `grant.http`.

mod approval;
pub mod audit;
mod builder;
pub mod directories;
mod error;
mod event;
#[doc(hidden)]
pub mod executor;
#[doc(hidden)]
pub mod facade;
mod files;
mod host;
mod interceptor;
mod load;
mod metadata;
#[doc(hidden)]
pub mod oci;
mod pack;
mod paths;
mod policy;
mod process;
mod refusal;
mod sandbox;
mod session;
mod state;
mod text;
mod tools;

pub use approval::{
    ApprovalChoice, ApprovalEnding, ApprovalQueue, PendingApproval, QueueError, describe_request,
};
#[doc(hidden)]
pub use approval::{before_each_question, taking_over, user_name};
pub use async_trait::async_trait;
pub use builder::Builder;
pub use policy::{
    ApprovalConfig, AuditConfig, Binding, CompileLimits, Config, DECLARATION_VERSIONS, Grants,
    InterceptorConfig, Isolation, Registry, ResolverConfig, Source, StateConfig, StateUrl,
    WebhookConfig,
};
pub use policy::{ExemptionKind, Layer, LowerLayers};
pub use policy::{HttpGrant, HttpHeader, Origin, OriginError};
pub use refusal::{Finding, Refusal, RefusalClass};
#[doc(hidden)]
pub use sandbox::imports_http;

pub use error::LoadError;
#[doc(hidden)]
pub use event::Emitted;
pub use event::Event;
pub use hookcell_core::{
    APPROVAL_PENDING, Agent, Answer, ApprovalNote, ApprovalRequest, Blocked, BoxError, Composition,
    Context, Decision, DecisionKind, HostError, Identity, InvalidContext, Json, JsonError,
    JsonKind, JsonRef, Knobs, Mode, OnApproval, OnConflict, OnError, Outcome, Point, PointSet,
    PointerError, Profile, ProfileError, ProviderNameError, Record, RecordedVerdict, Resolution,
    ResolvedBy, Resolver, ShownVerdict, Step, TargetPath, Trace, Transform, UnknownPoint, Verdict,
    VerdictSummary, Warning, Watched,
};
pub use host::Host;
pub use interceptor::{Description, Interceptor, Needs};
pub use load::InterceptorInfo;
pub use metadata::{Metadata, MetadataError};
pub use paths::{PathError, resolve_path};
pub use session::{RecordSink, Session, SessionError, SessionOptionError, Standalone, User};
pub use session::{Released, StreamEnd, StreamGate, ToolCallFragment};

pub use text::printable;
#[doc(hidden)]
pub use text::{describe_verdict, rewrite_messages};
pub use tools::{Tool, ToolNames, ToolNamesError};
