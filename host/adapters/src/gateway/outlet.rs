//! The client's end of a stream: backpressure, keep-alives, and noticing that it has gone.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use futures_util::stream;
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::server::Shared;
use super::{Api, Refusal};

pub const EVENT_STREAM: &str = "text/event-stream";

/// A client that reads nothing would otherwise hold its permit and the upstream's call for good.
const STALL_LIMIT: Duration = Duration::from_secs(300);

/// Why a stream ends before the upstream's does.
pub enum Stop {
    Refused(Refusal),
    ClientGone,
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

/// Takes whole events for a response's body, which ends when this is dropped.
pub struct Outlet {
    events: mpsc::Sender<Bytes>,
    shared: Arc<Shared>,
    api: Api,
}

impl Outlet {
    pub fn open(shared: &Arc<Shared>, api: Api) -> (Self, Body) {
        let (events, receiver) = mpsc::channel(1);
        let (interval, sign_of_life) = (shared.keep_alive, keep_alive(api));
        let body = stream::unfold(receiver, move |mut receiver| async move {
            let next = timeout(interval, receiver.recv()).await;
            let next = next.unwrap_or(Some(Bytes::from_static(sign_of_life.as_bytes())))?;
            Some((Ok::<_, Infallible>(next), receiver))
        });
        let outlet = Self {
            events,
            shared: Arc::clone(shared),
            api,
        };
        (outlet, Body::from_stream(body))
    }

    /// Waits until the client has room.
    pub async fn send(&self, events: Vec<u8>) -> Result<(), Stop> {
        if events.is_empty() {
            return Ok(());
        }
        let sent = self.events.send_timeout(events.into(), STALL_LIMIT).await;
        sent.map_err(|_| Stop::ClientGone)
    }

    /// Runs `work`, and drops it if the client hangs up or the gateway must stop.
    pub async fn while_open<T>(
        &self,
        work: impl Future<Output = Result<T, Stop>>,
    ) -> Result<T, Stop> {
        tokio::select! {
            result = self.shared.shutdown.unless_overdue(work) => {
                result.unwrap_or_else(|| Err(Refusal::shutting_down().into()))
            }
            () = self.events.closed() => Err(Stop::ClientGone),
        }
    }

    /// Ends the stream with an error, since the SDKs take one that just stops for a success.
    pub async fn close(self, stop: Stop) {
        let refusal = match stop {
            Stop::Refused(refusal) => refusal,
            Stop::ClientGone => Refusal::new(408, "client_gone", "the client stopped reading"),
        };
        self.shared.metrics.count_refusal(refusal.code);
        self.send(refusal.to_event(self.api).into()).await.ok();
    }
}

fn keep_alive(api: Api) -> &'static str {
    match api {
        Api::Messages => "event: ping\ndata: {\"type\": \"ping\"}\n\n",
        Api::Chat | Api::Responses => ": keep-alive\n\n",
    }
}
