//! One interceptor's settings, limits and grants.

use std::fmt;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hookcell_core::{Json, Mode, OnError, PointSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::http::HttpGrant;
use crate::error::{LoadError, Place};
use crate::files::MIB;
use crate::interceptor::Interceptor;
use crate::oci::{PluginStore, Reference};
use crate::pack;
use crate::tools::ToolNames;

/// Where an interceptor's code comes from.
#[derive(Clone)]
#[non_exhaustive]
pub enum Source {
    /// A component of the standard pack, by name.
    Builtin(String),
    /// A component file.
    File(PathBuf),
    /// A component from a registry, which `hookcell pull` has fetched.
    Oci {
        /// Its name in the registry.
        reference: Reference,
        /// Where it is pinned and kept.
        store: PluginStore,
    },
    /// A component in memory.
    Bytes(Arc<[u8]>),
    /// Trusted code in this process. Of the limits, only the deadline applies to it.
    Native(Arc<dyn Interceptor>),
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Builtin(name) => write!(f, "builtin:{name}"),
            Self::File(path) => path.display().fmt(f),
            Self::Oci { reference, .. } => reference.fmt(f),
            Self::Bytes(_) => f.write_str("a component in memory"),
            Self::Native(_) => f.write_str("native code"),
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// How long a store lives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Isolation {
    /// It may serve many calls, all of one session.
    #[default]
    Session,
    /// It serves one call.
    Call,
}

/// What an interceptor may do besides reading the context.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Grants {
    /// Keep values between calls.
    pub state: bool,
    /// Read the regular files in this directory.
    pub files: Option<PathBuf>,
    /// Rewrite the target. Without this it is a pure judge.
    pub transform: bool,
    /// Call these origins, through `wasi:http`. Payload can leave through them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub http: Vec<HttpGrant>,
}

impl Default for Grants {
    fn default() -> Self {
        Self {
            state: false,
            files: None,
            transform: true,
            http: Vec::new(),
        }
    }
}

/// One interceptor: an `[[interceptor]]` table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InterceptorConfig {
    /// Its name in records. Its state belongs to this name.
    pub name: String,
    /// Its code.
    pub source: Source,
    /// What `configure` is given.
    pub settings: Json,
    /// Adds `host` to the settings: where the policy's and Hookcell's own files are. It is on for
    /// the built-in guard that protects them.
    pub host_settings: bool,
    /// With `EvaluateOnly` it only watches: whatever it says is recorded, and counts as an allow.
    pub mode: Mode,
    /// The points at which it is bound.
    pub at: PointSet,
    /// If set, it is called only for these tools' calls and results. For every other step it counts
    /// as having allowed.
    pub tools: Option<ToolNames>,
    /// The deadline of one call, waiting and instantiation included.
    pub timeout: Duration,
    /// The most linear memory in one store.
    pub memory_bytes: usize,
    /// The most stores at once, busy or idle. Further calls wait.
    pub max_stores: NonZeroU32,
    /// The most state that it may keep in each session, and in the global scope. In all it may keep
    /// 64 times as much, beyond which its values in the sessions idle longest make room.
    pub state_bytes: usize,
    /// The most requests in one call, under `grant.http`.
    pub http_requests: u32,
    /// The most that the requests of one call may send, and the most that they may receive.
    pub http_bytes: usize,
    /// How long a store lives.
    pub isolation: Isolation,
    /// What its failure counts as.
    pub on_error: OnError,
    /// The digest that the component must have, in hex.
    pub sha256: Option<String>,
    /// What it may do.
    pub grant: Grants,
    pub(crate) place: Place,
    /// The higher layer that it comes from. `None` in the lowest, or the only one.
    pub(crate) layer: Option<usize>,
    /// Set if `name` had to change, because a higher layer has an interceptor of that name.
    pub(crate) written_name: Option<String>,
}

impl InterceptorConfig {
    /// An interceptor at every point, with the default limits and no grants.
    pub fn new(name: impl Into<String>, source: Source) -> Self {
        Self {
            name: name.into(),
            host_settings: matches!(&source, Source::Builtin(builtin) if pack::find(builtin).is_ok_and(|found| found.host_settings)),
            source,
            settings: Json::empty_object(),
            mode: Mode::Enforce,
            at: PointSet::ALL,
            tools: None,
            // The contract's recommendation (§7).
            timeout: Duration::from_secs(5),
            // The largest target (48 MiB) as written, decoded and rewritten, and room to work.
            memory_bytes: 256 * MIB,
            // Keeps the sessions of a busy service warm, and one plugin's worst case at 8 GiB.
            max_stores: NonZeroU32::new(32).expect("not zero"),
            // About 100,000 counters.
            state_bytes: 16 * MIB,
            // Enough to ask a few services about a text in several parts.
            http_requests: 16,
            // More text than a model's context holds.
            http_bytes: 8 * MIB,
            isolation: Isolation::default(),
            on_error: OnError::default(),
            sha256: None,
            grant: Grants::default(),
            place: Place::default(),
            layer: None,
            written_name: None,
        }
    }

    /// An interceptor that is Rust code in this process.
    pub fn native(name: impl Into<String>, interceptor: impl Interceptor + 'static) -> Self {
        Self::new(name, Source::Native(Arc::new(interceptor)))
    }

    /// Whether it comes from a layer above the policy's own file.
    #[doc(hidden)]
    pub fn is_inherited(&self) -> bool {
        self.layer.is_some()
    }

    /// Its name in its file. If a higher layer has that name too, loading adds `@` and its own
    /// layer's number to `name`.
    #[doc(hidden)]
    pub fn written_name(&self) -> &str {
        self.written_name.as_deref().unwrap_or(&self.name)
    }

    /// Whether `tools` lets it be called for a step about `tool`, or about none.
    pub(crate) fn is_bound_to(&self, tool: Option<&str>) -> bool {
        (self.tools.as_ref()).is_none_or(|tools| tool.is_some_and(|tool| tools.contains(tool)))
    }

    /// Whether it is a binding of a declaration, whose `config` no error may quote (§7.7.6).
    pub(crate) fn is_declared(&self) -> bool {
        self.place.binding.is_some()
    }

    /// An error that says which interceptor this is, and where it was configured.
    pub(crate) fn error(&self, message: impl fmt::Display) -> LoadError {
        match (&self.source, &self.place.file) {
            _ if self.is_declared() => self.place.error(format!("{}: {message}", self.name)),
            (Source::File(path), None) => Place::file(path).error(message),
            (source, _) => self
                .place
                .error(format!("{} ({source}): {message}", self.name)),
        }
    }
}
