//! What Streamable HTTP asks of a client, done for one that speaks stdio: the session, a POST for each
//! message, the stream to listen on, and resuming.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use parking_lot::Mutex;
use reqwest::Response;
use tokio::sync::{Semaphore, mpsc};
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;
use tracing::warn;

use super::mirror::{self, Mirror};
use super::upstream::{Failure, LAST_EVENT_ID, SESSION_ID, Upstream, VERSION, is_event_stream};
use crate::mcp::call::{CANCELLED, cancelled_id};
use crate::mcp::judge::Judge;
use crate::mcp::message::{Body, Id, Line, Message};
use crate::mcp::object::Object;

const INITIALIZE: &str = "initialize";
const INITIALIZED: &str = "notifications/initialized";

/// Each open request takes a connection. More wait their turn.
const MAX_CONNECTIONS: usize = 128;
/// How long a reply is still read after its answer, so that its connection can be used again.
const LINGER: Duration = Duration::from_secs(1);
/// The pause before a stream is opened again, unless the server names one.
const DEFAULT_RETRY: Duration = Duration::from_secs(1);
/// Keeps a server that says `retry: 0` from being asked in a tight loop.
const MIN_RETRY: Duration = Duration::from_millis(10);
/// A request fails once its stream could not be resumed this many times in a row.
const MAX_FAILED_RESUMES: u32 = 3;
/// The longest pause between tries at the stream to listen on.
const MAX_BACKOFF: Duration = Duration::from_secs(30);

pub struct Conversation {
    upstream: Upstream,
    /// Asked only for the tools' schemas.
    judge: Arc<Judge>,
    output: mpsc::Sender<String>,
    stall_limit: Duration,
    state: Mutex<State>,
    connections: Semaphore,
    /// Held while a session that expired is replaced.
    renewing: tokio::sync::Mutex<()>,
    posts: TaskTracker,
    stop: CancellationToken,
}

#[derive(Default)]
struct State {
    /// The session's id and the revision, which every request carries.
    headers: HeaderMap,
    /// The client's `initialize`, with which a new session can be opened.
    initialize: Option<(Id, Object)>,
    open: HashMap<Id, OpenRequest>,
    /// Cancelled once the latest `initialize` or notification is through. What follows waits for it.
    barrier: Option<CancellationToken>,
    listener: Option<DropGuard>,
}

