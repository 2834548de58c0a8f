//! Emits the whole request at `pre_model_call`, and keeps each rewrite that is made there.
//!
//! Interceptors are shown a part as it was before any such rewrite, so that one which adds text does
//! not add it again on each turn. A part that was rewritten once goes upstream that way from then on.

use std::collections::HashMap;

use hookcell::{Session, Step};

use super::content;
use super::decision::unusable;
use super::emit::{Stop, emit};
use super::view::View;
use crate::gateway::Refusal;
use crate::gateway::history::{Delta, Key, Memory};
use crate::models::request::{Part, Request};

/// The entry that says that the session has such rewrites. Most have none, and are spared the search.
pub fn key(memory: &Memory<'_>) -> Key {
    memory.key("has model call rewrites").finish()
}

/// Rewrites `request`, unless the inner error says why it may not go upstream.
pub async fn judge(
    session: &Session,
    memory: &mut Memory<'_>,
    request: &mut Request,
) -> Result<Result<(), Stop>, Refusal> {
    let view = View::of(&request.parts);
    let step = Step::pre_model_call(&request.model, &view);
    let values = match emit(session, step, |target| view.read(target)).await {
        Ok(rewrite) => rewrite.map(|(values, _)| values),
        Err(stop) => return Ok(Err(stop)),
    };
    if memory.get(key(memory)) != Some(true) {
        if values.is_none() {
            return Ok(Ok(()));
        }
        memory.put(key(memory), &true).await?;
    }
    let keys = part_keys(memory, &request.parts);
    memory
        .load(keys.iter().flatten().copied().collect())
        .await?;
    for (number, (part, key)) in request.parts.iter_mut().zip(keys).enumerate() {
        let Some(key) = key else { continue };
        let mut delta: Option<Delta> = memory.get(key);
        if let (None, Some(values)) = (&delta, &values) {
            delta = content::delta(&Vec::from_iter(&part.slots), &values[number]);
            if let Some(delta) = &delta {
                memory.put(key, delta).await?;
            }
        }
        if let Some(delta) = delta {
            content::apply(&delta, Vec::from_iter(&mut part.slots)).ok_or_else(unusable)?;
        }
    }
    Ok(Ok(()))
}

/// The key of each part that has a slot. Equal parts are told apart by their order.
fn part_keys(memory: &Memory<'_>, parts: &[Part]) -> Vec<Option<Key>> {
    let mut seen = HashMap::<Key, u64>::new();
    let mut key_of = |part: &Part| {
        let text = content::identify(memory.key(part.role), &part.slots).finish();
        let repeats = seen.entry(text).and_modify(|n| *n += 1).or_default();
        let key = memory.key("model call").with(text);
        key.with(repeats.to_le_bytes()).finish()
    };
    let keys = parts
        .iter()
        .map(|part| (!part.slots.is_empty()).then(|| key_of(part)));
    keys.collect()
}
