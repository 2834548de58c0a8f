//! The JSON object that an agent sends to its hook.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;

use serde::Deserializer;
use serde::de::{DeserializeOwned, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::input::BYTE_ORDER_MARK;

/// As long as the longest context that a policy can allow.
const MAX_MIB: usize = 256;

/// Why an event cannot be judged. No message quotes the event.
#[derive(Clone, Debug, thiserror::Error)]
pub enum EventError {
    /// The input failed.
    #[error("the event cannot be read: {0}")]
    Unreadable(String),
    /// The input is too long.
    #[error("the event is larger than {MAX_MIB} MiB")]
    TooLarge,
    /// The input is not one JSON object, or repeats a member.
    #[error("the event is not a valid JSON object, at line {line}, column {column}")]
    Malformed {
        /// From 1.
        line: usize,
        /// From 1.
        column: usize,
    },
    /// This member is absent, or has the wrong type.
    #[error("the event has no {0}")]
    Missing(&'static str),
    /// This member names an unknown kind of event, which may be about to run a tool.
    #[error("the event is about a tool, and its {0} is unknown")]
    UnknownToolEvent(&'static str),
    /// It cannot be told what the event is about.
    #[error("the event is of an unknown kind, or comes from a program that Hookcell does not know")]
    UnknownKind,
}

/// The members of an event, each as raw text.
///
/// A deny must take the form that fits its event. So the members before any damage are kept, and
/// one that is no valid part of a context, such as an object with a duplicate key, spoils no other.
pub struct Payload {
    members: Members,
    damage: Option<EventError>,
    pub(super) event: Option<String>,
    pub(super) call_id: Option<String>,
}

impl Payload {
    /// Reads `input` to its end.
    pub fn read(input: impl Read) -> Self {
        let mut members = Members::default();
        let damage = members.read(input).err();
        Self {
            members,
            damage,
            event: None,
            call_id: None,
        }
    }

    /// The value of the hook's `--event`, for an agent whose payloads do not name their event.
    pub fn event(&self) -> Option<&str> {
        self.event.as_deref()
    }

    /// The id that the hook has given to a [call without one](super::CallWithoutId).
    pub fn call_id(&self) -> &str {
        self.call_id.as_deref().unwrap_or("unknown")
    }

    /// Succeeds if the whole input was read.
    ///
    /// # Errors
    /// With the reason why it was not.
    pub fn intact(&self) -> Result<(), EventError> {
        self.damage.clone().map_or(Ok(()), Err)
    }

    /// A member as it was written.
    pub fn raw(&self, key: &str) -> Option<&RawValue> {
        self.members.0.get(key).map(AsRef::as_ref)
    }

    /// As [`Self::raw`].
    ///
    /// # Errors
    /// If there is no such member.
    pub fn required(&self, key: &'static str) -> Result<&RawValue, EventError> {
        self.raw(key).ok_or(EventError::Missing(key))
    }

    /// Adds or replaces a member.
    pub(crate) fn set(&mut self, key: &str, value: Box<RawValue>) {
        self.members.0.insert(key.to_owned(), value);
    }

    /// A member, if it is a `T`.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)?.get()).ok()
    }
}

#[derive(Default)]
struct Members(BTreeMap<String, Box<RawValue>>);

impl Members {
    fn read(&mut self, input: impl Read) -> Result<(), EventError> {
        let (mut bytes, limit) = (Vec::new(), MAX_MIB << 20);
        let read = input.take(limit as u64 + 1).read_to_end(&mut bytes);
        let json = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
        let mut parser = serde_json::Deserializer::from_slice(json);
        let parsed = parser.deserialize_map(self).and_then(|()| parser.end());
        read.map_err(|error| EventError::Unreadable(error.to_string()))?;
        if bytes.len() > limit {
            return Err(EventError::TooLarge);
        }
        // Serde's own message could quote the payload.
        parsed.map_err(|error| EventError::Malformed {
            line: error.line(),
            column: error.column(),
        })
    }
}

impl<'de> Visitor<'de> for &mut Members {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some((key, value)) = map.next_entry()? {
            if self.0.contains_key(&key) {
                return Err(A::Error::custom("a member is repeated"));
            }
            self.0.insert(key, value);
        }
        Ok(())
    }
}
