//! The `[compile]` table.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::toml_source::Positive;
use crate::files::MIB;

/// What compiling one component may take. Past either limit it is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CompileLimits {
    /// Processor time, over all threads, so that a busy machine refuses no more than an idle one.
    pub time: Duration,
    /// Resident memory, in bytes.
    pub memory_bytes: usize,
}

impl Default for CompileLimits {
    fn default() -> Self {
        // Several times what a Python guest with dependencies takes.
        Self {
            time: Duration::from_mins(2),
            memory_bytes: 1536 * MIB,
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CompileTable {
    /// Processor time, over all threads. The default is 120.
    max_seconds: Option<Positive>,
    /// Memory. The default is 1536.
    max_mb: Option<Positive>,
}

impl CompileTable {
    pub fn resolve(self) -> CompileLimits {
        let default = CompileLimits::default();
        CompileLimits {
            time: self.max_seconds.map_or(default.time, |seconds| {
                Duration::from_secs(seconds.0.into())
            }),
            memory_bytes: self
                .max_mb
                .map_or(default.memory_bytes, |size| size.0 as usize * MIB),
        }
    }
}
