//! A model's answer that arrives in pieces (§12.1).

use std::collections::BTreeMap;

use hookcell_core::{Blocked, HostError, Json, JsonRef, Mode, Outcome, Point, Step};
use serde::Serialize;
use tokio::runtime::Handle;

use super::handle::Session;
use crate::load::LoadedPolicy;

const NO_CALLS: [(); 0] = [];
const BROKE_OFF: &str = "the stream broke off before its end";

/// Takes a model's text in chunks, and releases it only once a verdict covers it.
///
/// Interceptors judge all the text so far at `post_model_call`, with the finish reason
/// `incremental`, then the whole response, and then its text at `output`. What is released is the
/// text as they rewrote it. After a deny nothing more is released. Keep only what was released.
///
/// ```
/// # use hookcell::{Config, Host};
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let policy = Config::from_toml("[[interceptor]]\nsource = 'builtin:pii'", "hookcell.toml")?;
/// let session = Host::builder(policy).load().await?.session("run-1");
///
/// let (mut gate, mut shown) = (session.stream("my-model"), String::new());
/// for chunk in ["Write to pat@exa", "mple.com today."] {
///     shown += &gate.push(chunk).await?;
/// }
/// shown += &gate.finish([(); 0], "stop").await?.rest;
/// assert!(shown.starts_with("Write to ") && !shown.contains("pat@"));
/// # Ok(()) }
/// ```
#[must_use]
pub struct StreamGate {
    session: Session,
    model: String,
    hold_back: usize,
    step: usize,
    received: String,
    /// How much of `received` has been judged.
    judged: usize,
    released: String,
    blocked: Option<Blocked>,
    /// A person was asked about a part, and is asked again only about the whole.
    asked: bool,
    /// Set while the stream is open, to record it if the gate is dropped.
    open: Option<Handle>,
}

/// The end of a stream that may go ahead.
#[derive(Debug)]
#[non_exhaustive]
pub struct StreamEnd {
    /// The text that had not been released yet.
    pub rest: String,
    /// The whole `{"content", "tool_calls", "finish_reason"}`, after every transform.
    pub response: Json,
}

impl Session {
    /// Opens a gate for one streamed response of `model`.
    pub fn stream(&self, model: &str) -> StreamGate {
        StreamGate {
            session: self.clone(),
            model: model.to_owned(),
            hold_back: 128,
            step: 64,
            received: String::new(),
            judged: 0,
            released: String::new(),
            blocked: None,
            asked: false,
            open: None,
        }
    }
}

impl StreamGate {
    /// Withholds the last so many bytes of judged text, since what follows can turn them into
    /// something to mask. The default is 128. A word that may still go on is always withheld.
    pub fn hold_back(mut self, bytes: usize) -> Self {
        self.hold_back = bytes;
        self
    }

    /// Waits for so many new bytes before it judges again. The default is 64. It also waits for a
    /// sixteenth of the text so far, which keeps the total cost linear.
    pub fn step(mut self, bytes: usize) -> Self {
        self.step = bytes.max(1);
        self
    }

    /// Takes a chunk, and returns the text that may now be released, which is often none.
    ///
    /// # Errors
    /// If this or an earlier part was denied, or a transform changes text that was released.
    pub async fn push(&mut self, chunk: &str) -> Result<String, Blocked> {
        self.blocked.clone().map_or(Ok(()), Err)?;
        self.hold(chunk);
        self.open.get_or_insert_with(Handle::current);
        let policy = self.session.policy();
        let is_due = self.received.len() - self.judged >= self.step.max(self.judged / 16);
        // Text past the limit is judged in any case, which denies it and ends the stream.
        let fits = self.received.len() <= policy.emitter.max_context_bytes;
        if fits && (!is_due || self.asked || must_buffer(&policy)) {
            return Ok(String::new());
        }
        let part = self.judge(self.response(NO_CALLS, "incremental")).await?;
        self.judged = self.received.len();
        let unreleased = self.unreleased(&part).await?;
        let settled =
            unreleased.floor_char_boundary(unreleased.len().saturating_sub(self.hold_back));
        let text = unreleased[..settled].trim_end_matches(|c: char| c.is_ascii_graphic());
        self.released += text;
        Ok(text.to_owned())
    }