struct OpenRequest {
    /// Tells the request's task that no answer is needed any more.
    _settled: DropGuard,
    hang_up: CancellationToken,
}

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
    /// The server's messages go to `output`, each on one line. All work ends with `stop`.
    pub fn new(
        upstream: Upstream,
        judge: Arc<Judge>,
        output: mpsc::Sender<String>,
        stall_limit: Duration,
        stop: &CancellationToken,
    ) -> Arc<Self> {
        Arc::new(Self {
            upstream,
            judge,
            output,
            stall_limit,
            state: Mutex::default(),
            connections: Semaphore::new(MAX_CONNECTIONS),
            renewing: tokio::sync::Mutex::default(),
            posts: TaskTracker::new(),
            stop: stop.clone(),
        })
    }

    /// Starts to send a message that has been judged.
    pub fn send(self: &Arc<Self>, message: Message) {
        match message {
            Message::Request(id, method, message) => self.send_request(id, &method, message),
            Message::Notification(method, message) => self.send_notification(method, message),
            // The server may be waiting for this before it answers anything, so it waits for nothing.
            Message::Response(_, message) | Message::ErrorWithoutId(message) => {
                let this = Arc::clone(self);
                self.spawn(&self.stop, async move { this.tell(&message).await });
            }
            Message::Invalid(..) => {}
        }
    }

    pub async fn all_done(&self) {
        self.posts.close();
        self.posts.wait().await;
    }

    /// The server is free to refuse this, and would let the session expire anyway.
    pub async fn end_session(&self) {
        let headers = self.headers();
        if headers.contains_key(SESSION_ID) {
            let request = self.upstream.send(Method::DELETE, &headers, Bytes::new());
            request.await.ok();
        }
    }

    fn spawn(&self, until: &CancellationToken, work: impl Future<Output = ()> + Send + 'static) {
        self.posts
            .spawn(until.clone().run_until_cancelled_owned(work));
    }

    fn headers(&self) -> HeaderMap {
        self.state.lock().headers.clone()
    }

    fn send_request(self: &Arc<Self>, id: Id, method: &str, message: Object) {
        let (settled, hang_up) = (CancellationToken::new(), self.stop.child_token());
        let mut state = self.state.lock();
        let mut earlier = state.barrier.clone();
        if method == INITIALIZE {
            state.headers.clear();
            state.initialize = Some((id.clone(), message.clone()));
            earlier = state.barrier.replace(settled.clone());
        } else if let Some(version) = mirror::version(&message) {
            state.headers.insert(VERSION, version);
        }
        let open = OpenRequest {
            _settled: settled.clone().drop_guard(),
            hang_up: hang_up.clone(),
        };
        state.open.insert(id.clone(), open);

        let this = Arc::clone(self);
        self.spawn(&hang_up, async move {
            let turn = async {
                wait_for(earlier).await;
                this.connections.acquire().await
            };
            let Some(_connection) = settled.run_until_cancelled(turn).await else {
                return;
            };
            let lingered = async {
                settled.cancelled().await;
                sleep(LINGER).await;
            };
            let failure = tokio::select! {
                asked = this.ask(&id, &message, &settled) => asked.err(),
                () = lingered => None,
            };
            if !settled.is_cancelled() {
                let failure = failure.unwrap_or(Failure::NoAnswer);
                this.judge.warn_once(&failure.to_string());
                this.answer(&id, failure.to_body().to(Some(&id))).await;
            }
        });
    }

    fn send_notification(self: &Arc<Self>, method: String, message: Object) {
        let mut state = self.state.lock();
        if method == CANCELLED {
            let request = cancelled_id(&message).and_then(|id| state.open.remove(&id));
            if mirror::is_stateless(state.headers.get(VERSION)) {
                return request.map_or((), |request| request.hang_up.cancel());
            }
        }
        let through = CancellationToken::new();
        let (earlier, this) = (state.barrier.replace(through.clone()), Arc::clone(self));
        self.spawn(&self.stop, async move {
            let _through = through.drop_guard();
            wait_for(earlier).await;
            this.tell(&message).await;
            if method == INITIALIZED {
                this.start_listening();
            }
        });
    }

    /// Posts a message that gets no answer.
    async fn tell(self: &Arc<Self>, message: &Object) {
        let failure = match timeout(self.stall_limit, self.post(message)).await {
            Ok(Ok(response)) if response.status().is_success() => return,
            Ok(Ok(response)) => Failure::Status(response.status()),
            Ok(Err(failure)) => failure,
            Err(_) => Failure::NoAnswer,
        };
        let lost = format!("a message from the client was not delivered: {failure}");
        self.judge.warn_once(&lost);
    }

    /// Posts a request, and passes on all that its reply holds.
    async fn ask(
        self: &Arc<Self>,
        id: &Id,
        message: &Object,
        settled: &CancellationToken,
    ) -> Result<(), Failure> {
        let mut response = self.post(message).await?;
        if response.status() == StatusCode::NOT_FOUND && self.renew_session(&response).await? {
            response = self.post(message).await?;
        }
        let status = response.status();
        if status.is_success() && message.string("method").as_deref() == Some(INITIALIZE) {
            self.adopt_session(response.headers().get(SESSION_ID).cloned());
        }
        if is_event_stream(&response) {
            return self.follow_to_answer(response, settled).await;
        }
        let body = self.upstream.read(response).await?;
        if !status.is_success() {
            let error = error_in(body).ok_or(Failure::Status(status))?;
            self.answer(id, error.to(Some(id))).await;
        } else if status == StatusCode::ACCEPTED && self.state.lock().listener.is_some() {
            // The answer can only come on the stream that we listen on.
            timeout(self.stall_limit, settled.cancelled()).await.ok();
        } else {
            self.receive(body).await;
        }
        Ok(())
    }

    async fn post(&self, message: &Object) -> Result<Response, Failure> {
        let mut headers = self.headers();
        if let Some(version) = mirror::version(message) {
            headers.insert(VERSION, version);
        }
        if mirror::is_stateless(headers.get(VERSION)) {
            headers.extend(Mirror::new(&self.judge, message, &HeaderMap::new()).headers(message));
        }
        let body = Bytes::copy_from_slice(message.text().as_bytes());
        let mut response = self.upstream.send(Method::POST, &headers, body).await?;
        if let Some(session) = headers.remove(SESSION_ID) {
            response.extensions_mut().insert(SentSession(session));
        }
        Ok(response)
    }

    fn adopt_session(&self, session: Option<HeaderValue>) {
        let headers = &mut self.state.lock().headers;
        headers.remove(SESSION_ID);
        headers.extend(session.map(|session| (SESSION_ID, session)));
    }

    /// A stdio client cannot know that its session has expired, so its handshake is repeated for it.
    /// False if the request that got this 404 had no session.
    async fn renew_session(self: &Arc<Self>, not_found: &Response) -> Result<bool, Failure> {
        let initialize = self.state.lock().initialize.clone();
        let (Some(SentSession(expired)), Some((_, initialize))) =
            (not_found.extensions().get(), initialize)
        else {
            return Ok(false);
        };
        let _turn = self.renewing.lock().await;
        let mut headers = self.headers();
        if headers.remove(SESSION_ID).as_ref() != Some(expired) {
            return Ok(true);
        }
        let (none, body) = (HeaderMap::new(), initialize.into_text().into());
        let response = self.upstream.send(Method::POST, &none, body).await?;
        if !response.status().is_success() {
            return Err(Failure::Status(response.status()));
        }
        let session = response.headers().get(SESSION_ID).cloned();
        self.skip_to_answer(response).await?;
        headers.extend(session.clone().map(|session| (SESSION_ID, session)));
        let body = format!(r#"{{"jsonrpc":"2.0","method":"{INITIALIZED}"}}"#).into();
        self.upstream.send(Method::POST, &headers, body).await?;
        self.adopt_session(session);
        self.start_listening();
        Ok(true)
    }

    async fn skip_to_answer(&self, response: Response) -> Result<(), Failure> {
        if !is_event_stream(&response) {
            return self.upstream.read(response).await.map(drop);
        }
        let mut frames = self.upstream.frames(response);
        while let Some(frame) = frames.next().await? {
            let data = frame.data().unwrap_or_default().into_owned();
            if let Line::One(Message::Response(..)) = Line::parse(data.into_bytes()) {
                break;
            }
        }
        Ok(())
    }

    /// Reads a request's stream, and resumes it for as long as the request has no answer.
    async fn follow_to_answer(
        &self,
        response: Response,
        settled: &CancellationToken,
    ) -> Result<(), Failure> {
        let (mut position, mut failures) = (Position::default(), 0);
        let mut end = self.follow(response, &mut position).await;
        while !settled.is_cancelled()
            && position.last_event.is_some()
            && !mirror::is_stateless(self.headers().get(VERSION))
            && !matches!(end, Err(Failure::TooLong | Failure::NoAnswer))
            && failures < MAX_FAILED_RESUMES
        {
            sleep(position.pause()).await;
            (end, failures) = match self.open_stream(&position).await {
                Ok(response) => (self.follow(response, &mut position).await, 0),
                Err(failure) => (Err(failure), failures + 1),
            };
        }
        end
    }

    fn start_listening(self: &Arc<Self>) {
        let (this, stop) = (Arc::clone(self), self.stop.child_token());
        self.state.lock().listener = Some(stop.clone().drop_guard());
        tokio::spawn(stop.run_until_cancelled_owned(async move { this.listen().await }));
    }

    /// Keeps a stream open for what the server says unasked, unless it offers none.
    async fn listen(&self) {
        let (mut position, mut backoff) = (Position::default(), Duration::ZERO);
        loop {
            match self.open_stream(&position).await {
                Ok(response) => {
                    backoff = Duration::ZERO;
                    let end = self.follow(response, &mut position).await;
                    if let Err(failure @ (Failure::TooLong | Failure::NoAnswer)) = end {
                        warn!("{failure}");
                        // Resuming would bring the same event again.
                        position.last_event = None;
                    }
                }
                Err(Failure::Status(status)) if !status.is_server_error() => break,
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
            if let Some(data) = frame.data() {
                self.receive(data.into_owned().into_bytes()).await;
            }
        }
        Ok(())
    }

    /// Passes on the messages in one body or event.
    async fn receive(&self, data: Vec<u8>) {
        if data.trim_ascii().is_empty() {
            return;
        }
        for message in Line::parse(data).into_messages() {
            match message.with_error_for_invalid_response() {
                Message::Response(id, message) => {
                    self.note_version(&id, &message);
                    self.answer(&id, message.into_text()).await;
                }
                Message::Request(_, _, message)
                | Message::Notification(_, message)
                | Message::ErrorWithoutId(message) => self.write(message.into_text()).await,
                Message::Invalid(_, defect) => {
                    warn!("a message from the server {defect}, and was dropped");
                }
            }
        }
    }

    fn note_version(&self, id: &Id, response: &Object) {
        let mut state = self.state.lock();
        let is_handshake = (state.initialize.as_ref())
            .is_some_and(|(own, _)| own == id || Some(own) == id.unquoted().as_ref());
        if is_handshake
            && !state.headers.contains_key(VERSION)
            && let Some(result) = response.object("result")
            && let Some(Ok(version)) = result.string("protocolVersion").map(HeaderValue::try_from)
        {
            state.headers.insert(VERSION, version);
        }
    }

    /// Passes on the first answer to a request. A resumed stream may repeat it.
    async fn answer(&self, id: &Id, response: String) {
        let Ok(place) = self.output.reserve().await else {
            return;
        };
        let open = &mut self.state.lock().open;
        if (open.remove(id).or_else(|| open.remove(&id.unquoted()?))).is_some() {
            place.send(on_one_line(response));
        }
    }

    async fn write(&self, message: String) {
        self.output.send(on_one_line(message)).await.ok();
    }
}

/// On a response: the session that its request named.
#[derive(Clone)]
struct SentSession(HeaderValue);

async fn wait_for(barrier: Option<CancellationToken>) {
    if let Some(barrier) = barrier {
        barrier.cancelled().await;
    }
}

/// The error in the body of a failed POST. A server that refuses a request unread does not know its id.
fn error_in(body: Vec<u8>) -> Option<Body> {
    match Line::parse(body) {
        Line::One(Message::Response(_, message) | Message::ErrorWithoutId(message)) => {
            Some(Body::Error(message.get("error")?.to_owned()))
        }
        _ => None,
    }
}

/// In valid JSON, a line break can only stand between tokens.
fn on_one_line(json: String) -> String {
    match json.contains('\n') {
        true => json.trim_end().replace('\n', " "),
        false => json,
    }
}
