//! The files in which coding agents keep their sessions: an entry on each line, which together
//! make a conversation. It holds what the agent's hooks would have been sent.

mod claude_code;
mod codex;

use anyhow::Result;
use hookcell::{Json, JsonRef};

use super::conversation::{Call, CodingAgent, Conversation, Response, Turn, shorten_id};

/// What one entry says.
#[derive(Default)]
struct Said {
    session: Option<String>,
    cwd: Option<String>,
    deeds: Vec<Deed>,
}

enum Deed {
    Prompt(Json),
    /// It is the turn's answer, unless the agent goes on.
    Text(Json),
    Call(Call),
    Result {
        id: String,
        value: Json,
        is_error: bool,
    },
}

/// The session that is being read.
#[derive(Default)]
pub struct Transcript {
    open: Option<Conversation>,
    cwd: Option<String>,
    answer: Option<(usize, Json)>,
}

impl Transcript {
    /// The agent that writes entries like `value`.
    pub fn writer_of(value: JsonRef<'_>) -> Option<CodingAgent> {
        let has = |key| value.get(key).is_some();
        if !has("type") || has("messages") {
            None
        } else if has("payload") {
            Some(CodingAgent::Codex)
        } else {
            let ids = ["sessionId", "uuid", "leafUuid", "messageId"];
            ids.into_iter().any(has).then_some(CodingAgent::ClaudeCode)
        }
    }

    /// Takes in an entry. If it starts another session, returns the one before.
    pub fn add(
        &mut self,
        agent: CodingAgent,
        entry: JsonRef<'_>,
        line: u64,
    ) -> Result<Option<Conversation>> {
        let mut said = match agent {
            CodingAgent::ClaudeCode => claude_code::read(entry)?,
            CodingAgent::Codex => codex::read(entry)?,
        };
        said.session = said.session.map(shorten_id);
        if said.session.is_none() && said.cwd.is_none() && said.deeds.is_empty() {
            return Ok(None);
        }
        let is_another = |open: &Conversation| {
            open.agent != Some(agent) || (said.session.is_some() && said.session != open.id)
        };
        let ended = match &self.open {
            Some(open) if is_another(open) => self.finish(),
            _ => None,
        };
        let open = self.open.get_or_insert_with(|| Conversation {
            id: said.session,
            agent: Some(agent),
            line,
            model: String::new(),
            tools: Vec::new(),
            turns: Vec::new(),
        });

        let line = line as usize;
        if let Some(cwd) = said.cwd.filter(|cwd| self.cwd.as_ref() != Some(cwd)) {
            open.turns.push((line, Turn::Directory(cwd.clone())));
            self.cwd = Some(cwd);
        }
        for deed in said.deeds {
            let turn = match deed {
                Deed::Text(text) => {
                    self.answer = Some((line, text));
                    continue;
                }
                Deed::Prompt(text) => {
                    open.turns.extend(self.answer.take().map(answered));
                    Turn::User(text)
                }
                Deed::Call(call) => {
                    self.answer = None;
                    Turn::Model(Response::new(Json::null(), vec![call], None))
                }
                Deed::Result {
                    id,
                    value,
                    is_error,
                } => Turn::Result {
                    id,
                    value,
                    is_error,
                },
            };
            open.turns.push((line, turn));
        }
        Ok(ended)
    }

    /// Ends the session.
    pub fn finish(&mut self) -> Option<Conversation> {
        let Self { open, answer, .. } = std::mem::take(self);
        let mut conversation = open?;
        conversation.turns.extend(answer.map(answered));
        Some(conversation)
    }
}

fn answered((line, text): (usize, Json)) -> (usize, Turn) {
    (line, Turn::Model(Response::new(text, Vec::new(), None)))
}
