//! What an embedder adds to a configuration.

use std::path::PathBuf;
use std::sync::Arc;

use etcetera::BaseStrategy;
use hookcell_core::Redactor;

use crate::event::Events;
use crate::policy::Policy;
use crate::{BoxError, Config, Context, Event, Host, LoadError, RecordSink, Resolver};

/// Sets up a [`Host`].
#[must_use]
pub struct Builder {
    config: Config,
    parts: Parts,
}

/// The parts of a host that come from code.
#[derive(Default)]
pub(crate) struct Parts {
    pub resolver: Option<Arc<dyn Resolver>>,
    pub redactor: Option<Redactor>,
    pub sinks: Vec<Box<dyn RecordSink>>,
    pub cache_dir: Option<PathBuf>,
    pub one_shot: bool,
    pub events: Events,
}

impl Builder {
    pub(crate) fn new(config: Config) -> Self {
        let chosen = std::env::var_os("HOOKCELL_CACHE_DIR")
            .filter(|path| !path.is_empty())
            .map(PathBuf::from);
        let usual = || {
            Some(
                etcetera::choose_base_strategy()
                    .ok()?
                    .cache_dir()
                    .join("hookcell"),
            )
        };
        Self {
            config,
            parts: Parts {
                cache_dir: chosen.or_else(usual),
                ..Parts::default()
            },
        }
    }

    /// Puts liftable denies to `resolver`, in place of the configuration's.
    pub fn resolver(mut self, resolver: impl Resolver + 'static) -> Self {
        self.parts.resolver = Some(Arc::new(resolver));
        self
    }

    /// Shows approvers what `redactor` makes of a context.
    pub fn redactor(
        mut self,
        redactor: impl Fn(&Context) -> Result<Context, BoxError> + Send + Sync + 'static,
    ) -> Self {
        self.parts.redactor = Some(Arc::new(redactor));
        self
    }

    /// Hands every record to `sink`, after those added before it.
    pub fn sink(mut self, sink: impl RecordSink + 'static) -> Self {
        self.parts.sinks.push(Box::new(sink));
        self
    }

    /// Keeps compiled code in this directory, or nowhere. The default is `$HOOKCELL_CACHE_DIR`,
    /// else `hookcell` in the user's cache directory. It is used only if nobody else can write to it.
    pub fn cache_dir(mut self, directory: Option<PathBuf>) -> Self {
        self.parts.cache_dir = directory;
        self
    }

    /// Reserves no pool of stores. Loading is quicker and each fresh store slower, which suits a
    /// process that emits a few times and ends.
    pub fn one_shot(mut self) -> Self {
        self.parts.one_shot = true;
        self
    }

    /// Calls `listener` with each [`Event`]. It must not block.
    pub fn on_event(mut self, listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        self.parts.events.listen(listener);
        self
    }

    /// Reads, compiles and configures every interceptor.
    ///
    /// # Errors
    /// If any of them cannot be used. None is ever skipped.
    pub async fn load(self) -> Result<Host, LoadError> {
        let policy = Policy::load(self.config, &self.parts).await?;
        Ok(Host::new(policy, self.parts))
    }
}
