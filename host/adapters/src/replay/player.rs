//! Acts out one conversation, emitting each point that its agent would have passed.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use hookcell::{Agent, Host, Json, JsonRef, Session, Step};
use serde::Serialize;
use serde_json::value::to_raw_value;

use super::conversation::{Conversation, Response, Turn};
use super::emission::{Emission, Position};
use super::error::ReplayError;
use super::history::History;
use crate::models::call::{Call, ToolResult};

type Result<T> = std::result::Result<T, ReplayError>;

/// A conversation, and where it stands in the replay.
#[derive(Clone, Copy)]
pub struct Recorded<'a> {
    pub conversation: &'a Conversation,
    /// From 1.
    pub number: u64,
    /// Its file, if that is one of a directory.
    pub file: Option<&'a str>,
}

/// Plays a conversation, starting from an empty `history`. Returns how many results answered no call.
pub async fn play(
    host: &Host,
    Recorded {
        conversation,
        number,
        file,
    }: Recorded<'_>,
    history: History,
    observe: impl FnMut(&Emission<'_>) -> Result<()>,
) -> Result<u64> {
    // Numbered, since conversations that share an id must not share state.
    let id = format!(
        "{}#{number}",
        conversation.id.as_deref().unwrap_or("conversation")
    );
    let agent = match conversation.agent {
        Some(agent) => Agent::new(agent, agent),
        None => Agent::new("replay", "hookcell"),
    };
    let mut player = Player {
        session: host.session_for(agent, &id),
        conversation,
        file,
        observe,
        position: Position::default(),
        cwd: conversation.first_directory(),
        history,
        unanswered: HashMap::new(),
        orphans: 0,
    };
    player
        .emit(Step::agent_startup(&conversation.tools), None)
        .await?;
    for (index, (_, turn)) in conversation.turns.iter().enumerate() {
        player.position = Position {
            turn: Some(index),
            call: 0,
        };
        match turn {
            Turn::Instruction { role, content } => {
                player.remember(Message::new(role.as_str(), content))?
            }
            Turn::Directory(cwd) => player.cwd = Some(cwd),
            Turn::User(content) => player.user(content).await?,
            Turn::Model(response) if player.is_hooked() => player.act(response).await?,
            Turn::Model(response) => player.model(response).await?,
            Turn::Result(result) => player.result(result).await?,
        }
    }
    player.position = Position::default();
    player.emit(Step::agent_shutdown("completed"), None).await?;
    Ok(player.orphans)
}

/// What an outcome does to the step's target.
enum Effect {
    Unchanged,
    Rewritten(Json),
    /// With the text that the agent gets in its place.
    Blocked(Json),
}

/// An item of `messages` at `pre_model_call`.
#[derive(Serialize)]
struct Message<'a> {
    role: &'a str,
    content: &'a Json,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    tool_calls: &'a [Call],
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<&'a str>,
}

impl<'a> Message<'a> {
    fn new(role: &'a str, content: &'a Json) -> Self {
        Self {
            role,
            content,
            tool_calls: &[],
            tool_call_id: None,
        }
    }
}

struct Player<'a, F> {
    session: Session,
    conversation: &'a Conversation,
    file: Option<&'a str>,
    observe: F,
    position: Position,
    cwd: Option<&'a str>,
    history: History,
    /// By id, latest last: the call as it ran, or the error that the agent got for it.
    unanswered: HashMap<String, Vec<std::result::Result<Call, Json>>>,
    orphans: u64,
}

