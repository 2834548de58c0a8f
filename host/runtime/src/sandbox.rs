//! Runs components, each call in a store that no other interceptor or session has touched.

mod bindings;
mod cache;
mod compiler;
mod engine;
mod guest;
mod imports;
mod instance;
mod limiter;
mod stores;
mod ticker;
mod verdict;

use std::sync::{Arc, OnceLock};
use std::time::Instant;

pub(crate) use compiler::{Compiled, Compiler};
use hookcell_core::Failure;
use wasmtime::Engine;
use wasmtime::component::Linker;

use self::bindings::InterceptorPre;
use self::guest::{Guest, Setup};
use self::instance::Instance;
use self::stores::Stores;
use crate::event::Events;
use crate::load::sources::Plugin;
use crate::state::State;
use crate::{Context, Description, Grants, Isolation, LoadError, Needs, Verdict};

/// The engine of one policy, and the imports that it offers.
pub(crate) struct Sandbox {
    engine: Engine,
    /// Without and with WASI, which takes longer to link than a small guest takes to load.
    linkers: [OnceLock<Linker<Guest>>; 2],
    events: Events,
}

impl Sandbox {
    fn new(engine: Engine, events: Events) -> Self {
        Self {
            engine,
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
            .any(|(name, _)| name.starts_with("wasi:"));
        let linker =
            self.linkers[usize::from(wasi)].get_or_init(|| imports::linker(&self.engine, wasi));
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
        check_grants(description.needs, &config.grant).map_err(fail)?;
        if instance.read_files() && !description.needs.files {
            return Err(config.error("it read a file without declaring that need"));
        }
        setup
            .declared
            .set(description.needs)
            .expect("set only here");

        let stores = Stores::new(config.max_stores.get() as usize, instance);
        Ok((
            Sandboxed {
                linked,
                setup,
                stores,
                isolation: config.isolation,
            },
            description,
        ))
    }
}

fn check_grants(needs: Needs, grant: &Grants) -> Result<(), String> {
    let missing = [
        (
            needs.state && !grant.state,
            "keep state: set `grant.state = true`",
        ),
        (
            needs.files && grant.files.is_none(),
            "read files: set `grant.files` to a directory",
        ),
        (
            needs.transform && !grant.transform,
            "rewrite targets: set `grant.transform = true`",
        ),
    ];
    let missing: Vec<&str> = missing
        .into_iter()
        .filter(|(lacks, _)| *lacks)
        .map(|(_, cure)| cure)
        .collect();
    if missing.is_empty() {
        Ok(())
    } else {
        Err(format!("it needs to {}", missing.join(", and to ")))
    }
}

/// One interceptor's component and its stores.
pub(crate) struct Sandboxed {
    linked: InterceptorPre<Guest>,
    setup: Arc<Setup>,
    stores: Stores<Instance>,
    isolation: Isolation,
}

impl Sandboxed {
    /// The store goes back only after a valid verdict. A failure, or dropping this future, destroys it.
    pub async fn intercept(
        &self,
        context: &Context,
        deadline: Instant,
    ) -> Result<Verdict, Failure> {
        let mut lease = self.stores.lease(context.session_id()).await;
        // Calls that time out together hand their room to one another. None may start work.
        let start = Instant::now();
        if start >= deadline {
            return Err(Failure::Timeout);
        }
        let instance = match lease.store() {
            Some(warm) => warm,
            empty => {
                // Boxed, so that the rare start does not enlarge every call's future.
                let started = Box::pin(Instance::start(&self.linked, &self.setup, deadline)).await;
                empty.insert(started.map_err(|error| error.failure)?.0)
            }
        };
        let verdict = instance.intercept(context, deadline).await?;
        if self.isolation == Isolation::Session && verdict.check().is_ok() {
            lease.keep(start);
        }
        Ok(verdict)
    }

    pub fn release(&self, session: &str) {
        self.stores.release(session);
    }
}
