//! The caller's span, and how it follows a request to its emissions.
//!
//! It is kept beside the task and not put into the context, so tracing changes nothing that an
//! interceptor, an identity or the audit log sees.

use axum::http::HeaderMap;
use opentelemetry::trace::{SpanContext, SpanId, TraceFlags, TraceId, TraceState};
use tokio::task::futures::TaskLocalFuture;

tokio::task_local! {
    static CURRENT: Option<Parent>;
}

/// A span in another process. Its `tracestate` is not kept, since that is the caller's own text.
#[derive(Clone, Copy)]
pub struct Parent {
    pub trace_id: TraceId,
    pub span_id: SpanId,
    pub is_sampled: bool,
}

impl Parent {
    /// That of the request which this task is working on.
    pub fn current() -> Option<Self> {
        CURRENT.try_with(|parent| *parent).ok().flatten()
    }

    pub fn in_headers(headers: &HeaderMap) -> Option<Self> {
        Self::read(|| headers.get("traceparent")?.to_str().ok())
    }

    /// Reads a W3C `traceparent`. With tracing off, `find` is not called.
    pub fn read<T: AsRef<str>>(find: impl FnOnce() -> Option<T>) -> Option<Self> {
        let text = super::is_on().then(find)??;
        let mut fields = text.as_ref().trim().split('-');
        let [version] = bytes::<1>(fields.next()?)?;
        let (trace_id, span_id) = (trace_id(fields.next()?)?, span_id(fields.next()?)?);
        let [flags] = bytes::<1>(fields.next()?)?;
        // A later version may add fields, and 255 is never one.
        let is_valid = version != u8::MAX && (version > 0 || fields.next().is_none());
        is_valid.then_some(Self {
            trace_id,
            span_id,
            is_sampled: flags & 1 == 1,
        })
    }

    pub fn span_context(self) -> SpanContext {
        let flags = TraceFlags::default().with_sampled(self.is_sampled);
        SpanContext::new(
            self.trace_id,
            self.span_id,
            flags,
            true,
            TraceState::default(),
        )
    }
}

/// Runs `work` under `parent`. With `None` it stays under the current one.
pub fn under<F: Future>(parent: Option<Parent>, work: F) -> TaskLocalFuture<Option<Parent>, F> {
    CURRENT.scope(parent.or_else(Parent::current), work)
}

/// As `tokio::spawn`, for work that goes on judging the current request.
pub fn spawn(work: impl Future<Output = ()> + Send + 'static) {
    tokio::spawn(under(None, Box::pin(work)));
}

pub fn trace_id(text: &str) -> Option<TraceId> {
    (bytes(text).map(TraceId::from_bytes)).filter(|id| *id != TraceId::INVALID)
}

pub fn span_id(text: &str) -> Option<SpanId> {
    (bytes(text).map(SpanId::from_bytes)).filter(|id| *id != SpanId::INVALID)
}

fn bytes<const N: usize>(digits: &str) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    hex::decode_to_slice(digits, &mut bytes).ok()?;
    Some(bytes)
}
