//! A model's answer that arrives in pieces (§12.1).

use serde::Serialize;

use crate::{Blocked, HostError, Json, JsonRef, Outcome, Session, Step};

const NO_CALLS: [(); 0] = [];

/// Takes a model's text in chunks, and releases it only once a verdict covers it.
///
/// Interceptors judge all the text so far at `post_model_call`, with the finish reason
/// `incremental`, and then the whole response. What is released is the text as they rewrote it.
/// After a deny nothing more is released. Keep only text that the gate has released.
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

impl StreamGate {
    pub(super) fn new(session: Session, model: &str) -> Self {
        Self {
            session,
            model: model.to_owned(),
            hold_back: 128,
            step: 64,
            received: String::new(),
            judged: 0,
            released: String::new(),
            blocked: None,
        }
    }

    /// Withholds the last so many bytes of judged text, since what follows can turn them into
    /// something to mask. The default is 128. A word that may still go on is always withheld.
    pub fn hold_back(self, bytes: usize) -> Self {
        Self {
            hold_back: bytes,
            ..self
        }
    }

    /// Waits for so many new bytes before it judges again. The default is 64. It also waits for a
    /// sixteenth of the text so far, which keeps the total cost linear.
    pub fn step(self, bytes: usize) -> Self {
        Self {
            step: bytes.max(1),
            ..self
        }
    }

    /// Takes a chunk, and returns the text that may now be released, which is often none.
    ///
    /// # Errors
    /// If this or an earlier part was denied, or a transform changes text that was released.
    pub async fn push(&mut self, chunk: &str) -> Result<String, Blocked> {
        self.blocked.clone().map_or(Ok(()), Err)?;
        self.hold(chunk);
        let policy = self.session.0.host.policy();
        let buffers = policy
            .config
            .declared
            .as_ref()
            .is_some_and(|declared| !declared.streams);
        let is_due = self.received.len() - self.judged >= self.step.max(self.judged / 16);
        // Text past the limit is judged in any case, which denies it and ends the stream.
        if (buffers || !is_due) && self.received.len() <= policy.emitter.max_context_bytes {
            return Ok(String::new());
        }
        let (_, unreleased) = self.judge(NO_CALLS, "incremental").await?;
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

    /// Judges the whole response. `tool_calls` is a list of `{"id", "name", "args"}`.
    ///
    /// # Errors
    /// As [`Self::push`].
    pub async fn finish(
        mut self,
        tool_calls: impl Serialize,
        finish_reason: &str,
    ) -> Result<StreamEnd, Blocked> {
        self.blocked.take().map_or(Ok(()), Err)?;
        let (response, rest) = self.judge(tool_calls, finish_reason).await?;
        Ok(StreamEnd { rest, response })
    }

    /// Records that the stream broke off, as a deny with `host_error:streaming_unsupported`. What
    /// was not released is lost, as it is if the gate is dropped.
    pub async fn abort(self) -> Outcome {
        self.fail("the stream broke off before its end").await
    }

    /// The response as it may go ahead, and the part of its text that has not been released.
    async fn judge(
        &mut self,
        calls: impl Serialize,
        reason: &str,
    ) -> Result<(Json, String), Blocked> {
        let content = Some(&self.received).filter(|text| !text.is_empty());
        let step = Step::post_model_call(&self.model, content, calls, reason);
        let judged = self.session.emit_adapted(step).await.into_target();
        self.judged = self.received.len();
        let response = judged.inspect_err(|blocked| self.blocked = Some(blocked.clone()))?;

        let content = response.get("content").filter(|content| !content.is_null());
        let text = content.map_or(Some("".into()), JsonRef::as_str);
        if let Some(unreleased) = text
            .as_deref()
            .and_then(|text| text.strip_prefix(&self.released))
        {
            let unreleased = unreleased.to_owned();
            return Ok((response, unreleased));
        }
        let outcome = self
            .fail("a transform changed text that was already released")
            .await;
        let blocked = outcome.into_target().expect_err("it has no target");
        Err(self.blocked.insert(blocked).clone())
    }

    async fn fail(&self, message: &str) -> Outcome {
        let (point, error) = (crate::Point::PostModelCall, HostError::StreamingUnsupported);
        self.session.deny(point, error, message).await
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
