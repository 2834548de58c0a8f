//! What an embedder adds to a configuration.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use hookcell_core::{BoxError, Context, InvalidContext, Resolver};
use http::{Request, Response};

use crate::directories;
use crate::error::{LoadError, Place};
use crate::event::{Emitted, Event};
use crate::host::Host;
use crate::load::{self, ConfigSource, CurrentPolicy, Options};
use crate::paths::PathError;
use crate::policy::Config;
use crate::sandbox::Traps;
use crate::session::{Pipeline, RecordSink};

/// Sets up a [`Host`]. Nothing that is set here counts toward the policy's digest.
#[must_use]
pub struct Builder {
    source: ConfigSource,
    options: Options,
    sinks: Vec<Box<dyn RecordSink>>,
    watch: Option<Duration>,
    /// Why the environment's cache directory cannot be used, until another is chosen.
    cache_error: Option<PathError>,
}

impl Host {
    /// Starts setting up a host for `config`. A reload reads the files that it names again.
    pub fn builder(config: Config) -> Builder {
        Self::builder_with(move || Ok(config.clone()))
    }

    /// Starts setting up a host whose configuration can change: each reload calls `source` again.
    pub fn builder_with(
        source: impl Fn() -> Result<Config, LoadError> + Send + Sync + 'static,
    ) -> Builder {
        Builder {
            source: Box::new(source),
            options: Options {
                cache_dir: directories::cache(),
                ..Options::default()
            },
            sinks: Vec::new(),
            watch: None,
            cache_error: directories::checked_cache().err(),
        }
    }

    /// Loads the components in a directory, under default settings.
    ///
    /// # Errors
    /// If any of them cannot be used.
    pub async fn from_dir(directory: impl Into<PathBuf>) -> Result<Self, LoadError> {
        Self::builder(Config::from_dir(directory)).load().await
    }

    /// Loads a `hookcell.toml`.
    ///
    /// # Errors
    /// If the file, or anything that it names, cannot be used.
    pub async fn from_config(file: impl AsRef<Path>) -> Result<Self, LoadError> {
        let file = file.as_ref().to_owned();
        Self::builder_with(move || Config::from_file(&file))
            .load()
            .await
    }
}

impl Builder {
    /// Puts liftable denies to `resolver`, in place of the configuration's.
    pub fn resolver(mut self, resolver: impl Resolver + 'static) -> Self {
        self.options.resolver = Some(Arc::new(resolver));
        self
    }

    /// Shows approvers what `redactor` makes of a context.
    pub fn redactor(
        mut self,
        redactor: impl Fn(&Context) -> Result<Context, BoxError> + Send + Sync + 'static,
    ) -> Self {
        self.options.redactor = Some(Arc::new(redactor));
        self
    }

    /// Lets `annotator` describe the target to interceptors, with [`Context::with_extension`]. It
    /// runs after the tool catalogue, before dispatch and after each transform,
    /// so that what it says stays true.
    pub fn annotator(
        mut self,
        annotator: impl Fn(&Context) -> Result<Context, InvalidContext> + Send + Sync + 'static,
    ) -> Self {
        self.options.annotator = Some(Arc::new(annotator));
        self
    }

    /// Looks up the names in `grant.http` with `resolver`, in place of the system's. It may block.
    /// Its answers are checked as the system's are.
    pub fn dns_resolver(
        mut self,
        resolver: impl Fn(&str) -> std::io::Result<Vec<IpAddr>> + Send + Sync + 'static,
    ) -> Self {
        self.options.dns_resolver = Some(Arc::new(resolver));
        self
    }

    /// Answers the requests that `grant.http` allows, in place of the network. `None` stands for a
    /// service that is down. No header is attached, so none of their values need exist.
    #[doc(hidden)]
    pub fn http_responder(
        mut self,
        responder: impl Fn(Request<Bytes>) -> Option<Response<Bytes>> + Send + Sync + 'static,
    ) -> Self {
        self.options.http_responder = Some(Arc::new(responder));
        self
    }

    /// Gives an approver no longer than this, whatever the policy allows. It is for a caller that
    /// must answer before its own caller gives up.
    pub fn max_approval_wait(mut self, most: Duration) -> Self {
        self.options.max_approval_wait = Some(most);
        self
    }

    /// Adds files and directories to those of the policy, which guards keep an agent from changing.
    pub fn protect(mut self, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        self.options.protect.extend(paths);
        self
    }

