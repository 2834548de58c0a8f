//! The requests of one call into a guest.
//!
//! Bodies are read whole, in both directions. So nothing of a request that is over the limit is
//! sent, and a guest never judges half a reply.

use std::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use hookcell_core::BoxError;
use http::header::{CONTENT_LENGTH, LOCATION};
use http::uri::Scheme;
use http::{HeaderMap, Method, Request, Response, Uri};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use wasmtime::component::ResourceTable;
use wasmtime_wasi_http::{
    Error as WasiError, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks,
};

use super::error::HttpError;
use super::services::{Service, Services};
use crate::event::Events;
use crate::policy::Origin;
use crate::sandbox::debug_log::DebugLog;

/// The most host memory behind one handle: a set of headers, or one write to a body.
const MAX_PER_HANDLE: usize = 64 * 1024;

pub(in crate::sandbox) struct HttpCall {
    context: WasiHttpCtx,
    hooks: Hooks,
}

struct Hooks {
    may_send: bool,
    requests: u32,
    shared: Arc<Shared>,
}

/// Each request in flight and each unread reply holds a reference to this.
struct Shared {
    services: Arc<Services>,
    interceptor: String,
    events: Events,
    log: DebugLog,
    sent: AtomicUsize,
    received: AtomicUsize,
    refusal: OnceLock<HttpError>,
    outage: OnceLock<HttpError>,
}

impl HttpCall {
    /// `may_send` is false while the guest starts: loading a policy never uses the network.
    pub fn new(
        services: &Arc<Services>,
        interceptor: &str,
        events: &Events,
        log: &DebugLog,
        may_send: bool,
    ) -> Self {
        let mut context = WasiHttpCtx::new();
        context.set_field_size_limit(MAX_PER_HANDLE);
        let shared = Arc::new(Shared {
            services: Arc::clone(services),
            interceptor: interceptor.to_owned(),
            events: events.clone(),
            log: log.clone(),
            sent: AtomicUsize::new(0),
            received: AtomicUsize::new(0),
            refusal: OnceLock::new(),
            outage: OnceLock::new(),
        });
        let hooks = Hooks {
            may_send,
            requests: 0,
            shared,
        };
        Self { context, hooks }
    }

    pub fn view<'a>(&'a mut self, table: &'a mut ResourceTable) -> WasiHttpCtxView<'a> {
        WasiHttpCtxView {
            ctx: &mut self.context,
            hooks: &mut self.hooks,
            table,
        }
    }

    /// What fails the call, even if the guest caught it. A guest that `denied` has dealt with an
    /// outage, and its own verdict stands.
    pub fn failure(&self, denied: bool) -> Option<&'static str> {
        let shared = &self.hooks.shared;
        let outage = shared.outage.get().filter(|_| !denied);
        shared.refusal.get().or(outage).map(|error| error.text())
    }

    /// Whether a request is still in flight, or a reply unread.
    pub fn is_unfinished(&self) -> bool {
        Arc::strong_count(&self.hooks.shared) > 1
    }
}

impl Hooks {
    /// Decides all that can be decided from a request's first line.
    fn admit(&mut self, method: &Method, uri: &Uri) -> Result<Arc<Service>, HttpError> {
        let Shared {
            services, refusal, ..
        } = &*self.shared;
        self.requests = self.requests.saturating_add(1);
        if let Some(earlier) = refusal.get() {
            return Err(*earlier);
        }
        if !self.may_send {
            return Err(HttpError::WhileStarting);
        }
        let origin = origin_text(uri).parse::<Origin>().ok();
        let service = origin.and_then(|origin| services.find(&origin));
        let service = service.ok_or(HttpError::NotGranted)?;
        // One opens a tunnel to anywhere, and the other asks for the attached headers back.
        let is_method = |name: &&str| method.as_str().eq_ignore_ascii_case(name);
        if ["CONNECT", "TRACE"].iter().any(is_method) {
            return Err(HttpError::Method);
        }
        if self.requests > services.max_requests {
            return Err(HttpError::TooManyRequests);
        }
        Ok(Arc::clone(service))
    }
}

fn origin_text(uri: &Uri) -> String {
    let authority = uri.authority().map_or("", |authority| authority.as_str());
    format!("{}://{authority}", uri.scheme_str().unwrap_or_default())
}

type Completion = Box<dyn Future<Output = Result<(), WasiError>> + Send>;

impl WasiHttpHooks for Hooks {
    /// The future runs in a task that ends with the store, and so by the call's deadline.
    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Completion,
    ) -> Box<dyn Future<Output = Result<(Response<WasiBody>, Completion), WasiError>> + Send> {
        let service = match self.admit(request.method(), request.uri()) {
            Ok(service) => service,
            Err(error) => {
                if self.shared.refusal.get().is_none() {
                    // The guest chose this text, so it may hold payload and is for the debug log.
                    let origin = origin_text(request.uri());
                    self.shared.log.note(&format!("{origin}: it {error}"));
                }
                return Box::new(std::future::ready(Err(self.shared.fail(error))));
            }
        };
        let shared = Arc::clone(&self.shared);
        Box::new(async move {
            let exchange = shared.exchange(&service, request);
            let result = match options.and_then(|options| guests_timeout(&options)) {
                Some(limit) => tokio::time::timeout(limit, exchange).await,
                None => Ok(exchange.await),
            };
            match result.unwrap_or_else(|elapsed| Err(elapsed.into())) {
                Ok(response) => Ok((response, Box::new(async { Ok(()) }) as Completion)),
                Err(error) => Err(shared.report(&service.origin, &*error)),
            }
        })
    }

    /// So that another scheme is refused as any other origin is, and fails the call.
    fn is_supported_scheme(&mut self, _: &Scheme) -> bool {
        true
    }

    fn set_host_header(&mut self) -> bool {
        false
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        MAX_PER_HANDLE
    }
}

