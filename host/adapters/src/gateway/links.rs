//! Recognises the session of a request that has no session header.
//!
//! The state store has a link from the fingerprint of a session's latest request to the session. The
//! next request takes the link and leaves its own. So of two conversations that began alike, only one
//! goes on in a session, and the other gets a new one in which its history is judged afresh.

use hookcell::{Host, Json, JsonRef, SessionError};

use super::conversation::{Fingerprint, History, after_call};
use super::{AGENT, Api, Purpose};
use crate::models::responses::items::referenced_item;

/// A request's session, and the links to it that depend on what becomes of the request.
#[derive(Clone)]
pub struct Links {
    host: Host,
    /// The caller's.
    key: Fingerprint,
    pub session: String,
    /// The request's fingerprint, if it opens a conversation. That link is saved with its history.
    pub opening: Option<String>,
    if_unanswered: Option<Unanswered>,
}

/// How the session is found after a request that got no reply.
#[derive(Clone)]
enum Unanswered {
    /// The same opening finds it under this name, and with it a person's answer to its question.
    Retry(String),
    /// Most clients forget such a request, and some keep it. So its link goes back to the history up
    /// to the latest reply, which the next request begins with either way.
    Back { from: String, to: String },
}

impl Links {
    pub async fn find(
        host: &Host,
        api: Api,
        purpose: Purpose,
        key: Fingerprint,
        request: &Json,
    ) -> Result<Self, SessionError> {
        let mut links = Self {
            host: host.clone(),
            key,
            session: new_id(),
            opening: None,
            if_unanswered: None,
        };
        let mut referenced = None;
        if api == Api::Responses {
            let previous = request.get("previous_response_id");
            if let Some(previous) = previous.and_then(JsonRef::as_str) {
                let linked = host.link(&links.key.with(previous.as_bytes())).await?;
                links.session = linked.unwrap_or(links.session);
                return Ok(links);
            }
            let mut items = request.get("input").into_iter().flat_map(JsonRef::items);
            if let Some(item) = items.find_map(referenced_item) {
                referenced = host.link(&links.key.with(item)).await?;
            }
        }
        let history = History::of(request, api, links.key.clone());
        match history.answered.clone() {
            Some(answered) => links.go_on(history, answered, referenced).await?,
            None => links.open(history, purpose).await?,
        }
        Ok(links)
    }

    /// For a history in which the model has not spoken. One like another's may be anyone's.
    async fn open(&mut self, history: History, purpose: Purpose) -> Result<(), SessionError> {
        let (host, is_counting) = (&self.host, purpose == Purpose::CountTokens);
        if !is_counting && host.config().defers_questions() {
            let retry = self.key.with(format!("retry {}", history.whole));
            let refused = host.replace_link(&retry, None).await?;
            self.if_unanswered = Some(Unanswered::Retry(retry));
            // Its conversation may have gone on without it.
            if let Some(session) = refused
                && host.link(&history.whole).await?.as_ref() == Some(&session)
            {
                self.session = session;
                return Ok(());
            }
        }
        if let Some(session) = self.take(&history.earlier).await? {
            self.session = session;
            return self.save(&history.whole).await;
        }
        // Counting an opening's tokens must not displace the link of the opening itself.
        self.opening = (!is_counting).then_some(history.whole);
        Ok(())
    }

    /// `referenced` is the session that got an item which the history names.
    async fn go_on(
        &mut self,
        history: History,
        answered: String,
        referenced: Option<String>,
    ) -> Result<(), SessionError> {
        // The same request again is a retry.
        if let Some(session) = self.host.link(&history.whole).await? {
            self.session = session;
            return Ok(());
        }
        let mut found = self.take(&history.earlier).await?;
        if found.is_none() {
            found = self.take(&history.opening).await?;
            found = referenced.clone().or(found);
            // Several links lead to a session that has only just opened, and one taker may have it.
            if let Some(session) = found.as_ref().filter(|_| !history.opening.is_empty()) {
                let claim = self.key.with(format!("claim {session}"));
                if self
                    .host
                    .replace_link(&claim, Some(session))
                    .await?
                    .is_some()
                {
                    found = None;
                }
            }
        }
        if let Some(session) = referenced.or(found) {
            let (from, to) = (history.whole.clone(), answered);
            self.session = session;
            // Another conversation may have the same words up to there, but not the same calls.
            self.if_unanswered = history.has_call.then_some(Unanswered::Back { from, to });
        }
        self.save(&history.whole).await
    }

    /// Removes the first of these links that exists, and gives its session.
    async fn take(&self, names: &[String]) -> Result<Option<String>, SessionError> {
        for name in names {
            if let Some(session) = self.host.replace_link(name, None).await? {
                return Ok(Some(session));
            }
        }
        Ok(None)
    }

    async fn save(&self, name: &str) -> Result<(), SessionError> {
        let saving = self.host.replace_link(name, Some(&self.session));
        saving.await.map(drop)
    }

    /// The client gets no reply: the request was refused or has failed, or it only counts tokens.
    pub async fn note_unanswered(&self) -> Result<(), SessionError> {
        match &self.if_unanswered {
            Some(Unanswered::Retry(name)) => self.save(name).await,
            Some(Unanswered::Back { from, to }) if from != to => {
                match self.host.replace_link(from, None).await? {
                    Some(session) => self.host.replace_link(to, Some(&session)).await.map(drop),
                    None => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    /// The reply's first call has this id, which tells apart conversations that opened alike.
    pub async fn note_call(&self, id: &str) -> Result<(), SessionError> {
        match &self.opening {
            Some(opening) => self.save(&after_call(opening, id)).await,
            None => Ok(()),
        }
    }

    /// The upstream keeps a response or an item under this id, and a later request may name it.
    pub async fn note_stored(&self, id: &str) -> Result<(), SessionError> {
        self.save(&self.key.with(id)).await
    }
}

/// Ids that rise with time lie side by side in the state store, which then writes fewer pages.
fn new_id() -> String {
    format!("{AGENT}:{}", uuid::Uuid::now_v7().simple())
}
