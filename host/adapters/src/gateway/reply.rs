//! Judges a reply before the client sees it.
//!
//! Each API's [`Format`] says where the texts and calls are. The texts go through the stream gate,
//! also those of a whole reply, and what the policy changed is spliced into the original JSON.

mod calls;
mod document;
mod part;
mod stream;
mod texts;

use std::fmt::Display;

use axum::body::Bytes;
use futures_util::FutureExt;
use hookcell::audit::{Action, Handling};
use hookcell::{Json, JsonKind, Outcome, Point, Session};

use self::document::Document;
pub use self::stream::Stream;
use self::texts::Texts;
use super::request::Judged;
use super::{Api, Call, Purpose, Refusal, history};
use crate::models::reply::{Fate, Format, Found, Summary};
use crate::models::{chat, messages, responses};

/// Judges a whole reply. One that the policy leaves alone comes back as the same bytes.
///
/// # Errors
/// If the client may not see it.
pub async fn judge(call: &Call, request: &Judged, body: Bytes) -> Result<Bytes, Refusal> {
    let mut judge = Judge::new(call, request);
    let (reply, document) = match judge.read_reply(&body) {
        Ok(read) => read,
        Err(why) => {
            judge.texts.discard();
            let passes = record_refusal(&call.session, Point::PostModelCall, &why).await;
            return passes
                .then_some(body)
                .ok_or_else(|| Refusal::bad_reply(why));
        }
    };
    let fates = judge.finish().await?;
    let rewritten = judge.rewrite(&document, reply.text()).await?;
    if fates.iter().all(Fate::is_pass) {
        return Ok(rewritten.map_or(body, Bytes::from));
    }
    let reply = rewritten.map_or(Ok(reply), |text| parse_again(&text))?;
    Ok(judge.format.write_reply(reply.view(), &fates).into())
}

/// What whole replies and streams share.
struct Judge {
    call: Call,
    format: Box<dyn Format>,
    texts: Texts,
}

impl Judge {
    fn new(call: &Call, request: &Judged) -> Self {
        Self {
            call: call.clone(),
            format: match call.api {
                Api::Chat => Box::<chat::reply::Reply>::default(),
                Api::Responses => Box::<responses::reply::Reply>::default(),
                Api::Messages => Box::<messages::reply::Reply>::default(),
            },
            texts: Texts::new(&call.session, &request.model),
        }
    }

    /// The error is a message that quotes nothing.
    fn read_reply(&mut self, body: &[u8]) -> Result<(Json, Document), String> {
        let text = str::from_utf8(body).map_err(|_| unreadable("it is not UTF-8"))?;
        let reply = parse(text.trim_start_matches('\u{feff}'))?;
        let mut found = Found::default();
        // The calls in a compacted history have been judged, and have run.
        if self.call.purpose != Purpose::Compact {
            (self.format.read_reply(reply.view(), &mut found)).map_err(unreadable)?;
        }
        found.sweep(reply.view());
        let document =
            Document::read(found.findings, reply.text(), &mut self.texts).map_err(unreadable)?;
        Ok((reply, document))
    }

    /// Judges the reply once it is whole, and says what becomes of each call.
    async fn finish(&mut self) -> Result<Vec<Fate>, Refusal> {
        let summary = self.format.summary();
        let arguments = self.texts.finish(&summary).boxed().await?;
        let decisions = calls::judge(&self.call, &*self.format, &summary, arguments)
            .boxed()
            .await?;
        self.remember(&summary, &decisions).await?;
        Ok(decisions.fates)
    }

    /// Lets later requests find the session by the reply, and refer to one that the upstream stores.
    async fn remember(
        &self,
        summary: &Summary,
        decisions: &calls::Decisions,
    ) -> Result<(), Refusal> {
        let mut calls = summary.calls.iter().zip(&decisions.fates);
        let first = calls.find(|(call, fate)| !call.id.is_empty() && fate.notice().is_none());
        if let (Some(links), Some((call, _))) = (&self.call.links, first) {
            links.note_call(&call.id).await?;
        }
        let Some((response, items)) = summary.stored_ids.split_first() else {
            return Ok(());
        };
        let fates = decisions.fates.iter().enumerate();
        let dropped =
            Vec::from_iter(fates.filter_map(|(call, fate)| self.format.dropped(call, fate)));
        let session = &self.call.session;
        history::remember_response(session, response, items, &decisions.passed).await?;
        if !dropped.is_empty() {
            history::remember_dropped_calls(session, response, &dropped).await?;
        }
        if let Some(links) = &self.call.links {
            let notices = dropped.iter().map(|call| &call.notice_id);
            for id in Vec::from_iter(summary.stored_ids.iter().chain(notices)) {
                links.note_stored(id).await?;
            }
        }
        Ok(())
    }

    /// `json`, from which `document` was read, as the policy left its texts. `None` if it is the same.
    async fn rewrite(
        &mut self,
        document: &Document,
        json: &str,
    ) -> Result<Option<String>, Refusal> {
        let Some(rewritten) = document.rewrite(json, &mut self.texts) else {
            return Err(self.texts.refuse_rewrite().await);
        };
        for (signature, original) in &rewritten.signed {
            history::remember_thinking(&self.call.session, signature, original).await?;
        }
        Ok(rewritten.json)
    }
}

/// Reads a reply or an event. JSON with a repeated key is refused, since clients differ on it.
fn parse(text: &str) -> Result<Json, String> {
    let json = Json::parse_lossy(text).ok();
    (json.filter(|json| json.view().kind() == JsonKind::Object))
        .ok_or_else(|| unreadable("it is not a JSON object, or repeats a key"))
}

/// Reads what was read before, apart from the text of its strings.
fn parse_again(text: &str) -> Result<Json, Refusal> {
    parse(text).map_err(Refusal::failed)
}

fn unreadable(why: impl Display) -> String {
    format!("the upstream's reply cannot be judged: {why}")
}

/// Records the deny of what could not be put to the policy. Returns whether the policy only watches.
async fn record_refusal(session: &Session, point: Point, why: &str) -> bool {
    session
        .refuse(point, why, Handling::new(&as_it_is))
        .boxed()
        .await
        .proceeds()
}

/// What the audit log says of a step that is not rewritten.
pub(super) fn as_it_is(outcome: &Outcome) -> Action {
    match outcome.proceeds() {
        true => Action::Passed,
        false => Action::Blocked,
    }
}
