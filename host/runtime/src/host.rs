//! The host: contexts in, outcomes out.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use arc_swap::ArcSwap;

use crate::builder::{ConfigSource, Parts};
use crate::load::loaded::Policy;
use crate::load::watch::Fingerprint;
use crate::session::Progress;
use crate::{
    Agent, ApprovalQueue, Builder, Config, Context, Event, InterceptorInfo, InvalidContext,
    LoadError, Outcome, Session,
};

/// A loaded policy. Clones are cheap and share it, and emissions may overlap.
#[derive(Clone)]
pub struct Host(Arc<Shared>);

struct Shared {
    policy: ArcSwap<Policy>,
    source: ConfigSource,
    parts: Parts,
    /// Held during a reload, so that an older one cannot finish after a newer.
    reloading: tokio::sync::Mutex<()>,
}

/// A handle that does not keep the host alive.
pub(crate) struct WeakHost(Weak<Shared>);

impl WeakHost {
    pub fn upgrade(&self) -> Option<Host> {
        self.0.upgrade().map(Host)
    }
}

impl Host {
    pub(crate) fn new(policy: Policy, source: ConfigSource, parts: Parts) -> Self {
        Self(Arc::new(Shared {
            policy: ArcSwap::from_pointee(policy),
            source,
            parts,
            reloading: tokio::sync::Mutex::default(),
        }))
    }

    pub(crate) fn downgrade(&self) -> WeakHost {
        WeakHost(Arc::downgrade(&self.0))
    }

    /// Starts setting up a host for `config`. A reload reads the files that it names again.
    pub fn builder(config: Config) -> Builder {
        Self::builder_with(move || Ok(config.clone()))
    }

    /// Starts setting up a host whose configuration can change: each reload calls `source` again.
    pub fn builder_with(
        source: impl Fn() -> Result<Config, LoadError> + Send + Sync + 'static,
    ) -> Builder {
        Builder::new(Box::new(source))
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

    /// Loads the policy again and swaps it in as a whole. Emissions under way finish on the old
    /// one, and state carries over.
    ///
    /// # Errors
    /// If anything in it cannot be used, or it has no interceptor. The old policy stays in force.
    pub async fn reload(&self) -> Result<(), LoadError> {
        self.reload_if(|| true).await.expect("nothing calls it off")
    }

    /// `None` if the files changed while they were read, so that the load may hold parts of both.
    pub(crate) async fn reload_unless_changed_from(
        &self,
        files: &Fingerprint,
    ) -> Option<Result<(), LoadError>> {
        self.reload_if(|| self.fingerprint() == *files).await
    }

    pub(crate) fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of((self.0.source)().as_ref())
    }

    async fn reload_if(&self, still_wanted: impl Fn() -> bool) -> Option<Result<(), LoadError>> {
        let Shared {
            policy,
            source,
            parts,
            reloading,
        } = &*self.0;
        let _turn = reloading.lock().await;
        let load = async {
            let next = Policy::load(source()?, parts, Some(&self.policy())).await?;
            // What a file looks like between being emptied and being written.
            if next.interceptors.is_empty() {
                return Err(next.config.error(
                    "interceptor",
                    "the new policy has none, so it would deny everything",
                ));
            }
            Ok(next)
        };
        let loaded = load.await;
        still_wanted().then(|| {
            let next =
                loaded.inspect_err(|error| parts.events.send(Event::ReloadFailed { error }))?;
            policy.store(Arc::new(next));
            parts.events.send(Event::Reloaded);
            Ok(())
        })
    }

    /// The approval queue in this host's state store.
    pub fn approvals(&self) -> ApprovalQueue {
        ApprovalQueue(self.policy().state.clone())
    }

    /// The digest of the policy in force, as the audit log gives it.
    pub fn digest(&self) -> String {
        self.policy().stamp.digest.clone()
    }

    /// Opens a session. Its id, of 1 to 1,024 bytes, must be no other session's: sessions with the
    /// same id share their stores, state and labels.
    pub fn session(&self, id: &str) -> Session {
        self.session_for(Agent::default(), id)
    }

    /// As [`Self::session`], for a named agent.
    pub fn session_for(&self, agent: Agent, id: &str) -> Session {
        Session::new(self.clone(), agent, id, Progress::local())
    }

    /// As [`Self::session_for`], for a session that spans processes or machines. Its numbering, and
    /// any deny at start-up, are kept in the state store.
    pub fn stored_session(&self, agent: Agent, id: &str) -> Session {
        Session::new(self.clone(), agent, id, Progress::Stored)
    }

    /// The configuration in force.
    pub fn config(&self) -> Arc<Config> {
        Arc::clone(&self.policy().config)
    }

    /// The interceptors in force, in running order.
    pub fn interceptors(&self) -> Vec<InterceptorInfo> {
        self.policy()
            .interceptors
            .iter()
            .map(|loaded| loaded.info.clone())
            .collect()
    }

    /// Judges a context in JSON. Text that is no valid context is denied like any other failure.
    pub async fn emit_json(&self, context: &[u8]) -> Outcome {
        let policy = self.policy();
        self.emit_under(&policy, policy.read(context)).await
    }

    /// Judges a context. Its `sequence` is taken as given.
    pub async fn emit(&self, context: Context) -> Outcome {
        let policy = self.policy();
        self.emit_under(&policy, policy.admit(context)).await
    }

    /// Denies and records a step whose context could not be built.
    pub async fn refuse(&self, invalid: InvalidContext) -> Outcome {
        self.emit_under(&self.policy(), Err(invalid)).await
    }

    pub(crate) fn policy(&self) -> Arc<Policy> {
        self.0.policy.load_full()
    }

    pub(crate) fn parts(&self) -> &Parts {
        &self.0.parts
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let policy = self.policy();
        let names: Vec<&str> = policy
            .interceptors
            .iter()
            .map(|loaded| &*loaded.name)
            .collect();
        f.debug_struct("Host")
            .field("interceptors", &names)
            .finish_non_exhaustive()
    }
}
