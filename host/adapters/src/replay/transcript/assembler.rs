//! Gathers the entries of a transcript into conversations.

use std::collections::HashSet;

use hookcell::Json;

use super::entry::{TranscriptEntry, TranscriptEvent};
use crate::models::fields::shorten_id;
use crate::replay::conversation::{Conversation, Response, Turn};
use crate::replay::masks::Originals;

/// The session that is being read.
#[derive(Default)]
pub struct Assembler {
    open: Option<Conversation>,
    cwd: Option<String>,
    /// The model's latest text, with its line.
    answer: Option<(usize, Json)>,
    printed: Originals,
    /// The ids of the restated calls so far.
    restated: HashSet<String>,
}

impl Assembler {
    /// Takes in an entry of `agent`. If it starts another session, returns the one before.
    pub fn add(
        &mut self,
        agent: &'static str,
        entry: TranscriptEntry,
        line: u64,
    ) -> Option<Conversation> {
        let TranscriptEntry {
            session,
            cwd,
            events,
        } = entry;
        let session = session.map(shorten_id);
        if session.is_none() && cwd.is_none() && events.is_empty() {
            return None;
        }
        let is_another = |open: &Conversation| {
            open.agent != Some(agent) || (session.is_some() && session != open.id)
        };
        let ended = match &self.open {
            Some(open) if is_another(open) => self.finish(),
            _ => None,
        };
        let open = self.open.get_or_insert_with(|| Conversation {
            id: session,
            agent: Some(agent),
            line,
            model: String::new(),
            tools: Vec::new(),
            turns: Vec::new(),
        });

        let line = line as usize;
        if let Some(cwd) = cwd.filter(|cwd| self.cwd.as_ref() != Some(cwd)) {
            open.turns.push((line, Turn::Directory(cwd.clone())));
            self.cwd = Some(cwd);
        }
        for event in events {
            let turn = match event {
                TranscriptEvent::Text(text) => {
                    self.answer = Some((line, text));
                    continue;
                }
                TranscriptEvent::Prompt(text) => {
                    open.turns.extend(self.answer.take().map(answer_turn));
                    Turn::User(text)
                }
                TranscriptEvent::RestatedCall(call) if !self.restated.insert(call.id.clone()) => {
                    continue;
                }
                TranscriptEvent::Call(call) | TranscriptEvent::RestatedCall(call) => {
                    self.answer = None;
                    Turn::Model(Response::new(Json::null(), vec![call]))
                }
                TranscriptEvent::Result(result) => Turn::Result(self.printed.unmask(result)),
                TranscriptEvent::Printed(output) => {
                    self.printed.keep(output);
                    continue;
                }
            };
            open.turns.push((line, turn));
        }
        ended
    }

    /// Ends the session.
    pub fn finish(&mut self) -> Option<Conversation> {
        let Self { open, answer, .. } = std::mem::take(self);
        let mut conversation = open?;
        conversation.turns.extend(answer.map(answer_turn));
        Some(conversation)
    }
}

fn answer_turn((line, text): (usize, Json)) -> (usize, Turn) {
    (line, Turn::Model(Response::new(text, Vec::new())))
}
