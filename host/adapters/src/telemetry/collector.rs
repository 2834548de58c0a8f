//! The way to the collector. It uses the proxies' HTTP client, and so their rules for TLS and redirects.

use std::sync::atomic::{AtomicBool, Ordering};

use axum::body::Bytes;
use axum::http::header::{CONTENT_TYPE, USER_AGENT};
use axum::http::{HeaderMap, Request, Response};
use hookcell::async_trait;
use opentelemetry_http::{HttpClient, HttpError};
use tokio::runtime::Handle;
use tracing::{info, warn};

use super::settings::Destination;
use crate::http::client::{self, ClientError};

#[derive(Debug)]
pub struct Collector {
    destination: Destination,
    client: reqwest::Client,
    /// The SDK sends from a thread of its own, which has no runtime.
    runtime: Handle,
    is_failing: AtomicBool,
}

impl Collector {
    pub fn new(destination: Destination, runtime: Handle) -> Result<Self, ClientError> {
        Ok(Self {
            client: client::client(&destination.url)?,
            destination,
            runtime,
            is_failing: AtomicBool::new(false),
        })
    }

    /// What may be shown of its URL, whose other parts may hold a key.
    pub fn origin(&self) -> String {
        self.destination.url.origin().ascii_serialization()
    }

    fn headers(&self, all: HeaderMap) -> HeaderMap {
        if self.destination.takes_headers {
            return all;
        }
        let own = [CONTENT_TYPE, USER_AGENT].into_iter();
        own.filter_map(|name| Some((name.clone(), all.get(name)?.clone())))
            .collect()
    }

    /// Logs the first failure of a run of them, and its end.
    fn report(&self, failure: Option<&str>) {
        let was_failing = self.is_failing.swap(failure.is_some(), Ordering::Relaxed);
        match failure {
            Some(why) if !was_failing => warn!(
                "the collector at {} takes no spans ({why}), so they are dropped until it does",
                self.origin()
            ),
            None if was_failing => info!("the collector takes spans again"),
            _ => {}
        }
    }
}

#[async_trait]
impl HttpClient for Collector {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let (head, body) = request.into_parts();
        let request = (self.client.post(self.destination.url.clone()))
            .headers(self.headers(head.headers))
            .timeout(self.destination.timeout)
            .body(body);
        // The reply's body is not read, so a collector cannot fill memory with it.
        let exchange = self.runtime.spawn(async move {
            let reply = request.send().await.map_err(client::cause)?;
            Ok::<_, String>((reply.status(), reply.headers().clone()))
        });
        let (status, headers) = exchange.await?.inspect_err(|why| self.report(Some(why)))?;
        let refusal = (!status.is_success()).then(|| format!("it answered {status}"));
        self.report(refusal.as_deref());

        let mut reply = Response::new(Bytes::new());
        *reply.status_mut() = status;
        *reply.headers_mut() = headers;
        Ok(reply)
    }
}
