//! Judges each prompt, attachment and result once, and treats it the same way on every later turn.

mod identity;
mod message;

use hookcell::{Session, SessionError};
use serde::{Deserialize, Serialize};

use self::identity::Turn;
use super::decision::{Decision, Refused, WITHHELD_MESSAGE};
use super::emit::{Cause, Stop};
use crate::gateway::Refusal;
use crate::gateway::history::{Key, Memory};
use crate::models::call::Call;
use crate::models::request::Request;

/// How many digits of a digest an entry keeps, to tell whether something is still the same.
const STAMP: usize = 12;

/// What is remembered of a turn.
#[derive(Clone, Serialize, Deserialize)]
struct Entry {
    decision: Decision,
    /// The policy that it was judged under.
    policy: String,
    /// If the requests with it were all denied at `pre_model_call`: what the last one ended with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unsent: Option<String>,
}

#[derive(Default)]
struct State {
    entry: Option<Entry>,
    /// Whether the session had not seen it before this request.
    is_new: bool,
    /// Whether `entry` is unsaved. It is then saved only if the request goes upstream.
    is_tentative: bool,
}

pub struct Turns<'a> {
    session: &'a Session,
    turns: Vec<Turn>,
    /// One for each turn.
    states: Vec<State>,
    policy: String,
    /// Stands for the last turn. A retry has the same one, and a conversation that moved on does not.
    ending: String,
}

impl<'a> Turns<'a> {
    pub fn new(
        session: &'a Session,
        memory: &Memory<'_>,
        request: &Request,
        stored_calls: &[Call],
    ) -> Self {
        let turns = identity::turns(memory, request, stored_calls);
        let stamp = |key: Key| key.name()[..STAMP].to_owned();
        Self {
            session,
            states: Vec::new(),
            policy: stamp(memory.key("policy").with(session.policy_digest()).finish()),
            ending: turns.last().map(|turn| stamp(turn.key)).unwrap_or_default(),
            turns,
        }
    }

