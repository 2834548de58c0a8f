//! Judges a request before it goes upstream.
//!
//! Its tools are declared at start-up (`startup`). What is new in it is emitted as `input` or
//! `post_tool_call`, and what is old gets the treatment that it got then (`turns`). The result is
//! emitted whole at `pre_model_call` (`model_call`).

mod content;
mod decision;
mod emit;
mod model_call;
mod startup;
mod turns;
mod view;

use axum::body::Bytes;
use hookcell::{Json, JsonKind, Point};

use self::emit::Stop;
use self::turns::Turns;
use super::history::{self, Batch, Memory};
use super::{Api, Call, Refusal, hosted};
use crate::models::request::Request;
use crate::models::{self, chat, messages, responses};

/// A request that may go upstream.
pub struct Judged {
    /// What to send.
    pub body: Bytes,
    /// The model that it asks for.
    pub model: String,
    history: Option<Batch>,
}

impl Judged {
    /// Writes what is left to remember of the request. This must come before the client hears anything.
    ///
    /// # Errors
    /// If the state store cannot be written.
    pub async fn remember(&mut self) -> Result<(), Refusal> {
        if let Some(mut history) = self.history.take() {
            history.write().await?;
        }
        Ok(())
    }
}

/// Judges a request's body, which [`parse`] has read as `json`.
///
/// # Errors
/// If it may not go upstream.
pub async fn judge(call: &Call, mut body: Bytes, json: Json) -> Result<Judged, Refusal> {
    let opening = call.links.as_ref().and_then(|links| links.opening.clone());
    let mut memory = Memory::new(&call.session).with_link(opening);
    let read = match call.api {
        Api::Chat => chat::request::read,
        Api::Responses => responses::request::read,
        Api::Messages => messages::request::read,
    };
    let mut request = read(&json);
    if let Some(json) = history::spell_out_notices(&mut memory, &json, &request.references).await? {
        body = with_margins(&body, json.text());
        request = read(&json);
    }
    if let Err(refusal) = judge_request(call, &mut memory, &mut request).await {
        memory.flush().await?;
        return Err(refusal);
    }
    let body = match request.rewritten() {
        Some(json) => with_margins(&body, &json),
        None => body,
    };
    let previous = (request.references.iter()).find(|it| it.by == "previous_response_id");
    let repaired = match (call.api, previous) {
        (Api::Messages, _) => history::restore_thinking(&mut memory, &body).await?,
        (_, Some(previous)) => {
            history::answer_dropped_calls(&mut memory, &previous.id, &body).await?
        }
        (_, None) => None,
    };
    Ok(Judged {
        history: memory.finish_or_leave().await?,
        body: repaired.map_or(body, Bytes::from),
        model: request.model,
    })
}

/// `json` with the white space that stands around the value in `body`.
fn with_margins(body: &[u8], json: &str) -> Bytes {
    let start = body.len() - body.trim_ascii_start().len();
    let end = body.trim_ascii_end().len();
    [&body[..start], json.as_bytes(), &body[end..]]
        .concat()
        .into()
}

/// Reads a request's body.
///
/// # Errors
/// If it is not a JSON object.
pub fn parse(body: &[u8]) -> Result<Json, Refusal> {
    let text = str::from_utf8(body).map_err(|_| Refusal::invalid("the request is not UTF-8"))?;
    let json = Json::parse_lossy(text)
        .map_err(|error| Refusal::invalid(format_args!("the request cannot be read: {error}")))?;
    if json.view().kind() != JsonKind::Object {
        return Err(Refusal::invalid("the request must be a JSON object"));
    }
    Ok(json)
}

async fn judge_request(
    call: &Call,
    memory: &mut Memory<'_>,
    request: &mut Request,
) -> Result<(), Refusal> {
    let session = &call.session;
    if let Some(why) = request.unsupported {
        emit::refuse(session, Point::PreModelCall, why).await?;
    }
    let stored_calls = follow_references(call, memory, request).await?;
    let mut turns = Turns::new(session, memory, request, &stored_calls);
    // One read serves every stage.
    let keys = startup::keys(session, memory, &request.tools).into_iter();
    let keys = keys.chain(turns.keys()).chain([model_call::key(memory)]);
    let keys = keys.chain(
        request
            .hosted
            .iter()
            .map(|result| hosted::key(memory, result)),
    );
    memory.load(keys.collect()).await?;

    startup::judge(session, memory, &request.tools).await?;
    if !request.hosted.is_empty() {
        let (calls, results) = (
            Vec::from_iter(request.calls()),
            Vec::from_iter(&request.hosted),
        );
        hosted::judge(session, memory, &calls, &results, "the history").await?;
    }
    turns.judge(memory, request).await?;
    let mut verdict = model_call::judge(session, memory, request).await?;
    if verdict.as_ref().is_err_and(Stop::is_by_policy) && turns.withhold_unsent(request) {
        verdict = model_call::judge(session, memory, request).await?;
    }
    match verdict {
        Ok(()) => Ok(turns.note_sent(memory).await?),
        Err(stop) => {
            if stop.is_by_policy() {
                turns.note_unsent(memory).await?;
            }
            Err(stop.into())
        }
    }
}

/// The calls in the stored responses that the request builds on. It may build only on those that
/// this session has judged: of any other history, the guards would know nothing.
async fn follow_references(
    call: &Call,
    memory: &mut Memory<'_>,
    request: &Request,
) -> Result<Vec<models::call::Call>, Refusal> {
    let references = &request.references;
    let ids = Vec::from_iter(references.iter().map(|reference| reference.id.as_str()));
    let unknown = match history::recall_calls(memory, &ids).await? {
        Ok(calls) => return Ok(calls),
        Err(position) => references[position].by,
    };
    let why = format!(
        "`{unknown}` names something that this session has not judged: send the history itself in \
         `input`, or go on in the session that got the response"
    );
    emit::refuse(&call.session, Point::PreModelCall, &why).await?;
    Ok(Vec::new())
}