/// A reply comes whole, so the guest's timeouts for its stages count as one.
fn guests_timeout(options: &RequestOptions) -> Option<Duration> {
    let others = [options.connect_timeout, options.between_bytes_timeout];
    let others = others.into_iter().flatten();
    Some(others.fold(options.first_byte_timeout?, Duration::saturating_add))
}

impl Shared {
    async fn exchange(
        self: &Arc<Self>,
        service: &Service,
        request: Request<WasiBody>,
    ) -> Result<Response<WasiBody>, BoxError> {
        let (mut head, body) = request.into_parts();
        // The grant's own spelling of the origin, so that no second parser can read it otherwise.
        let query = head.uri.query().map(|query| format!("?{query}"));
        let (path, query) = (head.uri.path(), query.unwrap_or_default());
        let target = format!("{}{path}{query}", service.origin);
        if !path.starts_with('/') {
            return Err(HttpError::Malformed.into());
        }
        head.uri = target.parse().map_err(|_| HttpError::Malformed)?;

        let head_size = head.method.as_str().len() + target.len() + size_of_headers(&head.headers);
        let body = body.map_err(|_| BoxError::from(HttpError::Malformed));
        let too_large = HttpError::RequestTooLarge;
        let body = self.read(head_size, body.boxed_unsync(), &self.sent, too_large);
        let body = body.await?;
        head.headers.remove(CONTENT_LENGTH);
        if matches!(head.method, Method::POST | Method::PUT | Method::PATCH) {
            head.headers.insert(CONTENT_LENGTH, body.len().into());
        }

        let response = service.send(Request::from_parts(head, body.into())).await?;
        let (mut head, body) = response.into_parts();
        let is_redirect = head.status.is_redirection();
        for link in head
            .headers
            .get_all(LOCATION)
            .iter()
            .filter(|_| is_redirect)
        {
            let link = String::from_utf8_lossy(link.as_bytes());
            let origin = service.origin.follow(&link);
            let listed = origin.and_then(|origin| self.services.find(&origin));
            listed.ok_or(HttpError::Redirect)?;
        }
        let (head_size, too_large) = (size_of_headers(&head.headers), HttpError::ReplyTooLarge);
        let mut body = self
            .read(head_size, body, &self.received, too_large)
            .await?;
        service.headers.mask(&mut head.headers, &mut body);
        let body = Full::new(Bytes::from_owner(UnreadReply {
            body,
            _call: Arc::clone(self),
        }));
        let body = body.map_err(WasiError::from).boxed_unsync();
        Ok(Response::from_parts(head, body))
    }

    /// Reads a body, and charges it and its head to `total`. Trailers are dropped.
    async fn read(
        &self,
        head_size: usize,
        mut body: UnsyncBoxBody<Bytes, BoxError>,
        total: &AtomicUsize,
        too_large: HttpError,
    ) -> Result<Vec<u8>, BoxError> {
        let charge = |size: usize| match total.fetch_add(size, Ordering::Relaxed) + size {
            sum if sum > self.services.max_bytes => Err(too_large),
            _ => Ok(()),
        };
        charge(head_size)?;
        let mut bytes = Vec::new();
        while let Some(frame) = body.frame().await {
            if let Some(data) = frame?.data_ref() {
                charge(data.len())?;
                bytes.extend_from_slice(data);
            }
        }
        Ok(bytes)
    }

    /// Tells the operator why a granted origin gave no reply. The client's errors quote no payload.
    fn report(&self, origin: &Origin, error: &(dyn Error + 'static)) -> WasiError {
        let causes = || std::iter::successors(Some(error), |&error| error.source());
        let refusal = causes().find_map(|cause| cause.downcast_ref::<HttpError>().copied());
        let error = refusal.unwrap_or(HttpError::Unreachable);
        let mut text = format!("{origin}: {} {error}", self.interceptor);
        if let Some(cause) = causes().last().filter(|_| !error.is_refusal()) {
            text = format!("{text}: {cause}");
        }
        self.log.note(&text);
        if error != HttpError::Offline {
            self.events.fault(&text);
        }
        self.fail(error)
    }

    fn fail(&self, error: HttpError) -> WasiError {
        match error.is_refusal() {
            true => self.refusal.set(error).ok(),
            false => self.outage.set(error).ok(),
        };
        error.into()
    }
}

fn size_of_headers(headers: &HeaderMap) -> usize {
    let sizes = (headers.iter()).map(|(name, value)| name.as_str().len() + value.len());
    sizes.sum()
}

struct UnreadReply {
    body: Vec<u8>,
    _call: Arc<Shared>,
}

impl AsRef<[u8]> for UnreadReply {
    fn as_ref(&self) -> &[u8] {
        &self.body
    }
}