    /// The entries that [`Self::judge`] needs loaded.
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        let keys = self
            .turns
            .iter()
            .flat_map(|turn| [Some(turn.key), turn.text_key]);
        keys.flatten()
    }

    /// Judges what is new, message by message, and rewrites `request`.
    pub async fn judge(
        &mut self,
        memory: &mut Memory<'_>,
        request: &mut Request,
    ) -> Result<(), Refusal> {
        self.states = self
            .turns
            .iter()
            .map(|turn| self.recall(memory, turn))
            .collect();
        let numbers = Vec::from_iter(0..self.turns.len());
        let messages = numbers.chunk_by(|a, b| self.turns[*a].message == self.turns[*b].message);
        for message in Vec::from_iter(messages) {
            self.judge_message(memory, &request.parts, message).await?;
        }
        for (turn, state) in self.turns.iter().zip(&self.states) {
            let entry = state
                .entry
                .as_ref()
                .expect("each turn was recalled or judged");
            entry.decision.apply(&mut request.parts[turn.part])?;
        }
        Ok(())
    }

    /// A turn that has moved is saved again in its new place.
    fn recall(&self, memory: &Memory<'_>, turn: &Turn) -> State {
        let is_last = self
            .turns
            .last()
            .is_some_and(|last| last.message == turn.message);
        let placed: Option<Entry> = memory.get(turn.key);
        let moved = || memory.get(turn.text_key.filter(|_| !is_last)?);
        let is_placed = placed.is_some();
        let entry = placed.or_else(moved);
        State {
            is_new: entry.is_none(),
            is_tentative: !is_placed && entry.is_some(),
            entry,
        }
    }

    /// Whether a request that ended with `ending` has been followed by more, after this turn.
    fn has_moved_on(&self, number: usize, ending: &str) -> bool {
        ending != self.ending && number + 1 < self.turns.len()
    }

    fn refused(&self, number: usize) -> Option<&Refused> {
        match &self.states[number].entry.as_ref()?.decision {
            Decision::Refused(refused) => Some(refused),
            _ => None,
        }
    }

    /// The latest turns are judged again under a new policy, or else a prompt that has passed once
    /// could be sent for ever. A refused one is judged again when it is retried.
    fn needs_judging(&self, number: usize) -> bool {
        let Some(entry) = &self.states[number].entry else {
            return true;
        };
        match &entry.decision {
            Decision::Refused(refused) => !self.has_moved_on(number, &refused.ending),
            // A message that the client has gone back to is refused or passed, and not withheld.
            Decision::Replaced(_) => {
                !self.turns[number].is_result && number + 1 == self.turns.len()
            }
            _ => self.turns[number].is_latest && entry.policy != self.policy,
        }
    }

    /// Whether a person has said no to this turn, under the policy in force.
    fn was_rejected(&self, number: usize) -> bool {
        let entry = self.states[number].entry.as_ref();
        entry.is_some_and(|entry| entry.policy == self.policy)
            && self
                .refused(number)
                .is_some_and(|it| it.cause == Cause::Person)
    }

    async fn decide_each(
        &mut self,
        memory: &mut Memory<'_>,
        numbers: &[usize],
        decisions: Vec<Decision>,
    ) -> Result<(), SessionError> {
        for (&number, decision) in numbers.iter().zip(decisions) {
            self.decide(memory, number, decision).await?;
        }
        Ok(())
    }

    /// Saves a decision whatever becomes of the request, so that a retry asks nobody twice.
    async fn decide(
        &mut self,
        memory: &mut Memory<'_>,
        number: usize,
        decision: Decision,
    ) -> Result<(), SessionError> {
        self.set(number, decision);
        self.save(memory, number).await
    }

    /// What a fault withholds stays withheld only if the request goes upstream that way.
    async fn withhold(
        &mut self,
        memory: &mut Memory<'_>,
        number: usize,
        decision: Decision,
        stop: &Stop,
    ) -> Result<(), SessionError> {
        self.set(number, decision);
        match stop.cause {
            Cause::Fault => Ok(()),
            _ => self.save(memory, number).await,
        }
    }

    /// A mask that was made once stays as it is, unless the turn is now denied.
    fn set(&mut self, number: usize, decision: Decision) {
        let state = &mut self.states[number];
        let (earlier, unsent) = state
            .entry
            .take()
            .map(|it| (it.decision, it.unsent))
            .unzip();
        let decision = match (earlier, decision) {
            (Some(masked @ Decision::Rewritten(_)), Decision::Passed | Decision::Rewritten(_)) => {
                masked
            }
            (_, decision) => decision,
        };
        state.is_tentative = true;
        state.entry = Some(Entry {
            decision,
            policy: self.policy.clone(),
            unsent: unsent.flatten(),
        });
    }

    async fn save(&mut self, memory: &mut Memory<'_>, number: usize) -> Result<(), SessionError> {
        let (turn, state) = (&self.turns[number], &mut self.states[number]);
        state.is_tentative = false;
        memory.put(turn.key, &state.entry).await?;
        match turn.text_key.filter(|_| !turn.is_text_key_taken) {
            Some(key) => {
                let entry = state.entry.clone().map(|entry| Entry {
                    unsent: None,
                    ..entry
                });
                memory.put(key, &entry).await
            }
            None => Ok(()),
        }
    }

    /// After a deny at `pre_model_call`: withholds what earlier requests that were denied there have
    /// left in the history, and says whether there was any.
    pub fn withhold_unsent(&mut self, request: &mut Request) -> bool {
        let mut any = false;
        for number in 0..self.turns.len() {
            let unsent = self.states[number]
                .entry
                .as_ref()
                .and_then(|it| it.unsent.as_ref());
            if unsent.is_some_and(|ending| self.has_moved_on(number, ending)) {
                self.set(number, Decision::withheld_message());
                request.parts[self.turns[number].part].replace(WITHHELD_MESSAGE);
                any = true;
            }
        }
        any
    }

    /// The request was denied at `pre_model_call`, and what is new in it may be the cause.
    pub async fn note_unsent(&mut self, memory: &mut Memory<'_>) -> Result<(), SessionError> {
        for number in 0..self.turns.len() {
            let state = &mut self.states[number];
            let is_suspect = state.is_new && !state.is_tentative && self.turns[number].is_latest;
            if let Some(entry) = state.entry.as_mut().filter(|_| is_suspect) {
                entry.unsent = Some(self.ending.clone());
                self.save(memory, number).await?;
            }
        }
        Ok(())
    }

    /// The request goes upstream, which settles how each of its turns does from now on.
    pub async fn note_sent(&mut self, memory: &mut Memory<'_>) -> Result<(), SessionError> {
        for number in 0..self.turns.len() {
            let state = &mut self.states[number];
            let was_unsent = state
                .entry
                .as_mut()
                .and_then(|it| it.unsent.take())
                .is_some();
            if was_unsent || state.is_tentative {
                self.save(memory, number).await?;
            }
        }
        Ok(())
    }
}