    /// For a process that will judge `step` and no other. An interceptor that is bound to other
    /// tools is then neither compiled nor started, and fails if it is asked after all. So does one
    /// that has lately started in another such process, and acts only at other points.
    #[doc(hidden)]
    pub fn only_for(mut self, step: &hookcell_core::Step) -> Self {
        let (point, tool) = (step.point(), step.tool_name().map(str::to_owned));
        self.options.only_for = Some(load::OnlyStep { point, tool });
        self
    }

    /// For sessions that span processes and can be resumed: their state outlasts `agent_shutdown`.
    /// If the policy keeps state in memory, it goes to [`directories::state_file`] instead.
    pub fn across_processes(mut self) -> Self {
        self.options.across_processes = true;
        self
    }

    /// Where the policy names no audit log and does not switch it off, keeps one at
    /// [`directories::audit_log`]. Its oldest lines are deleted, and its failure denies nothing.
    pub fn default_audit_log(mut self) -> Self {
        self.options.default_audit_log = true;
        self
    }

    /// For a caller whose agent can put a question about a tool call to its user, through
    /// [`Outcome::target_if_approved`](crate::Outcome::target_if_approved). Under
    /// `approval.ask_in_agent` the resolver is then not asked.
    pub fn agent_can_ask(mut self, can_ask: bool) -> Self {
        self.options.agent_can_ask = can_ask;
        self
    }

    /// For a process whose standard output carries a protocol or a result. A policy that sends
    /// the audit log there then fails to load.
    pub fn reserve_stdout(mut self) -> Self {
        self.options.reserve_stdout = true;
        self
    }

    /// Hands every record to `sink`, after those added before it.
    pub fn sink(mut self, sink: impl RecordSink + 'static) -> Self {
        self.sinks.push(Box::new(sink));
        self
    }

    /// Keeps compiled code in this directory, or nowhere. The default is `$HOOKCELL_CACHE_DIR`,
    /// else `hookcell` in the user's cache directory. It is used only if nobody else can write to it.
    pub fn cache_dir(mut self, directory: Option<PathBuf>) -> Self {
        self.options.cache_dir = directory;
        self.cache_error = None;
        self
    }

    /// Reserves no pool of stores, and loads and uses SQLite on the caller's thread. Starting is
    /// quicker and each fresh store slower, which suits a process that emits a few times and ends.
    pub fn one_shot(mut self) -> Self {
        self.options.one_shot = true;
        self
    }

    /// Compiles checks into guests, so that their traps need no signal handler. It is for a process
    /// in which other code may handle `SIGSEGV`, `SIGBUS`, `SIGILL` or `SIGFPE`, as crash reporters
    /// do: a trap would otherwise end it. Guests run more slowly.
    pub fn without_signal_handlers(mut self) -> Self {
        self.options.traps = Traps::Checks;
        self
    }

    /// Looks at the policy's files at this interval, and [reloads](Host::reload) when they have
    /// changed and then stayed the same for one interval. A second suits most hosts. A reload that
    /// fails is tried again.
    pub fn watch(mut self, interval: Duration) -> Self {
        self.watch = Some(interval);
        self
    }

    /// Calls `listener` with each [`Event`]. It must not block.
    pub fn on_event(mut self, listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        self.options.events.listen(listener);
        self
    }

    /// Calls `listener` with each emission once it is recorded. It must not block.
    #[doc(hidden)]
    pub fn on_outcome(mut self, listener: impl Fn(Emitted<'_>) + Send + Sync + 'static) -> Self {
        self.options.events.listen_to_outcomes(listener);
        self
    }

    /// Calls `listener` with each configuration as it comes into force, at load and at each reload.
    #[doc(hidden)]
    pub fn on_config(mut self, listener: impl Fn(&Config) + Send + Sync + 'static) -> Self {
        self.options.config_listeners.push(Arc::new(listener));
        self
    }

    /// Reads, compiles and configures every interceptor.
    ///
    /// # Errors
    /// If any of them cannot be used. None is ever skipped.
    pub async fn load(self) -> Result<Host, LoadError> {
        if let Some(error) = &self.cache_error {
            return Err(Place::default().key("HOOKCELL_CACHE_DIR").error(error));
        }
        let current = match self.watch {
            Some(interval) => load::load_and_watch(self.source, self.options, interval).await?,
            None => CurrentPolicy::load(self.source, self.options).await?,
        };
        Ok(Host(Arc::new(Pipeline::new(current, self.sinks))))
    }
}
