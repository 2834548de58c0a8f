//! What the console's routes share, and serving them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use hookcell::Host;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;

use super::access::Access;
use super::activity::Activity;
use super::chain::Chain;
use super::refusal::Refusal;
use super::routes::router;
use super::trial::Explain;
use crate::history::{HistoryError, readable_logs};
use crate::http::answer::decode_object;
use crate::http::limits::read_body;
use crate::http::{Capacity, Listener, Shutdown};

/// How long a connection may go without a request. Load balancers mostly give up after 60 s.
const IDLE_LIMIT: Duration = Duration::from_secs(75);
/// The most that the bodies under way may total.
const MAX_BODY_BYTES: usize = 256 << 20;

/// A console that is ready to be served.
pub struct Console {
    pub(super) host: Host,
    pub(super) access: Access,
    pub(super) explain: Box<Explain>,
    /// Each trial loads the whole policy, so they take turns.
    pub(super) trials: Arc<Semaphore>,
    pub(super) activity: Arc<Activity>,
    pub(super) chain: Arc<Chain>,
    reads_default_log: bool,
    bodies: Capacity,
}

/// How a route asks for the console.
pub(super) type Shared = axum::extract::State<Arc<Console>>;

impl Console {
    /// Shows the policy, the approvals and the named log of `host`.
    pub fn new(host: Host, access: Access, explain: Box<Explain>) -> Self {
        Self {
            host,
            access,
            explain,
            trials: Arc::new(Semaphore::new(1)),
            activity: Arc::default(),
            chain: Arc::default(),
            reads_default_log: false,
            bodies: Capacity::new(usize::MAX, MAX_BODY_BYTES),
        }
    }

    /// Where the policy names no log, shows the one that hooks, proxies and gateways keep.
    #[must_use]
    pub fn with_default_log(mut self) -> Self {
        self.reads_default_log = true;
        self
    }

    /// Serves until `shutdown` is over.
    pub async fn run(self, listener: Listener, shutdown: &Shutdown) {
        let routes = router(Arc::new(self));
        listener.serve(routes, IDLE_LIMIT, shutdown).await;
    }

    pub(super) fn logs(&self) -> Result<Vec<PathBuf>, HistoryError> {
        let config = self.host.config();
        match config.audit.is_some() || self.reads_default_log {
            true => readable_logs(&config),
            false => Err(HistoryError::NoNamedLog),
        }
    }

    /// Reads a JSON object. One that does not fit `T` is refused with `hint`.
    pub(super) async fn read<T: DeserializeOwned>(
        &self,
        body: Body,
        hint: &str,
    ) -> Result<T, Refusal> {
        let limit = self.host.config().max_context_bytes;
        let (body, _permit) = read_body(body, limit, &self.bodies).await?;
        let decoded = str::from_utf8(&body)
            .ok()
            .and_then(|text| decode_object(text.trim()));
        decoded.ok_or_else(|| Refusal::bad_request(hint))
    }
}

/// Runs work that reads files, away from the threads that judge.
pub(super) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Refusal> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|_| Refusal::unavailable("The console failed at this request."))
}
