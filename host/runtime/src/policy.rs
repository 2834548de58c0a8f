//! The policy as data.
//!
//! A file is parsed to a document, which becomes a [`Config`]. That resolves to a [`Policy`], which
//! lists every interceptor, and answers which files it depends on and what its digest is.

mod approval;
mod compile;
mod composition;
mod config;
mod declaration;
mod declared;
mod dependencies;
mod digest;
mod directory;
mod document;
mod exemption;
mod http;
mod interceptor;
mod interceptor_table;
mod layer;
mod layers;
mod read;
mod resolved;
mod schema;
mod services;
mod toml_source;
mod traces;
mod trust;

pub(crate) use self::approval::hidden_pointer;
pub use self::approval::{ApprovalConfig, ResolverConfig, WebhookConfig};
pub use self::compile::CompileLimits;
pub use self::config::Config;
pub use self::declaration::{Binding, DECLARATION_VERSIONS, Registry};
pub(crate) use self::dependencies::{Dependency, Usage};
pub use self::exemption::{ExemptionKind, LowerLayers};
pub use self::http::{HttpGrant, HttpHeader, Origin, OriginError};
pub use self::interceptor::{Grants, InterceptorConfig, Isolation, Source};
pub use self::layer::Layer;
pub(crate) use self::resolved::Policy;
pub use self::services::{AuditConfig, StateConfig, StateUrl};