impl<F: FnMut(&Emission<'_>) -> Result<()>> Player<'_, F> {
    /// Whether this is a coding agent, whose hooks see no model call.
    fn is_hooked(&self) -> bool {
        self.conversation.agent.is_some()
    }

    async fn emit(&mut self, mut step: Step, tool: Option<&str>) -> Result<Effect> {
        if self.is_hooked() {
            step = crate::location::located(step, self.cwd);
        }
        let started = Instant::now();
        let outcome = self.session.emit(step).await;
        (self.observe)(&Emission {
            outcome: &outcome,
            elapsed: started.elapsed(),
            position: self.position,
            conversation: self.conversation,
            file: self.file,
            history: &self.history,
            tool,
        })?;
        self.history.update(&outcome)?;
        if outcome.proceeds() && !outcome.is_rewritten() {
            return Ok(Effect::Unchanged);
        }
        Ok(match outcome.into_target() {
            Ok(target) => Effect::Rewritten(target),
            Err(blocked) => Effect::Blocked(blocked.to_string().as_str().into()),
        })
    }

    fn remember(&mut self, message: Message<'_>) -> Result<()> {
        if !self.is_hooked() {
            let is_instruction = matches!(message.role, "system" | "developer");
            self.history.push(to_raw_value(&message)?, is_instruction);
        }
        Ok(())
    }

    async fn user(&mut self, content: &Json) -> Result<()> {
        let content = match self.emit(Step::input(content), None).await? {
            Effect::Unchanged => content.clone(),
            Effect::Rewritten(input) => content_of(&input),
            Effect::Blocked(error) => error,
        };
        self.remember(Message::new("user", &content))
    }

    async fn model(&mut self, recorded: &Response) -> Result<()> {
        let model = &self.conversation.model;
        let step = Step::pre_model_call(model, self.history.request());
        self.emit(step, None).await?;

        let step = Step::post_model_call(
            model,
            &recorded.content,
            &recorded.tool_calls,
            recorded.finish_reason(),
        );
        let effect = self.emit(step, None).await?;
        let response: Response = match &effect {
            Effect::Rewritten(response) => response.decode()?,
            _ => recorded.clone(),
        };
        self.remember(match &effect {
            Effect::Blocked(error) => Message::new("assistant", error),
            _ => Message {
                tool_calls: &response.tool_calls,
                ..Message::new("assistant", &response.content)
            },
        })?;

        if response.tool_calls.is_empty()
            && let Effect::Rewritten(output) =
                self.emit(Step::output(response.output()), None).await?
            && !matches!(effect, Effect::Blocked(_))
        {
            let message = to_raw_value(&Message::new("assistant", &content_of(&output)))?;
            self.history.replace_last(message);
        }
        self.call_tools(&recorded.tool_calls, response.tool_calls)
            .await
    }

    /// What follows from a model's response, without the call to the model.
    async fn act(&mut self, response: &Response) -> Result<()> {
        if response.tool_calls.is_empty() {
            self.emit(Step::output(response.output()), None).await?;
        }
        self.call_tools(&response.tool_calls, response.tool_calls.clone())
            .await
    }

    /// `calls` differ from `recorded` if the response was rewritten.
    async fn call_tools(&mut self, recorded: &[Call], mut calls: Vec<Call>) -> Result<()> {
        if calls.len() == recorded.len() {
            // The results name the recorded ids, even if a rewrite has masked them.
            for (call, recorded) in calls.iter_mut().zip(recorded) {
                call.id.clone_from(&recorded.id);
            }
        }
        let kept: HashSet<_> = calls.iter().map(|call| &call.id).collect();
        for removed in recorded.iter().filter(|call| !kept.contains(&call.id)) {
            let waiting = self.unanswered.entry(removed.id.clone()).or_default();
            waiting.push(Err("removed by a transform".into()));
        }
        for (index, call) in calls.into_iter().enumerate() {
            self.position.call = index;
            let id = call.id.clone();
            let step = Step::pre_tool_call(&id, &call.name, &call.args);
            let ran = match self.emit(step, Some(&call.name)).await? {
                Effect::Unchanged => Ok(call),
                Effect::Rewritten(args) => Ok(call.with_args(args)),
                Effect::Blocked(error) => Err(error),
            };
            self.unanswered.entry(id).or_default().push(ran);
        }
        Ok(())
    }

    async fn result(&mut self, result: &ToolResult) -> Result<()> {
        let ToolResult {
            id,
            value,
            is_error,
        } = result;
        let content = match self.unanswered.get_mut(id).and_then(Vec::pop) {
            Some(Ok(call)) => {
                let step = Step::post_tool_call(id, &call.name, &call.args, value, *is_error);
                match self.emit(step, Some(&call.name)).await? {
                    Effect::Unchanged => value.clone(),
                    Effect::Rewritten(instead) | Effect::Blocked(instead) => instead,
                }
            }
            Some(Err(error)) => error,
            None => {
                self.orphans += 1;
                value.clone()
            }
        };
        self.remember(Message {
            tool_call_id: Some(id),
            ..Message::new("tool", &content)
        })
    }
}

fn content_of(target: &Json) -> Json {
    target
        .get("content")
        .map_or_else(Json::null, JsonRef::to_json)
}
