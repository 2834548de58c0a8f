//! An approver's answer in a request's body, as the service and the console both read it.

use hookcell::{ApprovalChoice, Json, JsonKind};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

/// `None` unless `text` is a JSON object that fits `T`.
pub(crate) fn decode_object<T: DeserializeOwned>(text: &str) -> Option<T> {
    let json = Json::parse(text).ok()?;
    // Serde would also fill a struct from an array.
    let is_object = json.view().kind() == JsonKind::Object;
    json.decode().ok().filter(|_| is_object)
}

/// Reads `null` as a value. Serde would take it for an absent member, and so for a plain approval.
pub(crate) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

/// The yes that these members stand for. `None` if they do not go together.
pub(crate) fn approval(
    pick: Option<usize>,
    value: Option<Json>,
    path: Option<String>,
) -> Option<ApprovalChoice> {
    match (pick, value, path) {
        (None, None, None) => Some(ApprovalChoice::Approve),
        (Some(index), None, None) => Some(ApprovalChoice::Pick(index)),
        (None, Some(value), path) => Some(ApprovalChoice::Replace {
            path: path.unwrap_or_else(|| "$target".to_owned()),
            value,
        }),
        _ => None,
    }
}
