//! What a hook answers.

use std::collections::BTreeMap;

use hookcell::{Json, JsonError};
use serde::Serialize;

/// A hook's answer to one event.
pub enum Reply {
    /// The members of the object on stdout. With none, nothing is printed.
    Json(BTreeMap<&'static str, Json>),
    /// Text on stderr and exit code 2, which agents take as a deny. Some ignore the code if there
    /// is no text.
    Refuse(String),
}

impl Reply {
    /// Prints nothing.
    pub(crate) fn silent() -> Self {
        Self::Json(BTreeMap::new())
    }

    /// Adds a member. A value with no JSON form turns the whole reply into a refusal.
    pub(crate) fn with(self, key: &'static str, value: impl Serialize) -> Self {
        // A rewritten target keeps any half of a surrogate pair that the agent sent.
        let text = serde_json::to_string(&value).map_err(|_| JsonError::Unserializable);
        match (self, text.and_then(Json::parse_lossy)) {
            (Self::Json(mut members), Ok(value)) => {
                members.insert(key, value);
                Self::Json(members)
            }
            (Self::Json(_), Err(error)) => {
                Self::Refuse(format!("Hookcell could not reply: {error}"))
            }
            (refusal, _) => refusal,
        }
    }
}
