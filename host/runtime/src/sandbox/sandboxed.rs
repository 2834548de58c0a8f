//! Starts a compiled component, and calls it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use hookcell_core::{Context, Failure, Verdict};
use tokio::runtime::Handle;
use wasmtime::Engine;
use wasmtime::component::Linker;

use super::bindings::InterceptorPre;
use super::compiler::Compiled;
use super::engine::{self, Demand, Traps};
use super::guest::{Guest, Setup};
use super::imports::WasiLevel;
use super::instance::Instance;
use super::overrun::{Overrun, Stage};
use super::plugin::Plugin;
use super::stores::StorePool;
use super::{grants, imports};
use crate::error::LoadError;
use crate::event::Events;
use crate::interceptor::Description;
use crate::policy::Isolation;
use crate::process::fork_safe;
use crate::state::State;

/// The engine of one policy, and the imports that it offers.
pub(crate) struct Sandbox {
    engine: Engine,
    /// One for each [`WasiLevel`].
    linkers: [OnceLock<Linker<Guest>>; 3],
    events: Events,
}

impl Sandbox {
    /// Reserves a pool for `pooled`: components, each with the most stores that it may have.
    /// With none, or where the reservation is refused, each store maps its own memory.
    pub fn new<'a>(
        pooled: impl Iterator<Item = (&'a Compiled, u32)>,
        traps: Traps,
        events: Events,
    ) -> Self {
        let mut demand = Demand::default();
        for (compiled, stores) in pooled {
            demand.add(stores, compiled.memories, compiled.tables);
        }
        let pool = (demand.stores > 0).then(|| engine::pooled(&demand, traps).ok());
        Self {
            engine: pool
                .flatten()
                .unwrap_or_else(|| engine::shared(traps).clone()),
            linkers: Default::default(),
            events,
        }
    }

    /// Links and configures a component, and checks its needs against its grants.
    pub async fn load(
        &self,
        plugin: &Plugin,
        compiled: Compiled,
        state: &State,
        max_context: usize,
    ) -> Result<(Sandboxed, Description), LoadError> {
        let config = &plugin.config;
        let fail = |message: String| config.error(message);
        let component = compiled.on(&self.engine).map_err(fail)?;
        let wasi = component
            .component_type()
            .imports(&self.engine)
            .map(|(name, _)| WasiLevel::of_import(name))
            .max()
            .unwrap_or(WasiLevel::None);
        let linker =
            self.linkers[wasi as usize].get_or_init(|| imports::linker(&self.engine, wasi));
        let linked = linker.instantiate_pre(&component).and_then(InterceptorPre::new).map_err(|error| {
            format!("it is not a hookcell:interceptor@0.1 component ({error:#}): build it with a Hookcell SDK, or against wit/interceptor.wit")
        }).map_err(fail)?;

        let setup = Arc::new(Setup::new(plugin, state, max_context, self.events.clone()));
        let deadline = Instant::now() + config.timeout;
        let first =
            tokio::time::timeout_at(deadline.into(), Instance::start(&linked, &setup, deadline))
                .await;
        let (instance, description) = match first {
            Ok(Ok(started)) => started,
            Ok(Err(error)) if error.failure != Failure::Timeout => {
                let why = error.explain(!config.is_declared());
                return Err(fail(why).about_settings(error.bad_settings));
            }
            _ => {
                return Err(fail(format!(
                    "it did not start within {} ms: fix it, or raise `timeout_ms`",
                    config.timeout.as_millis()
                )));
            }
        };
        grants::check(description.needs, &config.grant).map_err(fail)?;
        if instance.read_files() && !description.needs.files {
            return Err(config.error("it read a file without declaring that need"));
        }
        setup
            .declared
            .set(description.needs)
            .expect("set only here");

        let stores = Arc::new(StorePool::new(config.max_stores.get() as usize, instance));
        // What `configure` reads from a file must be as new as the session.
        let may_start_early = config.isolation == Isolation::Session
            && config.max_stores.get() > 1
            && config.grant.files.is_none();
        Ok((
            Sandboxed {
                imports_http: wasi == WasiLevel::Http,
                linked,
                setup,
                stores,
                isolation: config.isolation,
                early_start: may_start_early.then_some(config.timeout),
                has_more_sessions: AtomicBool::new(false),
            },
            description,
        ))
    }
}

/// Linear memory never shrinks, so a store that has judged a larger context is not kept.
const MAX_WARM_CONTEXT: usize = 16 << 20;

/// One interceptor's component and its stores.
pub(crate) struct Sandboxed {
    pub imports_http: bool,
    linked: InterceptorPre<Guest>,
    setup: Arc<Setup>,
    stores: Arc<StorePool<Instance>>,
    isolation: Isolation,
    /// The time that a spare store has to start, if one may be started ahead of its session.
    early_start: Option<Duration>,
    /// Whether a call has had to start a store. A process with one session needs no spare.
    has_more_sessions: AtomicBool,
}

impl Sandboxed {
    /// The store goes back only after a valid verdict. A failure, or dropping this future, destroys it.
    pub async fn intercept(
        &self,
        context: &Context,
        deadline: Instant,
    ) -> Result<Verdict, Failure> {
        let mut overrun = Overrun {
            setup: &self.setup,
            deadline,
            stage: Stage::Waiting,
        };
        let mut lease = self.stores.lease(context.session_id()).await;
        // A timed-out call frees its slot, so check the deadline again after waiting for one.
        let start = Instant::now();
        if start >= deadline {
            return Err(Failure::Timeout);
        }
        let instance = match lease.store() {
            Some(warm) => warm,
            empty => {
                overrun.stage = Stage::Starting;
                self.has_more_sessions.store(true, Ordering::Relaxed);
                // Boxed, so that the rare start does not enlarge every call's future.
                let started = Box::pin(Instance::start(&self.linked, &self.setup, deadline)).await;
                empty.insert(started.map_err(|error| error.failure)?.0)
            }
        };
        overrun.stage = Stage::Running;
        let verdict = instance.intercept(context, deadline).await?;
        overrun.stage = Stage::Answered;
        let is_small = context.json().text().len() <= MAX_WARM_CONTEXT;
        // Destroying the store ends its requests and frees its replies, so none outlasts the call.
        let is_reusable = is_small && !instance.has_unfinished_requests();
        let is_first = lease.is_first;
        if self.isolation == Isolation::Session && is_reusable && verdict.check().is_ok() {
            lease.keep(start);
        }
        if is_first && self.has_more_sessions.load(Ordering::Relaxed) {
            self.start_spare();
        }
        Ok(verdict)
    }

    /// Starts a store in the background, so that the next new session need not wait for `configure`.
    /// If that fails, the session starts its own and meets the failure itself.
    fn start_spare(&self) {
        let (Some(timeout), Ok(runtime)) = (self.early_start, Handle::try_current()) else {
            return;
        };
        let Some(vacancy) = self.stores.vacancy() else {
            return;
        };
        let (linked, setup) = (self.linked.clone(), Arc::clone(&self.setup));
        runtime.spawn(fork_safe(async move {
            let deadline = Instant::now() + timeout;
            let start = Instance::start(&linked, &setup, deadline);
            if let Ok(Ok((instance, _))) = tokio::time::timeout_at(deadline.into(), start).await {
                vacancy.fill(instance);
            }
        }));
    }

    pub fn release(&self, session: &str) {
        self.stores.release(session);
    }
}
