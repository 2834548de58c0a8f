//! What the host keeps inside a store.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use cap_std::fs::Dir;
use hookcell_core::{Context, Json};
use wasmtime::{Trap, WasmBacktrace};

use super::debug_log::DebugLog;
use super::http::{HttpCall, Services};
use super::limiter::Limiter;
use super::plugin::Plugin;
use super::violation::Violation;
use super::wasi::Wasi;
use crate::event::Events;
use crate::files::MIB;
use crate::interceptor::Needs;
use crate::state::{Owner, State};

/// What all stores of one interceptor share.
pub(super) struct Setup {
    pub name: String,
    pub settings: Json,
    pub memory_bytes: usize,
    context_bytes: usize,
    /// The most that one host call may move in or out. The store's limiter does not see this.
    pub transfer_bytes: usize,
    /// Unset during the first `configure`.
    pub declared: OnceLock<Needs>,
    pub files: Option<Arc<Dir>>,
    pub http: Arc<Services>,
    pub state: State,
    pub state_owner: String,
    pub state_bytes: usize,
    pub events: Events,
}

impl Setup {
    pub fn new(plugin: &Plugin, state: &State, max_context: usize, events: Events) -> Self {
        let config = &plugin.config;
        Self {
            name: config.name.clone(),
            settings: plugin.settings.clone(),
            memory_bytes: config.memory_bytes,
            context_bytes: max_context,
            // A context of short strings grows several times over when each has its pointer, but
            // the host need not build more than the guest has memory to take.
            transfer_bytes: (max_context.saturating_mul(8))
                .min(config.memory_bytes)
                .max(32 * MIB),
            declared: OnceLock::new(),
            files: plugin.files.clone(),
            http: Arc::clone(&plugin.http),
            state: state.clone(),
            state_owner: Owner::name_of(&config.name),
            state_bytes: config.state_bytes,
            events,
        }
    }

    /// The most text that a guest may put into `context`. The host cannot be interrupted while it
    /// indexes that text, so a guest gets the whole size limit only for a context that is large.
    pub fn rewrite_bytes(&self, context: &Context) -> usize {
        // Twice the context is four times its target, which leaves room for masks.
        let in_proportion = context.json().text().len().saturating_mul(2);
        in_proportion.max(16 * MIB).min(self.context_bytes)
    }
}

pub(super) struct Guest {
    pub setup: Arc<Setup>,
    pub limiter: Limiter,
    pub log: DebugLog,
    /// Made on first use: most guests have none.
    pub wasi: Option<Box<Wasi>>,
    /// Set only during `intercept`.
    pub context: Option<Context>,
    pub deadline: Instant,
    pub spent: Spent,
    pub read_files: bool,
}

/// What the current call has used of its allowances.
#[derive(Default)]
pub(super) struct Spent {
    read_bytes: usize,
    pub state_calls: u32,
    pub slices: u32,
    /// Where a long call was at the end of a recent slice.
    pub last_seen: Option<WasmBacktrace>,
    /// Made on first use.
    pub http: Option<Box<HttpCall>>,
}

impl Guest {
    pub fn new(setup: Arc<Setup>, deadline: Instant) -> Self {
        Self {
            limiter: Limiter::new(setup.memory_bytes),
            setup,
            log: DebugLog::default(),
            wasi: None,
            context: None,
            deadline,
            spent: Spent::default(),
            read_files: false,
        }
    }

    /// Whether the call's deadline has passed. Epochs are checked only at loops and on entering a
    /// function, so a row of host calls has to be stopped by the host.
    pub fn is_late(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// Counts one read of the context, the settings or a file.
    pub fn charge_read(&mut self, bytes: usize) -> wasmtime::Result<()> {
        // An empty read still costs a lookup. By default a call may make 33 million of those, or
        // read the largest context 85 times.
        const LEAST: usize = 256;
        self.spent.read_bytes += bytes.max(LEAST);
        let allowance = self.setup.transfer_bytes.saturating_mul(32);
        if self.spent.read_bytes > allowance {
            Err(Violation("went over its limit on reads").into())
        } else if self.is_late() {
            Err(Trap::Interrupt.into())
        } else {
            Ok(())
        }
    }
}
