//! The gate for one streamed response.

use std::sync::Arc;

use hookcell_core::{Blocked, Json};
use serde::Serialize;
use tokio::sync::Mutex;

use super::report::{Report, encode};
use super::step::Member;
use crate::session::{Released, StreamGate, ToolCallFragment};

/// A [`StreamGate`] that can be shared. Wait for each call before the next.
///
/// A call answers with `{"text", "parts", "response", "notices"}`, or with the
/// [report](Report::to_json) of a deny, or with `null` if the stream had been finished or aborted.
#[derive(Clone)]
pub struct Gate(Arc<Mutex<Option<StreamGate>>>);

/// What may go out.
#[derive(Default, Serialize)]
struct Cleared {
    text: String,
    parts: Vec<Released>,
    response: Option<Json>,
    notices: Vec<String>,
}

impl Cleared {
    fn text(text: String) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }

    fn parts(parts: Vec<Released>) -> Self {
        Self {
            parts,
            ..Self::default()
        }
    }
}

/// `work` gives `None` if the stream had ended.
async fn answer(work: impl Future<Output = Option<Result<Cleared, Blocked>>>) -> String {
    match work.await.transpose() {
        Ok(cleared) => encode(&cleared),
        Err(blocked) => Report::from(blocked).to_json(),
    }
}

impl Gate {
    pub(super) fn new(gate: StreamGate) -> Self {
        Self(Arc::new(Mutex::new(Some(gate))))
    }

    /// As [`StreamGate::push`].
    pub fn push(&self, chunk: String) -> impl Future<Output = String> + Send + use<> {
        let gate = Arc::clone(&self.0);
        answer(async move {
            let text = gate.lock().await.as_mut()?.push(&chunk).await;
            Some(text.map(Cleared::text))
        })
    }

    /// As [`StreamGate::push_part`].
    pub fn push_part(
        &self,
        part: String,
        kind: String,
        chunk: String,
    ) -> impl Future<Output = String> + Send + use<> {
        let gate = Arc::clone(&self.0);
        answer(async move {
            let mut gate = gate.lock().await;
            let parts = gate.as_mut()?.push_part(&part, &kind, &chunk).await;
            Some(parts.map(Cleared::parts))
        })
    }

    /// As [`StreamGate::end_part`].
    pub fn end_part(&self, part: String) -> impl Future<Output = String> + Send + use<> {
        let gate = Arc::clone(&self.0);
        answer(async move {
            let parts = gate.lock().await.as_mut()?.end_part(&part).await;
            Some(parts.map(Cleared::parts))
        })
    }

    /// As [`StreamGate::push_tool_call`].
    pub fn push_tool_call(
        &self,
        call: String,
        id: String,
        name: String,
        arguments: String,
    ) -> impl Future<Output = String> + Send + use<> {
        let gate = Arc::clone(&self.0);
        answer(async move {
            let fragment = ToolCallFragment {
                call: &call,
                id: &id,
                name: &name,
                arguments: &arguments,
            };
            let taken = gate.lock().await.as_mut()?.push_tool_call(fragment).await;
            Some(taken.map(|()| Cleared::default()))
        })
    }

    /// As [`StreamGate::finish`]. `tool_calls` is `None` if they had no JSON form, which denies.
    pub fn finish(
        &self,
        tool_calls: Option<String>,
        finish_reason: String,
    ) -> impl Future<Output = String> + Send + use<> {
        let gate = Arc::clone(&self.0);
        answer(async move {
            let gate = gate.lock().await.take()?;
            let end = gate.finish(Member::of(tool_calls.as_deref()), &finish_reason);
            Some(end.await.map(|end| Cleared {
                text: end.rest,
                parts: end.parts,
                response: Some(end.response),
                notices: end.notices,
            }))
        })
    }

    /// As [`StreamGate::abort`]. It gives `None` if the stream had ended.
    pub fn abort(&self) -> impl Future<Output = Option<Report>> + Send + use<> {
        let gate = Arc::clone(&self.0);
        async move {
            let gate = gate.lock().await.take()?;
            Some(gate.abort().await.into())
        }
    }
}
