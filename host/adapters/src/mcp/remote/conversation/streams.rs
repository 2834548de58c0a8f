//! Reads event streams, and opens them again from where they broke off.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::http::{HeaderValue, Method, StatusCode};
use reqwest::Response;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::warn;

use super::Conversation;
use super::renewal::may_mean_expiry;
use crate::mcp::message::Line;
use crate::mcp::remote::{Failure, LAST_EVENT_ID, VERSION, is_event_stream, mirror};

/// The pause before a stream is opened again, unless the server names one.
const DEFAULT_RETRY: Duration = Duration::from_secs(1);
/// Keeps a server that says `retry: 0` from being asked in a tight loop.
const MIN_RETRY: Duration = Duration::from_millis(10);
/// A request fails once its stream could not be resumed this many times in a row.
const MAX_FAILED_RESUMES: u32 = 3;
/// The longest pause between tries at the stream to listen on.
const MAX_BACKOFF: Duration = Duration::from_secs(30);

/// How far a stream has been read.
#[derive(Default)]
struct Position {
    last_event: Option<HeaderValue>,
    retry: Option<Duration>,
}

impl Position {
    fn pause(&self) -> Duration {
        self.retry.unwrap_or(DEFAULT_RETRY).max(MIN_RETRY)
    }
}

impl Conversation {
    /// Reads a request's stream, and resumes it for as long as the request has no answer.
    pub(super) async fn follow_to_answer(
        &self,
        response: Response,
        settled: &CancellationToken,
    ) -> Result<(), Failure> {
        let (mut position, mut failures) = (Position::default(), 0);
        let session = self.session();
        let mut end = self.follow(response, &mut position).await;
        while !settled.is_cancelled()
            && position.last_event.is_some()
            && !mirror::is_stateless(self.headers().get(VERSION))
            && !matches!(end, Err(Failure::TooLong | Failure::NoAnswer))
            && failures < MAX_FAILED_RESUMES
        {
            sleep(position.pause()).await;
            // A new session knows nothing of the request, and would keep us waiting.
            if self.session() != session {
                break;
            }
            (end, failures) = match self.open_stream(&position).await {
                Ok(response) => (self.follow(response, &mut position).await, 0),
                Err(failure) => (Err(failure), failures + 1),
            };
        }
        end
    }

    pub(super) fn start_listening(self: &Arc<Self>) {
        let (this, stop) = (Arc::clone(self), self.stop.child_token());
        self.state.lock().listener = Some(stop.clone().drop_guard());
        tokio::spawn(stop.run_until_cancelled_owned(this.listen()));
    }

    /// Keeps a stream open for what the server says unasked, unless it offers none.
    async fn listen(self: Arc<Self>) {
        let (mut position, mut backoff) = (Position::default(), Duration::ZERO);
        let mut was_offered = false;
        loop {
            let (session, mut opened) = (self.session(), self.open_stream(&position).await);
            // A client that only listens sends no request that would show the session's end.
            if was_offered
                && matches!(opened, Err(Failure::Status(status)) if may_mean_expiry(status))
                && let Some(session) = session
            {
                match self.renew(session).await {
                    Ok(true) => return,
                    Ok(false) => {}
                    Err(failure) => opened = Err(failure),
                }
            }
            match opened {
                Ok(response) => {
                    (backoff, was_offered) = (Duration::ZERO, true);
                    let end = self.follow(response, &mut position).await;
                    if let Err(failure @ (Failure::TooLong | Failure::NoAnswer)) = end {
                        warn!("{failure}");
                        // Resuming would bring the same event again.
                        position.last_event = None;
                    }
                }
                Err(failure @ Failure::Status(status)) if !may_pass(status) => {
                    // The server may only have forgotten that event.
                    if position.last_event.take().is_none() {
                        if was_offered {
                            warn!("the stream of the server's own messages has ended: {failure}");
                        }
                        break;
                    }
                }
                Err(_) => backoff = (backoff * 2).clamp(DEFAULT_RETRY, MAX_BACKOFF),
            }
            sleep(position.pause() + backoff).await;
        }
        self.state.lock().listener = None;
    }

    async fn open_stream(&self, position: &Position) -> Result<Response, Failure> {
        let mut headers = self.headers();
        headers.extend(position.last_event.clone().map(|id| (LAST_EVENT_ID, id)));
        let request = self.upstream.send(Method::GET, &headers, Bytes::new());
        match request.await? {
            response if is_event_stream(&response) => Ok(response),
            response => Err(Failure::Status(response.status())),
        }
    }

    async fn follow(&self, response: Response, position: &mut Position) -> Result<(), Failure> {
        let mut frames = self.upstream.frames(response);
        while let Some(frame) = frames.next().await? {
            for (name, value) in frame.fields() {
                match name {
                    "id" if value.is_empty() => position.last_event = None,
                    "id" => position.last_event = HeaderValue::try_from(value).ok(),
                    "retry" => position.retry = value.parse().ok().map(Duration::from_millis),
                    _ => {}
                }
            }
            if let Some(line) = Line::in_event(&frame) {
                self.receive(line).await;
            }
        }
        Ok(())
    }
}

/// A server answers 409 until it notices that our earlier stream has gone.
fn may_pass(status: StatusCode) -> bool {
    status.is_server_error() || matches!(status.as_u16(), 408 | 409 | 429)
}
