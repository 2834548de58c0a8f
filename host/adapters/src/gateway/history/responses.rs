//! Responses that the provider keeps, and that a later request may name by their id.

use hookcell::{Session, SessionError};
use serde::{Deserialize, Serialize};

use super::memory::Memory;
use super::seal::Key;
use crate::models::call::Call;

#[derive(Serialize, Deserialize)]
enum Stored {
    /// A response, with the calls that the client is to run.
    Response(Vec<Call>),
    /// An item of the response with this id.
    ItemOf(String),
}

fn key(memory: &Memory<'_>, id: &str) -> Key {
    memory.key("response").with(id).finish()
}

/// Notes that the session has judged a response, and its items. All are given by their ids.
///
/// # Errors
/// If the state store cannot be written.
pub async fn remember_response(
    session: &Session,
    response: &str,
    items: &[String],
    calls: &[Call],
) -> Result<(), SessionError> {
    let mut memory = Memory::new(session);
    let stored = Stored::Response(calls.to_vec());
    memory.put(key(&memory, response), &stored).await?;
    let stored = Stored::ItemOf(response.to_owned());
    for item in items {
        memory.put(key(&memory, item), &stored).await?;
    }
    memory.finish().await
}

/// The calls in the responses that `ids` name, or name items of. The inner error is the position
/// of an id that the session has not seen.
pub async fn recall_calls(
    memory: &mut Memory<'_>,
    ids: &[&str],
) -> Result<Result<Vec<Call>, usize>, SessionError> {
    let mut responses = Vec::from_iter(ids.iter().map(|id| key(memory, id)));
    memory.load(responses.clone()).await?;
    for (position, response) in responses.iter_mut().enumerate() {
        match memory.get(*response) {
            Some(Stored::Response(_)) => {}
            Some(Stored::ItemOf(id)) => *response = key(memory, &id),
            None => return Ok(Err(position)),
        }
    }
    responses.dedup();
    memory.load(responses.clone()).await?;
    let calls = responses.into_iter().flat_map(|key| match memory.get(key) {
        Some(Stored::Response(calls)) => calls,
        _ => Vec::new(),
    });
    Ok(Ok(calls.collect()))
}
