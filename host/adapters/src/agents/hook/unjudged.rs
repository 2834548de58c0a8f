//! Logs a step that was denied since the policy did not load, so that `hookcell log` tells of it.

use hookcell::audit::Handling;
use hookcell::{Agent, Config, Host, Point};

/// The cause itself is left out, since it may quote the policy's settings.
const MESSAGE: &str = "the policy did not load: `hookcell doctor` says why";

/// What is needed of a policy to write to its log: no interceptor, and no state store.
pub struct BareLog(Config);

impl BareLog {
    pub fn of(policy: &Config) -> Self {
        let mut bare = Config::default();
        bare.mode = policy.mode;
        bare.audit.clone_from(&policy.audit);
        bare.default_audit = policy.default_audit;
        Self(bare)
    }

    /// If this fails too, the agent is still told the first cause.
    pub async fn record(self, agent: Agent, session: &str, point: Point, handling: Handling<'_>) {
        // A stream would get a chain of one line.
        let is_stream =
            |path: &std::path::Path| path.starts_with("/dev") || (path.exists() && !path.is_file());
        if self
            .0
            .audit
            .as_ref()
            .is_some_and(|log| is_stream(&log.path))
        {
            return;
        }
        let builder = Host::builder(self.0)
            .cache_dir(None)
            .one_shot()
            .reserve_stdout();
        if let Ok(host) = builder.default_audit_log().load().await {
            let session = host.session_for(agent, session);
            drop(session.refuse(point, MESSAGE, handling).await);
        }
    }
}
