//! What Streamable HTTP asks of a client, done for one that speaks stdio: the session, a POST for each
//! message, the stream to listen on, and resuming.

mod queue;
mod renewal;
mod server_requests;
mod session;
mod streams;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, StatusCode};
use parking_lot::Mutex;
use reqwest::Response;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;
use tracing::warn;

pub use self::queue::Queue;
use self::renewal::{Standing, may_mean_expiry};
use self::server_requests::ServerRequests;
use self::session::SentSession;
use super::mirror::{self, Mirror};
use super::upstream::{Failure, SESSION_ID, Upstream, VERSION, error_for, is_event_stream};
use crate::mcp::call::{CANCELLED, SUBSCRIPTION, cancelled_id};
use crate::mcp::judge::Judge;
use crate::mcp::message::{Id, Line, Message};
use crate::mcp::object::Object;

const INITIALIZE: &str = "initialize";
const INITIALIZED: &str = "notifications/initialized";

/// Each open request takes a connection. More wait their turn.
const MAX_CONNECTIONS: usize = 128;
/// How long a reply is still read after its answer, so that its connection can be used again.
const LINGER: Duration = Duration::from_secs(1);

pub struct Conversation {
    upstream: Upstream,
    /// Asked only for the tools' schemas.
    judge: Arc<Judge>,
    output: mpsc::Sender<String>,
    stall_limit: Duration,
    state: Mutex<State>,
    connections: Arc<Semaphore>,
    notifications: Arc<Queue>,
    /// Held while a session that expired is replaced.
    renewing: tokio::sync::Mutex<()>,
    posts: TaskTracker,
    /// Ends the client's subscriptions, which would else keep the proxy waiting for their answers.
    input_ended: CancellationToken,
    stop: CancellationToken,
}

#[derive(Default)]
struct State {
    /// The session's id and the revision, which every request carries.
    headers: HeaderMap,
    /// The client's `initialize`, with which a new session can be opened.
    initialize: Option<(Id, Object)>,
    standing: Standing,
    open: HashMap<Id, OpenRequest>,
    server_requests: ServerRequests,
    /// Cancelled once the latest `initialize` or notification is through. What follows waits for it.
    barrier: Option<CancellationToken>,
    listener: Option<DropGuard>,
}

struct OpenRequest {
    /// Tells the request's task that no answer is needed any more.
    _settled: DropGuard,
    hang_up: CancellationToken,
    /// Set once it has its turn, and so the server may have it.
    connection: Option<Arc<OwnedSemaphorePermit>>,
}

impl Conversation {
    /// The server's messages go to `output`, each on one line. All work ends with `stop`.
    pub fn new(
        upstream: Upstream,
        judge: Arc<Judge>,
        output: mpsc::Sender<String>,
        notifications: Arc<Queue>,
        stall_limit: Duration,
        stop: &CancellationToken,
    ) -> Arc<Self> {
        Arc::new(Self {
            upstream,
            judge,
            output,
            stall_limit,
            state: Mutex::default(),
            connections: Arc::new(Semaphore::new(MAX_CONNECTIONS)),
            notifications,
            renewing: tokio::sync::Mutex::default(),
            posts: TaskTracker::new(),
            input_ended: stop.child_token(),
            stop: stop.clone(),
        })
    }

    /// Starts to send a message that has been judged. Only a notification can have to wait for room.
    pub async fn send(self: &Arc<Self>, message: Message) {
        match message {
            Message::Request(id, method, message) => self.send_request(id, &method, message),
            Message::Notification(method, message) if method == CANCELLED => {
                self.cancel(message).await;
            }
            Message::Notification(method, message) => {
                self.enqueue(message, method == INITIALIZED).await;
            }
            Message::ErrorWithoutId(message) => self.enqueue(message, false).await,
            // The server may be waiting for this before it answers anything, so it waits for nothing.
            Message::Response(id, message) => {
                let answer = self.state.lock().server_requests.answer(&id, message);
                if let Some(answer) = answer {
                    self.tell_at_once(answer, None);
                }
            }
            Message::Invalid(..) => {}
        }
    }

    pub async fn all_done(&self) {
        self.input_ended.cancel();
        self.posts.close();
        self.posts.wait().await;
    }

    fn spawn(&self, until: &CancellationToken, work: impl Future<Output = ()> + Send + 'static) {
        self.posts
            .spawn(until.clone().run_until_cancelled_owned(work));
    }

    fn headers(&self) -> HeaderMap {
        self.state.lock().headers.clone()
    }

    fn send_request(self: &Arc<Self>, id: Id, method: &str, message: Object) {
        let end = match method {
            SUBSCRIPTION => &self.input_ended,
            _ => &self.stop,
        };
        let (settled, hang_up) = (CancellationToken::new(), end.child_token());
        let mut state = self.state.lock();
        state.standing.note(method, &message);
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
            connection: None,
        };
        state.open.insert(id.clone(), open);

