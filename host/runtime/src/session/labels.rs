//! Result labels, which stay with a session and come back on its later contexts (§5.4).
//!
//! A guard may trust a label, so it sees only those of its own layer and of the layers above.

use std::collections::HashSet;

use hookcell_core::{Context, InvalidContext, Json, JsonRef, Outcome, Point};
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::values::{HELD_LABELS, LABELS};
use crate::state::{State, StateError};

const POINTER: &str = "/extensions/hookcell/source_labels";

/// A lower layer's label is stored as this mark, the layer's number, a colon and the label.
const LAYER_MARK: char = '\u{1f}';

/// The most calls of a session whose labels are held. Past it, the oldest call's are kept for the
/// session, since that call may still run.
const MAX_HELD: usize = 64;

/// The digest of each call's id, with its labels, oldest first.
type Held = Vec<(String, Vec<String>)>;

pub(super) fn decode<T: DeserializeOwned + Default>(stored: Option<&str>) -> Result<T, StateError> {
    stored.map_or(Ok(T::default()), |text| {
        serde_json::from_str(text).map_err(StateError::unavailable)
    })
}

fn encode<T: serde::Serialize>(list: &[T]) -> Option<String> {
    (!list.is_empty()).then(|| serde_json::to_string(list).expect("lists of strings"))
}

/// A label of `layer`, as it is stored.
pub(super) fn of_layer(layer: usize, label: &str) -> String {
    match layer {
        0 if !label.starts_with(LAYER_MARK) => label.to_owned(),
        _ => format!("{LAYER_MARK}{layer}:{label}"),
    }
}

/// The stored labels that `layer` may see.
fn seen_by(layer: usize, stored: &[String]) -> Vec<String> {
    let seen = |stored: &String| {
        let Some(marked) = stored.strip_prefix(LAYER_MARK) else {
            return Some(stored.clone());
        };
        let (giver, label) = marked.split_once(':')?;
        (giver.parse::<usize>().ok()? <= layer).then(|| label.to_owned())
    };
    stored.iter().filter_map(seen).collect()
}

/// Appends what `labels` lacks.
pub(super) fn extend(labels: &mut Vec<String>, more: &[String]) {
    let mut known: HashSet<&String> = labels.iter().collect();
    let new = Vec::from_iter(more.iter().filter(|label| known.insert(label)).cloned());
    labels.extend(new);
}

/// `context` with the session's labels that `layer` may see, after any that the caller put there.
pub(super) fn attach(
    context: Context,
    stored: &[String],
    layer: usize,
) -> Result<Context, InvalidContext> {
    let stored = seen_by(layer, stored);
    if stored.is_empty() {
        return Ok(context);
    }
    let given = context.json().view().pointer(POINTER).ok().flatten();
    let given = given
        .into_iter()
        .flat_map(JsonRef::items)
        .filter_map(JsonRef::as_str);
    let mut labels: Vec<String> = given.map(Into::into).collect();
    extend(&mut labels, &stored);
    let labels = Json::of(&labels).expect("a list of strings");
    context.with_extension("hookcell", "source_labels", &labels)
}

/// Adds labels to a session.
pub(super) async fn keep(state: &State, session: &str, new: &[String]) -> Result<(), StateError> {
    if new.is_empty() {
        return Ok(());
    }
    let add = |stored: Option<&str>| {
        let mut labels = decode(stored)?;
        extend(&mut labels, new);
        Ok(encode(&labels))
    };
    LABELS.update(state, session, add).await
}

/// Keeps the labels of an action that proceeds.
///
/// A call whose liftable deny nobody was asked about may still run: an agent can put the question to
/// its user, and does not tell us the answer. So its labels are held until its result shows up.
pub(super) async fn after(
    state: &State,
    context: &Context,
    outcome: &Outcome,
) -> Result<(), StateError> {
    let session = context.session_id();
    let stored = |labels: &[String]| {
        Vec::from_iter(
            labels
                .iter()
                .map(|label| of_layer(outcome.layer_of_label(label), label)),
        )
    };
    if context.point() != Point::PreToolCall || outcome.target_if_approved().is_none() {
        return keep(state, session, &stored(outcome.labels_to_keep())).await;
    }
    let mut labels = Vec::new();
    for answer in outcome.answers().iter().filter(|one| one.verdict.permits()) {
        extend(&mut labels, &stored(&answer.verdict.labels));
    }
    if labels.is_empty() {
        return Ok(());
    }
    let mut overflow = Vec::new();
    let hold = |stored: Option<&str>| {
        let mut held: Held = decode(stored)?;
        held.push((call_of(context), labels.clone()));
        let excess = held.drain(..held.len().saturating_sub(MAX_HELD));
        overflow = excess.flat_map(|(_, labels)| labels).collect();
        Ok(encode(&held))
    };
    HELD_LABELS.update(state, session, hold).await?;
    keep(state, session, &overflow).await
}

/// If `context` is the result of a call whose labels are in `held`, keeps and returns them.
pub(super) async fn release(
    state: &State,
    context: &Context,
    held: &str,
) -> Result<Vec<String>, StateError> {
    if context.point() != Point::PostToolCall {
        return Ok(Vec::new());
    }
    let (session, call) = (context.session_id(), call_of(context));
    let of_the_call = decode::<Held>(Some(held))?
        .into_iter()
        .filter(|(id, _)| *id == call);
    let labels = Vec::from_iter(of_the_call.flat_map(|(_, labels)| labels));
    if !labels.is_empty() {
        keep(state, session, &labels).await?;
        let without = |stored: Option<&str>| {
            let mut held: Held = decode(stored)?;
            held.retain(|(id, _)| *id != call);
            Ok(encode(&held))
        };
        HELD_LABELS.update(state, session, without).await?;
    }
    Ok(labels)
}

/// A call's id can be any text, of any length.
fn call_of(context: &Context) -> String {
    let id = context
        .json()
        .view()
        .pointer("/tool_call/id")
        .ok()
        .flatten();
    let id = id.and_then(JsonRef::as_str).unwrap_or_default();
    hex::encode(&Sha256::digest(id.as_bytes())[..16])
}
