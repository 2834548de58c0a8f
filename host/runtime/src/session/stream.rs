//! A model's answer that arrives in pieces (§12.1).

mod boundary;
mod calls;
mod parts;
mod relay;

use std::collections::BTreeMap;

use hookcell_core::{Blocked, HostError, InvalidContext, Json, Mode, Outcome, Point, Step};
use serde::Serialize;
use tokio::runtime::Handle;

use self::calls::Calls;
pub use self::calls::ToolCallFragment;
pub use self::parts::Released;
use self::parts::{Parts, TEXT, Unreleased};
use super::draft::Draft;
use super::handle::Session;
use crate::load::LoadedPolicy;

const NO_CALLS: [(); 0] = [];

/// A part's end brings the next judgement forward only while the bytes judged in all are under this
/// multiple of the text. That keeps the cost of very many parts linear.
const MAX_WORK: usize = 32;

/// Takes a model's response in chunks, and releases it only once a verdict covers it.
///
/// Interceptors judge all the text so far at `post_model_call`, with the finish reason
/// `incremental`, then the whole response, and then its text at `output`. What is released is the
/// text as they rewrote it. After a deny nothing more is released. Keep only what was released.
///
/// A response may have [several parts](Self::push_part) and [tool calls](Self::push_tool_call).
/// Each of several alternative responses needs a gate of its own.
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
    parts: Parts,
    calls: Calls,
    /// The size of `parts` when they were last judged.
    judged: usize,
    /// The sum of those sizes.
    work: usize,
    notices: Vec<String>,
    blocked: Option<Blocked>,
    /// A person was asked about a part, and is asked again only about the whole.
    asked: bool,
    /// Set by [`Self::in_one_step`].
    draft: Option<Draft>,
    /// Set while the stream is open, to record it if the gate is dropped.
    open: Option<Handle>,
}

/// The end of a stream that may go ahead.
#[derive(Debug)]
#[non_exhaustive]
pub struct StreamEnd {
    /// The text from [`StreamGate::push`] that had not been released yet.
    pub rest: String,
    /// The last release of each named part that had not ended yet.
    pub parts: Vec<Released>,
    /// The whole `{"content", "tool_calls", "finish_reason"}`, after every transform.
    pub response: Json,
    /// The [notices](Outcome::notices) of the stream's emissions, each once.
    pub notices: Vec<String>,
}

impl Session {
    /// Opens a gate for one streamed response of `model`.
    pub fn stream(&self, model: &str) -> StreamGate {
        StreamGate {
            session: self.clone(),
            model: model.to_owned(),
            hold_back: 128,
            step: 64,
            parts: Parts::default(),
            calls: Calls::default(),
            judged: 0,
            work: 0,
            notices: Vec::new(),
            blocked: None,
            asked: false,
            draft: None,
            open: None,
        }
    }
}