    /// Takes a chunk without judging it yet, such as the one that comes with the stream's end.
    pub fn hold(&mut self, chunk: &str) {
        self.received += chunk;
    }

    /// Judges the whole response, and then its text at `output` unless it has only tool calls.
    /// `tool_calls` is a list of `{"id", "name", "args"}`.
    ///
    /// # Errors
    /// As [`Self::push`].
    pub async fn finish(
        mut self,
        tool_calls: impl Serialize,
        finish_reason: &str,
    ) -> Result<StreamEnd, Blocked> {
        self.blocked.take().map_or(Ok(()), Err)?;
        self.open.get_or_insert_with(Handle::current);
        let response = self.judge(self.response(tool_calls, finish_reason)).await?;
        let content = response.get("content").filter(|content| !content.is_null());
        let calls = response
            .get("tool_calls")
            .map_or(0, |calls| calls.items().len());
        let shown = match content.is_none() && calls > 0 {
            true => response.clone(),
            false => self.judge(Step::output(content)).await?,
        };
        let rest = self.unreleased(&shown).await?;
        self.open = None;
        let response = with_content_of(&shown, response);
        Ok(StreamEnd { rest, response })
    }

    /// Records that the stream broke off, as a deny with `host_error:streaming_unsupported`. What
    /// was not released is lost. Dropping the gate does the same, in the background.
    pub async fn abort(mut self) -> Outcome {
        self.open = None;
        fail(&self.session, BROKE_OFF).await
    }

    fn response(&self, calls: impl Serialize, reason: &str) -> Step {
        let content = Some(&self.received).filter(|text| !text.is_empty());
        Step::post_model_call(&self.model, content, calls, reason)
    }

    async fn judge(&mut self, step: Step) -> Result<Json, Blocked> {
        let outcome = self.session.emit(step).await;
        self.asked |= outcome.record().resolved_by.is_some();
        outcome.into_target().map_err(|blocked| self.block(blocked))
    }

    /// The part of a target's `content` that has not been released.
    async fn unreleased(&mut self, target: &Json) -> Result<String, Blocked> {
        let content = target.get("content").filter(|content| !content.is_null());
        let text = content.map_or(Some("".into()), JsonRef::as_str);
        if let Some(rest) = text
            .as_deref()
            .and_then(|text| text.strip_prefix(&self.released))
        {
            return Ok(rest.to_owned());
        }
        let outcome = fail(
            &self.session,
            "a transform changed text that was already released",
        )
        .await;
        Err(self.block(outcome.into_target().expect_err("it has no target")))
    }

    fn block(&mut self, blocked: Blocked) -> Blocked {
        self.open = None;
        self.blocked.insert(blocked).clone()
    }
}

/// `response` with the `content` of `output`, which a transform at `output` may have changed.
fn with_content_of(output: &Json, response: Json) -> Json {
    let content = output.get("content");
    let Some(content) = content.filter(|new| Some(*new) != response.get("content")) else {
        return response;
    };
    let mut members = BTreeMap::from_iter(response.view().members());
    members.insert("content", content);
    let text = serde_json::to_string(&members).expect("its members are JSON");
    Json::parse_lossy(text).expect("each member was parsed at this depth before")
}

/// A declaration must ask for early release, and an interceptor that acts only at `output` would
/// see released text too late. That does not matter for one that only watches.
fn must_buffer(policy: &LoadedPolicy) -> bool {
    let too_late = (policy.interceptors.iter())
        .filter(|one| one.info.config.mode == Mode::Enforce)
        .any(|one| one.acts_at(Point::Output) && !one.acts_at(Point::PostModelCall));
    too_late
        || policy
            .config
            .declared
            .as_ref()
            .is_some_and(|one| !one.streams)
}

async fn fail(session: &Session, message: &str) -> Outcome {
    session
        .deny(
            Point::PostModelCall,
            HostError::StreamingUnsupported,
            message,
        )
        .await
}

impl Drop for StreamGate {
    fn drop(&mut self) {
        if let Some(runtime) = self.open.take() {
            let session = self.session.clone();
            runtime.spawn(async move { drop(fail(&session, BROKE_OFF).await) });
        }
    }
}

/// Leaves the text out, so that a gate can be logged.
impl std::fmt::Debug for StreamGate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("StreamGate")
            .field("received", &self.received.len())
            .field("released", &self.released.len())
            .finish_non_exhaustive()
    }
}
