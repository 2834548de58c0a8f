//! Result labels, which stay with a session and come back on its later contexts (§5.4).

use std::collections::HashSet;

use crate::event::Events;
use crate::state::{Owner, State, StateError};
use crate::{Context, InvalidContext, Json, JsonRef};

const KEY: &str = "labels";
const POINTER: &str = "/extensions/hookcell/source_labels";

fn decode(stored: Option<&str>) -> Result<Vec<String>, StateError> {
    stored.map_or(Ok(Vec::new()), |text| {
        serde_json::from_str(text).map_err(StateError::unavailable)
    })
}

/// Appends what `labels` lacks, and says whether there was any.
fn extend(labels: &mut Vec<String>, more: &[String]) -> bool {
    let mut known: HashSet<&String> = labels.iter().collect();
    let new: Vec<String> = more
        .iter()
        .filter(|label| known.insert(label))
        .cloned()
        .collect();
    labels.extend_from_slice(&new);
    !new.is_empty()
}

/// `context` with its session's labels, after any that the caller put there.
pub(crate) async fn attach(
    state: &State,
    context: Context,
    events: &Events,
) -> Result<Context, InvalidContext> {
    let stored = state
        .get(Owner::LABELS.session(context.session_id()), KEY)
        .await;
    let stored = stored
        .and_then(|text| decode(text.as_deref()))
        .map_err(|error| {
            events.fault(&format!("labels could not be read: {error}"));
            InvalidContext::new("the session's labels could not be read").about(&context)
        })?;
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
    context.with_extension(
        "hookcell",
        "source_labels",
        &Json::of(&labels).expect("a list of strings"),
    )
}

/// Adds the labels of an action that proceeds to its session.
pub(crate) async fn keep(state: &State, session: &str, new: &[String]) -> Result<(), StateError> {
    if new.is_empty() {
        return Ok(());
    }
    let space = Owner::LABELS.session(session);
    // A failed swap means that another emission added a label, and only so many fit in one value.
    loop {
        let stored = state.get(space, KEY).await?;
        let mut labels = decode(stored.as_deref())?;
        if !extend(&mut labels, new) {
            return Ok(());
        }
        let text = serde_json::to_string(&labels).expect("a list of strings");
        if text.len() > crate::state::MAX_VALUE {
            return Err(StateError::Full);
        }
        if state
            .compare_and_swap(space, KEY, stored.as_deref(), Some(&text), None)
            .await?
        {
            return Ok(());
        }
    }
}