        let this = Arc::clone(self);
        self.spawn(&hang_up, async move {
            let turn = async {
                wait_for(earlier).await;
                this.take_connection(&id).await
            };
            let Some(Some(_connection)) = settled.run_until_cancelled(turn).await else {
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

    /// `None` if the request was cancelled meanwhile.
    async fn take_connection(&self, id: &Id) -> Option<Arc<OwnedSemaphorePermit>> {
        let connection = Arc::new(Arc::clone(&self.connections).acquire_owned().await.ok()?);
        self.state.lock().open.get_mut(id)?.connection = Some(Arc::clone(&connection));
        Some(connection)
    }

    /// The cancellation of a request that the server has overtakes the queue. It holds on to that
    /// request's connection, which bounds the number of such cancellations.
    async fn cancel(self: &Arc<Self>, message: Object) {
        let request = cancelled_id(&message).and_then(|id| self.state.lock().open.remove(&id));
        if mirror::is_stateless(self.headers().get(VERSION)) {
            return request.map_or((), |request| request.hang_up.cancel());
        }
        match request.and_then(|request| request.connection) {
            Some(connection) => self.tell_at_once(message, Some(connection)),
            None => self.enqueue(message, false).await,
        }
    }

    fn tell_at_once(self: &Arc<Self>, message: Object, held: Option<Arc<OwnedSemaphorePermit>>) {
        let this = Arc::clone(self);
        self.spawn(&self.stop, async move {
            this.tell(&message).await;
            drop(held);
        });
    }

    /// Waits for room, and has the message posted after the notifications before it.
    async fn enqueue(self: &Arc<Self>, message: Object, ends_handshake: bool) {
        let place = self.notifications.place_for(message.text().len()).await;
        let through = CancellationToken::new();
        let earlier = self.state.lock().barrier.replace(through.clone());
        let this = Arc::clone(self);
        self.spawn(&self.stop, async move {
            let _held = (through.drop_guard(), place);
            wait_for(earlier).await;
            // Boxed, so that a task is small while it waits.
            if Box::pin(this.tell(&message)).await {
                this.notifications.note_progress();
            }
            if ends_handshake {
                this.start_listening();
            }
        });
    }

    /// Posts a message that gets no answer. False if the server did not take it.
    async fn tell(&self, message: &Object) -> bool {
        let failure = match timeout(self.stall_limit, self.post(message)).await {
            Ok(Ok(response)) if response.status().is_success() => return true,
            Ok(Ok(response)) => Failure::Status(response.status()),
            Ok(Err(failure)) => failure,
            Err(_) => Failure::NoAnswer,
        };
        let lost = format!("a message from the client was not delivered: {failure}");
        self.judge.warn_once(&lost);
        false
    }

    /// Posts a request, and passes on all that its reply holds.
    async fn ask(
        self: &Arc<Self>,
        id: &Id,
        message: &Object,
        settled: &CancellationToken,
    ) -> Result<(), Failure> {
        let mut response = self.post(message).await?;
        if may_mean_expiry(response.status())
            && let Some(SentSession(refused)) = response.extensions_mut().remove()
            && self.renew(refused).await?
            && !settled.is_cancelled()
        {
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
            self.answer(id, error_for(status, body).to(Some(id))).await;
        } else if status == StatusCode::ACCEPTED && self.state.lock().listener.is_some() {
            // The answer can only come on the stream that we listen on.
            timeout(self.stall_limit, settled.cancelled()).await.ok();
        } else if !body.trim_ascii().is_empty() {
            self.receive(Line::parse(body).addressed_to(id)).await;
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

    /// Passes on the messages in one body or event.
    async fn receive(&self, line: Line) {
        for message in line.into_messages() {
            match message.with_error_for_invalid_response() {
                Message::Response(id, message) => {
                    self.note_version(&id, &message);
                    self.answer(&id, message.into_text()).await;
                }
                Message::Request(id, _, message) => {
                    let request = self.state.lock().server_requests.open(id, message);
                    self.write(request.into_text()).await;
                }
                Message::Notification(method, message) if method == CANCELLED => {
                    let cancellation = self.state.lock().server_requests.cancel(message);
                    self.write(cancellation.into_text()).await;
                }
                Message::Notification(_, message) | Message::ErrorWithoutId(message) => {
                    self.write(message.into_text()).await;
                }
                Message::Invalid(_, defect) => {
                    warn!("a message from the server {defect}, and was dropped");
                }
            }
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

async fn wait_for(barrier: Option<CancellationToken>) {
    if let Some(barrier) = barrier {
        barrier.cancelled().await;
    }
}

/// In valid JSON, a line break can only stand between tokens.
fn on_one_line(json: String) -> String {
    match json.contains('\n') {
        true => json.trim_end().replace('\n', " "),
        false => json,
    }
}
