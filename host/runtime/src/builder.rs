//! What an embedder adds to a configuration.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hookcell_core::{Annotator, InvalidContext, Redactor};

use crate::event::Events;
use crate::load::loaded::Policy;
use crate::load::watch::{self as reload, Fingerprint};
use crate::{BoxError, Config, Context, Event, Host, LoadError, RecordSink, Resolver};

/// Sets up a [`Host`].
#[must_use]
pub struct Builder {
    source: ConfigSource,
    parts: Parts,
    watch: Option<Duration>,
}

/// Gives the configuration, at load and at each reload.
pub(crate) type ConfigSource = Box<dyn Fn() -> Result<Config, LoadError> + Send + Sync>;

/// The parts of a host that come from code.
#[derive(Default)]
pub(crate) struct Parts {
    pub resolver: Option<Arc<dyn Resolver>>,
    pub redactor: Option<Redactor>,
    pub annotator: Option<Annotator>,
    pub sinks: Vec<Box<dyn RecordSink>>,
    pub cache_dir: Option<PathBuf>,
    pub one_shot: bool,
    pub events: Events,
}

impl Builder {
    pub(crate) fn new(source: ConfigSource) -> Self {
        Self {
            source,
            watch: None,
            parts: Parts {
                cache_dir: crate::directories::cache(),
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

    /// Lets `annotator` describe the target to interceptors, with [`Context::with_extension`]. It
    /// runs before dispatch and after each transform, so that what it says stays true.
    pub fn annotator(
        mut self,
        annotator: impl Fn(&Context) -> Result<Context, InvalidContext> + Send + Sync + 'static,
    ) -> Self {
        self.parts.annotator = Some(Arc::new(annotator));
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

    /// Reserves no pool of stores, and loads and uses SQLite on the caller's thread. Starting is
    /// quicker and each fresh store slower, which suits a process that emits a few times and ends.
    pub fn one_shot(mut self) -> Self {
        self.parts.one_shot = true;
        self
    }

    /// Looks at the policy's files at this interval, and [reloads](Host::reload) when they have
    /// changed and then stayed the same for one interval. A second suits most hosts.
    pub fn watch(mut self, interval: Duration) -> Self {
        self.watch = Some(interval);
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
        let config = (self.source)()?;
        // Before the files are read, so that a change during the load is not missed.
        let watch = self
            .watch
            .map(|interval| (interval, Fingerprint::of(Ok(&config))));
        let policy = Policy::load(config, &self.parts, None).await?;
        let host = Host::new(policy, self.source, self.parts);
        if let Some((interval, loaded)) = watch {
            tokio::spawn(reload::watch(host.downgrade(), interval, loaded));
        }
        Ok(host)
    }
}
