//! Repairs the history after a reply that the client got in another form than the upstream wrote.

use hookcell::{Json, JsonKind, JsonRef, Session, SessionError};

use super::memory::Memory;
use super::seal::Key;
use crate::models::fields::{member, text};
use crate::models::reply::{Dropped, Object, list};
use crate::models::request::{Reference, each};
use crate::models::responses::items::referenced_item;

/// What the client gets in front of the signature of a thinking text that the policy changed.
pub const CHANGED_THINKING: &str = "hookcell:";

fn thinking_key(memory: &Memory<'_>, signature: &str) -> Key {
    memory.key("thinking").with(signature).finish()
}

fn dropped_key(memory: &Memory<'_>, response: &str) -> Key {
    memory.key("dropped calls").with(response).finish()
}

fn notice_key(memory: &Memory<'_>, item: &str) -> Key {
    memory.key("notice").with(item).finish()
}

/// Keeps the text for which `signature` holds.
///
/// # Errors
/// If the state store cannot be written.
pub async fn remember_thinking(
    session: &Session,
    signature: &str,
    thinking: &str,
) -> Result<(), SessionError> {
    let mut memory = Memory::new(session);
    memory
        .put(thinking_key(&memory, signature), &thinking)
        .await?;
    memory.flush().await
}

/// Keeps what the client got for the calls in a stored response that it did not get, and the items
/// that answer those calls.
///
/// # Errors
/// If the state store cannot be written.
pub async fn remember_dropped_calls(
    session: &Session,
    response: &str,
    dropped: &[Dropped],
) -> Result<(), SessionError> {
    let mut memory = Memory::new(session);
    for call in dropped {
        let key = notice_key(&memory, &call.notice_id);
        memory.put(key, &call.notice).await?;
    }
    let answers = Vec::from_iter(dropped.iter().filter_map(|call| call.answer.as_ref()));
    if !answers.is_empty() {
        memory.put(dropped_key(&memory, response), &answers).await?;
    }
    memory.flush().await
}

/// A request to Responses that has each notice of a dropped call in full, where it only names one.
/// The upstream has no such item. `None` if it names none.
///
/// # Errors
/// If the state store cannot be read.
pub async fn spell_out_notices(
    memory: &mut Memory<'_>,
    request: &Json,
    references: &[Reference],
) -> Result<Option<Json>, SessionError> {
    let items = references.iter().filter(|it| it.by == "item_reference");
    let keys = Vec::from_iter(items.map(|it| notice_key(memory, &it.id)));
    memory.load(keys.clone()).await?;
    if keys.iter().all(|key| memory.get::<String>(*key).is_none()) {
        return Ok(None);
    }
    let spell_out = |item: JsonRef<'_>| {
        let notice = referenced_item(item).and_then(|id| memory.get(notice_key(memory, &id)));
        notice.unwrap_or_else(|| item.text().to_owned())
    };
    let input = request.get("input").into_iter().flat_map(each);
    let request = Object::of(request.view()).set("input", list(input.map(spell_out)));
    Ok(Json::parse_lossy(request.to_string()).ok())
}

/// A request to Messages with each changed thinking block as the upstream signed it. A block that is
/// not remembered is left out, since the API would refuse it. `None` if there is no such block.
///
/// # Errors
/// If the state store cannot be read.
pub async fn restore_thinking(
    memory: &mut Memory<'_>,
    body: &[u8],
) -> Result<Option<String>, SessionError> {
    let marked = str::from_utf8(body)
        .ok()
        .filter(|body| body.contains(CHANGED_THINKING));
    let Some(request) = marked.and_then(|body| Json::parse_lossy(body).ok()) else {
        return Ok(None);
    };
    let messages = || request.get("messages").into_iter().flat_map(JsonRef::items);
    let signatures = messages().flat_map(blocks).filter_map(real_signature);
    let keys = Vec::from_iter(signatures.map(|signature| thinking_key(memory, &signature)));
    if keys.is_empty() {
        return Ok(None);
    }
    memory.load(keys).await?;
    let restore_block = |block: JsonRef<'_>| {
        let Some(signature) = real_signature(block) else {
            return Some(block.to_string());
        };
        let thinking: String = memory.get(thinking_key(memory, &signature))?;
        let block = Object::of(block).string("thinking", &thinking);
        Some(block.string("signature", &signature).to_string())
    };
    let restore = |message: JsonRef<'_>| {
        if blocks(message).all(|block| real_signature(block).is_none()) {
            return Some(message.to_string());
        }
        let content = Vec::from_iter(blocks(message).filter_map(restore_block));
        (!content.is_empty()).then(|| {
            Object::of(message)
                .set("content", list(content))
                .to_string()
        })
    };
    let messages = list(messages().filter_map(restore));
    Ok(Some(
        Object::of(request.view())
            .set("messages", messages)
            .to_string(),
    ))
}

fn blocks(message: JsonRef<'_>) -> impl Iterator<Item = JsonRef<'_>> {
    message.get("content").into_iter().flat_map(JsonRef::items)
}

fn real_signature(block: JsonRef<'_>) -> Option<String> {
    Some(
        text(block, "signature")?
            .strip_prefix(CHANGED_THINKING)?
            .to_owned(),
    )
}

/// A request to Responses that also answers the dropped calls of the `previous` response. The API
/// refuses a history in which a call has no output. `None` if none was dropped.
///
/// # Errors
/// If the state store cannot be read.
pub async fn answer_dropped_calls(
    memory: &mut Memory<'_>,
    previous: &str,
    body: &[u8],
) -> Result<Option<String>, SessionError> {
    let key = dropped_key(memory, previous);
    memory.load(vec![key]).await?;
    let with_answers = |mut items: Vec<String>| {
        let request = Json::parse_lossy(str::from_utf8(body).ok()?).ok()?;
        match member(request.view(), "input") {
            Some(input) if input.kind() == JsonKind::String => {
                items.push(
                    Object::default()
                        .string("role", "user")
                        .set("content", input)
                        .to_string(),
                );
            }
            input => items.extend(
                input
                    .into_iter()
                    .flat_map(JsonRef::items)
                    .map(|it| it.to_string()),
            ),
        }
        Some(
            Object::of(request.view())
                .set("input", list(items))
                .to_string(),
        )
    };
    Ok(memory.get(key).and_then(with_answers))
}
