//! Puts a response's tool calls together from their fragments.

use std::collections::HashMap;

use hookcell_core::Json;
use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

/// What a call takes in a context apart from its texts, roughly.
const CALL_BYTES: usize = 32;

/// A piece of a tool call, as model APIs stream it. What it lacks is empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct ToolCallFragment<'a> {
    /// Tells the calls of one response apart, such as the index that the API gives.
    pub call: &'a str,
    /// The call's id, or the next piece of it.
    pub id: &'a str,
    /// The tool's name, or the next piece of it.
    pub name: &'a str,
    /// The next piece of the arguments' JSON text.
    pub arguments: &'a str,
}

#[derive(Default)]
struct Call {
    id: String,
    name: String,
    arguments: String,
}

/// The calls, in the order in which they began.
#[derive(Default)]
pub(super) struct Calls {
    calls: Vec<Call>,
    positions: HashMap<String, usize>,
    bytes: usize,
}

impl Calls {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn add(&mut self, fragment: ToolCallFragment<'_>) {
        let position = self.positions.entry(fragment.call.to_owned());
        let position = *position.or_insert_with(|| {
            self.bytes += CALL_BYTES + fragment.call.len();
            self.calls.push(Call::default());
            self.calls.len() - 1
        });
        let call = &mut self.calls[position];
        for (known, piece) in [(&mut call.id, fragment.id), (&mut call.name, fragment.name)] {
            // Some servers repeat the id and the name in every fragment.
            if known != piece {
                known.push_str(piece);
                self.bytes += piece.len();
            }
        }
        call.arguments += fragment.arguments;
        self.bytes += fragment.arguments.len();
    }

    /// The response's `tool_calls`: these, and then the list `whole`.
    pub fn followed_by<T: Serialize>(self, whole: T) -> impl Serialize {
        AllCalls(self.calls, whole)
    }
}

struct AllCalls<T>(Vec<Call>, T);

impl<T: Serialize> Serialize for AllCalls<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(assembled, whole) = self;
        if assembled.is_empty() {
            return whole.serialize(serializer);
        }
        let whole = serde_json::to_string(whole).map_err(S::Error::custom)?;
        let whole: Vec<&RawValue> = serde_json::from_str(&whole).map_err(S::Error::custom)?;
        let mut list = serializer.serialize_seq(None)?;
        (assembled.iter()).try_for_each(|call| list.serialize_element(call))?;
        (whole.iter()).try_for_each(|call| list.serialize_element(call))?;
        list.end()
    }
}

impl Serialize for Call {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Wire<'a> {
            id: &'a str,
            name: &'a str,
            args: Json,
        }
        let args = match self.arguments.trim() {
            "" => Json::empty_object(),
            // Text that is no JSON stays a string, which makes the context invalid.
            text => Json::parse_lossy(text).unwrap_or_else(|_| Json::from(text)),
        };
        let (id, name) = (&*self.id, &*self.name);
        Wire { id, name, args }.serialize(serializer)
    }
}
