//! The client's end of an event stream, and its keep-alives.

use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use axum::body::Body;
use axum::http::HeaderName;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use tokio::sync::mpsc::{self, Receiver, Sender};
use tokio::time::timeout;

use crate::mcp::remote::EVENT_STREAM;
use crate::sse::Frame;

/// Takes the frames of a response, which ends when every clone is dropped.
#[derive(Clone)]
pub struct Outlet {
    frames: Sender<Frame>,
    keep_alive: Duration,
}

impl Outlet {
    pub fn open(keep_alive: Duration) -> (Self, Receiver<Frame>) {
        let (frames, receiver) = mpsc::channel(1);
        (Self { frames, keep_alive }, receiver)
    }

    /// Waits until the client has room, or has hung up.
    pub async fn send(&self, frame: Frame) {
        self.frames.send(frame).await.ok();
    }

    pub async fn send_messages(&self, messages: impl IntoIterator<Item = String>) {
        for message in messages {
            self.send(Frame::new(Some("message"), &message)).await;
        }
    }

    /// Waits until the client has hung up.
    pub async fn closed(&self) {
        self.frames.closed().await;
    }

    /// Sends comments while `judging` runs, which can take as long as a person does. The server's own
    /// silence gets none, so that a client can still tell when the server has gone.
    pub async fn keeping_alive<F: Future>(&self, judging: F) -> F::Output {
        let mut judging = pin!(judging);
        loop {
            if let Ok(output) = timeout(self.keep_alive, &mut judging).await {
                return output;
            }
            self.frames.try_send(Frame::comment("keep-alive")).ok();
        }
    }
}

/// The response whose body is `first`, and then all that an outlet is given.
pub fn event_stream(mut first: Option<Frame>, mut frames: Receiver<Frame>) -> Response {
    let body = Body::from_stream(futures_util::stream::poll_fn(move |context| {
        let next = match first.take() {
            Some(first) => Some(first).into(),
            None => frames.poll_recv(context),
        };
        next.map(|frame| frame.map(|frame| Ok::<_, Infallible>(frame.into_bytes())))
    }));
    let unbuffered = (HeaderName::from_static("x-accel-buffering"), "no");
    let headers = [
        (CONTENT_TYPE, EVENT_STREAM),
        (CACHE_CONTROL, "no-cache"),
        unbuffered,
    ];
    (headers, body).into_response()
}
