//! What the reader and writer of each API's replies have in common.
//!
//! A reader says where a reply or an event has its texts and calls. Every string that it does not
//! claim is judged all the same, so a member that we do not know cannot carry a text past the policy.
//! A writer is needed only when a call was rewritten or denied.

mod found;
mod object;
mod opaque;
pub mod stand_in;

use std::collections::BTreeMap;

use hookcell::{Json, JsonKind, JsonRef};

pub use self::found::{Arrival, Finding, Found, each_string};
pub use self::object::{Object, list, quote};
pub use self::opaque::{is_label, is_plain};
use super::call::{Call, ToolEvent};
use super::fields::member;
use crate::sse::Frame;

/// The kinds of text, as interceptors see them.
pub mod kind {
    /// The answer proper.
    pub const TEXT: &str = "text";
    /// Reasoning, or a summary of it.
    pub const THINKING: &str = "thinking";
    /// Why the model does not answer.
    pub const REFUSAL: &str = "refusal";
    /// The words of a spoken answer.
    pub const TRANSCRIPT: &str = "transcript";
    /// The tokens that log probabilities spell out.
    pub const LOGPROBS: &str = "logprobs";
    /// Any other string.
    pub const OTHER: &str = "other";
}

/// Why a reply is not one of its API. It quotes nothing.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub &'static str);

/// The reader and writer of one reply.
pub trait Format: Send + Sync {
    /// Reads a whole reply.
    ///
    /// # Errors
    /// If a client could find a call in it that we cannot.
    fn read_reply<'a>(
        &mut self,
        reply: JsonRef<'a>,
        found: &mut Found<'a>,
    ) -> Result<(), Malformed>;

    /// Reads a stream's next event, whose frame may have a `name`.
    ///
    /// # Errors
    /// As [`Self::read_reply`].
    fn read_event<'a>(
        &mut self,
        name: Option<&str>,
        event: JsonRef<'a>,
        found: &mut Found<'a>,
    ) -> Result<(), Malformed>;

    /// Whether a stream is whole if it stops here, before any event has ended it. `said_done` is
    /// whether it stops with OpenAI's `[DONE]`.
    fn may_stop(&self, said_done: bool) -> bool;

    /// What was read besides texts.
    fn summary(&mut self) -> Summary;

    /// Whether the call with this number can be written with `arguments`, one object for each step.
    fn can_carry(&self, call: usize, arguments: &[Json]) -> bool;

    /// The reply, with each call as its fate has it.
    fn write_reply(&self, reply: JsonRef<'_>, fates: &[Fate]) -> String;

    /// The same for a stream's events, from the first that has a part of a call to the last.
    fn write_events(&self, events: Vec<Event>, fates: &[Fate]) -> Vec<Frame>;

    /// For an API that stores replies: what later requests need of a call, if `fate` drops it.
    fn dropped(&self, _call: usize, _fate: &Fate) -> Option<Dropped> {
        None
    }
}

/// A call of a stored reply that the client never got.
pub struct Dropped {
    /// The id of the item that the client got in its place.
    pub notice_id: String,
    /// That item.
    pub notice: String,
    /// The item that tells the upstream why the call was not run, if there is a form for that.
    pub answer: Option<String>,
}

/// What a reply has besides texts.
#[derive(Default)]
pub struct Summary {
    /// Why each choice ended, in the words of Chat Completions.
    pub finish_reasons: BTreeMap<usize, &'static str>,
    /// The calls that the client is to run. A call's number is its place here.
    pub calls: Vec<ToolCall>,
    /// The calls that ran upstream, and their results.
    pub hosted: Vec<ToolEvent>,
    /// If the upstream stores the reply: its id, and then those of its items.
    pub stored_ids: Vec<String>,
}

/// A call that the client is to run.
pub struct ToolCall {
    /// The choice that has it.
    pub choice: usize,
    /// What its result will refer to. It may be empty.
    pub id: String,
    /// Its tool.
    pub name: String,
    /// What is judged: usually one step, several for a list of commands, and none if it is unreadable.
    pub steps: Vec<Call>,
    /// A stream gave copies of it that differ, so it is written anew from the one that was judged.
    pub copies_differ: bool,
}

impl ToolCall {
    /// A call that is one step.
    pub fn of(choice: usize, id: &str, call: Call) -> Self {
        let is_readable = !call.is_unparsed && !call.name.is_empty();
        Self {
            choice,
            id: id.to_owned(),
            name: call.name.clone(),
            steps: Vec::from_iter(is_readable.then_some(call)),
            copies_differ: false,
        }
    }
}

/// What becomes of a call.
pub enum Fate {
    /// It goes to the client as it came.
    Pass,
    /// It goes with these arguments, one object for each step.
    Rewrite(Vec<Json>),
    /// A [`stand_in`] with this notice takes its place.
    StandIn(String),
    /// This text takes its place.
    Drop(String),
    /// As [`Self::Drop`], for a client that parses the reply's text as JSON. The notice goes as the
    /// model's refusal, or nowhere if the API has none.
    Refuse(String),
}

impl Fate {
    /// Whether the call stays as it came.
    pub fn is_pass(&self) -> bool {
        matches!(self, Self::Pass)
    }

    /// Whether its notice goes as a refusal.
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Refuse(_))
    }

    /// The text that takes the call's place.
    pub fn notice(&self) -> Option<&str> {
        match self {
            Self::Drop(notice) | Self::Refuse(notice) => Some(notice),
            _ => None,
        }
    }
}

/// A frame for a writer, with its texts as the policy left them.
pub struct Event {
    /// The frame.
    pub frame: Frame,
    /// Its data, if that is JSON.
    pub data: Option<Json>,
    /// The number of each call of which it has a part, in the order of reading.
    pub calls: Vec<usize>,
}

/// The items of a member that may be absent or null.
///
/// # Errors
/// If it is anything but a list.
pub fn items<'a>(
    object: JsonRef<'a>,
    key: &str,
) -> Result<impl Iterator<Item = JsonRef<'a>> + use<'a>, Malformed> {
    match member(object, key) {
        Some(value) if value.kind() != JsonKind::Array => {
            Err(Malformed("a member that must be a list is none"))
        }
        value => Ok(value.into_iter().flat_map(JsonRef::items)),
    }
}

/// A member that is a whole number.
pub fn number(object: JsonRef<'_>, key: &str) -> Option<usize> {
    object.get(key)?.as_u64()?.try_into().ok()
}