impl StreamGate {
    /// Withholds the last so many bytes of judged text, since what follows can turn them into
    /// something to mask. The default is 128. A word that may still go on is always withheld, and
    /// so is a PEM block until its closing line.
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
        self.hold(chunk);
        Ok(match self.judge_if_due().await? {
            Some(unreleased) => self.parts.release_unnamed(&unreleased, self.hold_back),
            None => String::new(),
        })
    }

    /// Takes a chunk without judging it yet, such as the one that comes with the stream's end.
    pub fn hold(&mut self, chunk: &str) {
        self.add(None, TEXT, chunk);
    }

    /// Takes a chunk of the part that you call `part`, and returns what may now be released of any
    /// named part, in the order in which they began. Parts may be interleaved.
    ///
    /// `kind` is `text` for the answer proper, or another word, such as `thinking` or `refusal`.
    /// A part keeps the kind of its first chunk. Interceptors see `content` as a string while there
    /// is one part, of the kind `text`, and otherwise as a list of `{"type", "text"}`.
    ///
    /// # Errors
    /// As [`Self::push`], and if the part has ended.
    pub async fn push_part(
        &mut self,
        part: &str,
        kind: &str,
        chunk: &str,
    ) -> Result<Vec<Released>, Blocked> {
        self.add(Some(part), kind, chunk);
        self.release_named().await
    }

    /// Says that `part` gets no more text. All of it is then released before any more of the parts
    /// that began after it.
    ///
    /// # Errors
    /// As [`Self::push`].
    pub async fn end_part(&mut self, part: &str) -> Result<Vec<Released>, Blocked> {
        self.parts.end(part);
        self.release_named().await
    }

    /// Takes a piece of a tool call. Calls come out only whole, in [`StreamEnd::response`].
    /// Arguments that do not add up to a JSON object deny the response there.
    ///
    /// # Errors
    /// If an earlier part was denied, or the response has passed the limit on contexts.
    pub async fn push_tool_call(&mut self, fragment: ToolCallFragment<'_>) -> Result<(), Blocked> {
        if self.blocked.is_none() {
            self.calls.add(fragment);
        }
        self.check().await
    }

    /// Judges the whole response, and then its text at `output` unless it has only tool calls.
    /// `tool_calls` is a list of `{"id", "name", "args"}`. They follow any that came in fragments.
    ///
    /// # Errors
    /// As [`Self::push`].
    pub async fn finish(
        mut self,
        tool_calls: impl Serialize,
        finish_reason: &str,
    ) -> Result<StreamEnd, Blocked> {
        self.check().await?;
        let calls = std::mem::take(&mut self.calls).followed_by(tool_calls);
        let whole = Step::post_model_call(&self.model, &self.parts, calls, finish_reason);
        let draft = self.draft.take().map(Draft::last);
        let response = self.judge(whole, draft).await?;
        let content = response.get("content").filter(|content| !content.is_null());
        let calls = response
            .get("tool_calls")
            .map_or(0, |calls| calls.items().len());
        let shown = match content.is_none() && calls > 0 {
            true => response.clone(),
            false => self.judge(Step::output(content), None).await?,
        };
        let unreleased = self.unreleased(&shown).await?;
        let (rest, parts) = self.parts.release_all(unreleased);
        self.open = None;
        Ok(StreamEnd {
            rest,
            parts,
            response: with_content_of(&shown, response),
            notices: std::mem::take(&mut self.notices),
        })
    }

    /// Records that the stream broke off, as a deny with `host_error:streaming_unsupported`. What
    /// was not released is lost. Dropping the gate does the same, in the background.
    pub async fn abort(mut self) -> Outcome {
        self.open = None;
        record_break(&self.session).await
    }

    /// A gate that has denied keeps nothing more.
    fn add(&mut self, part: Option<&str>, kind: &str, chunk: &str) {
        if self.blocked.is_none() {
            self.parts.add(part, kind, chunk);
        }
    }

    async fn release_named(&mut self) -> Result<Vec<Released>, Blocked> {
        Ok(match self.judge_if_due().await? {
            Some(unreleased) => self.parts.release_named(&unreleased, self.hold_back),
            None => Vec::new(),
        })
    }

    /// Whether the stream may go on, as far as that can be told without asking interceptors.
    async fn check(&mut self) -> Result<(), Blocked> {
        self.blocked.clone().map_or(Ok(()), Err)?;
        self.open.get_or_insert_with(Handle::current);
        let policy = self.session.policy();
        if policy.emitter.mode == Mode::EvaluateOnly {
            return Ok(());
        }
        let limit = policy.emitter.max_context_bytes;
        if self.parts.bytes() + self.calls.bytes() > limit {
            let message = InvalidContext::too_large(limit).to_string();
            return Err(self.deny(HostError::ContextInvalid, &message).await);
        }
        if self.parts.overran() {
            let message = "text came for a part that had ended";
            return Err(self.deny(HostError::StreamingUnsupported, message).await);
        }
        Ok(())
    }

    /// Judges the text so far, if enough has changed since the last time.
    async fn judge_if_due(&mut self) -> Result<Option<Unreleased>, Blocked> {
        self.check().await?;
        let size = self.parts.bytes();
        let is_due = size - self.judged >= self.step.max(self.judged / 16)
            || (self.parts.has_one_waiting() && self.work < MAX_WORK * size);
        if !is_due || self.asked || must_buffer(&self.session.policy()) {
            return Ok(None);
        }
        let so_far = Step::post_model_call(&self.model, &self.parts, NO_CALLS, "incremental");
        let outcome = self.emit(so_far, self.draft).await;
        // A deferred question is about the whole answer, so the rest is held until that is there.
        if outcome.approval().is_some_and(|note| note.pending) {
            return Ok(None);
        }
        let target = outcome
            .into_target()
            .map_err(|blocked| self.block(blocked))?;
        (self.judged, self.work) = (size, self.work + size);
        self.unreleased(&target).await.map(Some)
    }

    async fn judge(&mut self, step: Step, draft: Option<Draft>) -> Result<Json, Blocked> {
        let outcome = self.emit(step, draft).await;
        outcome.into_target().map_err(|blocked| self.block(blocked))
    }

    async fn emit(&mut self, step: Step, draft: Option<Draft>) -> Outcome {
        let outcome = self.session.emit_draft(step, draft).await;
        self.draft = self.draft.map(|_| Draft::after(&outcome));
        self.asked |= outcome.record().resolved_by.is_some();
        for notice in outcome.notices() {
            if !self.notices.iter().any(|known| known == notice) {
                self.notices.push(notice.to_owned());
            }
        }
        outcome
    }

    /// What a target's `content` has that has not been released.
    async fn unreleased(&mut self, target: &Json) -> Result<Unreleased, Blocked> {
        match self.parts.unreleased(target.get("content")) {
            Ok(unreleased) => Ok(unreleased),
            Err(message) => Err(self.deny(HostError::StreamingUnsupported, message).await),
        }
    }

    /// Ends the stream with a deny of the host's own.
    async fn deny(&mut self, error: HostError, message: &str) -> Blocked {
        let outcome = self.session.deny(Point::PostModelCall, error, message);
        let blocked = outcome.await.into_target().expect_err("it has no target");
        self.block(blocked)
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

async fn record_break(session: &Session) -> Outcome {
    let message = "the stream broke off before its end";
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
            runtime.spawn(async move { drop(record_break(&session).await) });
        }
    }
}

/// Leaves the text out, so that a gate can be logged.
impl std::fmt::Debug for StreamGate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("StreamGate")
            .field("received", &(self.parts.bytes() + self.calls.bytes()))
            .field("judged", &self.judged)
            .finish_non_exhaustive()
    }
}
