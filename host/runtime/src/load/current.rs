//! The policy in force, which a reload replaces as a whole.

use std::sync::Arc;

use arc_swap::ArcSwap;
use tokio::sync::{Mutex, MutexGuard};

use super::loaded::LoadedPolicy;
use super::options::Options;
use crate::error::LoadError;
use crate::event::{Event, Events};
use crate::policy::{Config, Policy};
use crate::process::PerProcess;

/// Gives the configuration, at load and at each reload.
pub(crate) type ConfigSource = Box<dyn Fn() -> Result<Config, LoadError> + Send + Sync>;

pub(crate) struct CurrentPolicy {
    loaded: ArcSwap<LoadedPolicy>,
    source: ConfigSource,
    options: Arc<Options>,
    /// Held during a reload, so that an older one cannot finish after a newer.
    reloading: PerProcess<Mutex<()>>,
}

impl CurrentPolicy {
    pub async fn load(source: ConfigSource, options: Options) -> Result<Arc<Self>, LoadError> {
        Self::starting_with(Policy::resolve(source()?)?, source, options).await
    }

    pub(super) async fn starting_with(
        first: Policy,
        source: ConfigSource,
        options: Options,
    ) -> Result<Arc<Self>, LoadError> {
        let options = Arc::new(options);
        let loaded = LoadedPolicy::load(first, &options, None).await?;
        options.announce(&loaded.config);
        Ok(Arc::new(Self {
            loaded: ArcSwap::from_pointee(loaded),
            source,
            options,
            reloading: PerProcess::new(),
        }))
    }

    pub fn get(&self) -> Arc<LoadedPolicy> {
        self.loaded.load_full()
    }

    pub fn events(&self) -> &Events {
        &self.options.events
    }

    pub async fn reload(&self) -> Result<(), LoadError> {
        let _turn = self.turn_to_reload().await;
        self.swap_in(self.load_next().await)
    }

    pub(super) async fn turn_to_reload(&self) -> MutexGuard<'_, ()> {
        self.reloading.get_or_init(Mutex::default).lock().await
    }

    /// The policy as its files are now.
    pub(super) fn resolve(&self) -> Result<Policy, LoadError> {
        Policy::resolve((self.source)()?)
    }

    pub(super) async fn load_next(&self) -> Result<LoadedPolicy, LoadError> {
        let next = self.resolve()?;
        // What a file looks like between being emptied and being written.
        if next.interceptors.is_empty() {
            let why = "the new policy has none, so it would deny everything";
            return Err(next.config.error("interceptor", why));
        }
        LoadedPolicy::load(next, &self.options, Some(&self.get())).await
    }

    /// Puts `next` in force if it loaded, and tells the listeners either way.
    pub(super) fn swap_in(&self, next: Result<LoadedPolicy, LoadError>) -> Result<(), LoadError> {
        let next = next.inspect_err(|error| self.events().send(Event::ReloadFailed { error }))?;
        self.options.announce(&next.config);
        self.loaded.store(Arc::new(next));
        self.events().send(Event::Reloaded);
        Ok(())
    }
}
