//! Judges a prompt, an attachment or a result, and says what is done with it from then on.

use hookcell::{Json, JsonRef, Point, Session, Step};
use serde::{Deserialize, Serialize};

use super::content::{self, Content};
use super::emit::{Cause, Stop, emit, refuse};
use crate::gateway::Refusal;
use crate::gateway::history::Delta;
use crate::models::call::Call;
use crate::models::reply::stand_in;
use crate::models::request::{Kind, Part};
use crate::rewrite::announcement;

/// It gives no reason, since a guard's message may quote what it has blocked.
pub const WITHHELD_MESSAGE: &str = "[Hookcell withheld this message.]";

/// Stands for the name or the id of a call that the request does not hold.
const UNKNOWN: &str = "unknown";

#[derive(Clone, Serialize, Deserialize)]
pub enum Decision {
    Passed,
    /// Its body is rewritten.
    Rewritten(Delta),
    /// This text takes its place.
    Replaced(String),
    /// It got its request refused. It is withheld once the conversation has moved on.
    Refused(Refused),
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refused {
    /// What that request ended with.
    pub ending: String,
    pub cause: Cause,
    /// How many parts were judged together.
    pub parts: usize,
}

impl Decision {
    pub fn withheld_message() -> Self {
        Self::Replaced(WITHHELD_MESSAGE.to_owned())
    }

    pub fn withheld_result(stop: &Stop) -> Self {
        Self::Replaced(match stop.cause {
            Cause::Unsupported => format!("Hookcell withheld this result: {}", stop.why),
            _ => format!("Hookcell withheld this result: it was {}", stop.why),
        })
    }

    fn rewriting(part: &Part, values: &[Json]) -> Self {
        content::delta(&Vec::from_iter(part.body()), values).map_or(Self::Passed, Self::Rewritten)
    }

    pub fn apply(&self, part: &mut Part) -> Result<(), Refusal> {
        match self {
            Self::Passed => {}
            Self::Rewritten(delta) => {
                let body = part.slots.iter_mut().filter(|slot| slot.is_body);
                content::apply(delta, body.collect()).ok_or_else(unusable)?;
            }
            Self::Replaced(text) => part.replace(text),
            Self::Refused(_) => part.replace(WITHHELD_MESSAGE),
        }
        Ok(())
    }
}

pub fn unusable() -> Refusal {
    Refusal::failed("a rewrite does not fit the text that it was made for")
}

/// Emits one attachment, or the blocks of one prompt, as an `input`. Gives a decision for each.
pub async fn judge_input(session: &Session, parts: &[&Part]) -> Result<Vec<Decision>, Stop> {
    for why in parts.iter().filter_map(|part| part.unreadable.as_ref()) {
        refuse(session, Point::Input, why).await?;
    }
    let role = match parts[0].kind {
        Kind::Prompt => "user",
        _ => "external",
    };
    let shown = Content::from_iter(parts.iter().flat_map(|part| part.body()));
    let read = |input: &Json| shown.share_out(input.get("content")?);
    let Some((values, _)) = emit(session, Step::input_from(role, &shown), read).await? else {
        return Ok(vec![Decision::Passed; parts.len()]);
    };
    let mut values = values.into_iter();
    let decisions = parts.iter().map(|part| {
        let own = Vec::from_iter(values.by_ref().take(part.body().count()));
        Decision::rewriting(part, &own)
    });
    Ok(decisions.collect())
}

/// Emits a result at `post_tool_call`. The model is told of a rewrite after the result's last text.
pub async fn judge_result(
    session: &Session,
    part: &Part,
    call: Option<&Call>,
    is_error: bool,
) -> Result<Decision, Stop> {
    if let Some(notice) = call.and_then(stand_in::notice_in) {
        return Ok(Decision::Replaced(notice));
    }
    if let Some(why) = &part.unreadable {
        refuse(session, Point::PostToolCall, why).await?;
    }
    let shown = Content::from_iter(part.body());
    let step = match call {
        Some(call) => Step::post_tool_call(&call.id, &call.name, &call.args, &shown, is_error),
        None => Step::post_tool_call(UNKNOWN, UNKNOWN, Json::empty_object(), &shown, is_error),
    };
    let Some((value, messages)) = emit(session, step, |value| Some(value.clone())).await? else {
        return Ok(Decision::Passed);
    };
    let notice = announcement("this result", &messages);
    let with_notice = |text: JsonRef<'_>| {
        let text = text.as_str().unwrap_or_else(|| text.compact());
        match &notice {
            Some(notice) => format!("{text}\n\n{notice}"),
            None => text.into_owned(),
        }
    };
    // Where the API takes only text, data goes as its JSON.
    let as_text = || shown.share_out(Json::from(value.to_string().as_str()).view());
    let Some(mut values) = shown.share_out(value.view()).or_else(as_text) else {
        return Ok(Decision::Replaced(with_notice(value.view())));
    };
    let mut bodies = values.iter_mut().zip(Vec::from_iter(part.body())).rev();
    if let Some((last, _)) = bodies.find(|(_, slot)| slot.is_plain_text()) {
        *last = with_notice(last.view()).as_str().into();
    }
    Ok(Decision::rewriting(part, &values))
}
