//! What the state store keeps of a deferred question, beside its entries in the queue.
//!
//! A ticket leads from an action's fingerprint to its latest question. It counts only while that
//! question's slot exists, so one swap that removes the slot uses up a yes. A roster lists a session's
//! questions, to bound them.

use std::time::Duration;

use hookcell_core::{BoxError, Context, Decision, Verdict};
use serde::{Deserialize, Serialize};

use super::fingerprint;
use super::objections::{Edit, Objections};
use super::question::Question;
use crate::approval::queue::{LEASE, WAITING, withdraw};
use crate::files::MIB;
use crate::state::{Owner, State, StateError};

/// Named as an owner of payload, since a ticket can hold an approver's edit.
const TICKETS: Owner<'static> = Owner {
    name: "host:approval-tickets",
    quota: 256 * MIB,
};
const ROSTERS: Owner<'static> = Owner {
    name: "host:question-rosters",
    quota: 16 * MIB,
};
const FORMAT: u32 = 1;

/// A roster must outlast earlier questions too, which another layer may have given more time.
const MIN_ROSTER_TTL: Duration = Duration::from_hours(24);

#[derive(Serialize, Deserialize)]
struct Ticket {
    format: u32,
    id: String,
    shown: Vec<Objections>,
}

/// The resolution in a question's slot.
#[derive(Deserialize)]
pub(super) struct Reply {
    pick: Option<usize>,
    verdict: Option<Verdict>,
    pub by: Option<String>,
}

impl Reply {
    pub fn rejection(&self) -> Option<&Verdict> {
        self.verdict.as_ref().filter(|verdict| !verdict.permits())
    }

    /// Gives a pick to the consultation that proposed it, and an approver's own value to the last one,
    /// whose context they saw. `None` if the reply does not fit.
    fn add_edit_to(&self, shown: &mut [Objections]) -> Option<()> {
        if let Some(number) = self.pick {
            let (place, index) = shown.iter().enumerate().find_map(|(place, one)| {
                Some((place, one.numbers.iter().position(|it| *it == number)?))
            })?;
            shown[place].edit = Some(Edit::Pick(index));
        } else if let Decision::Transform(_) = self.verdict.as_ref()?.decision {
            shown.last_mut()?.edit = self.verdict.clone().map(Edit::Rewrite);
        }
        Some(())
    }
}

/// What the store has from earlier tries of an action. Without a live question, nothing was shown.
#[derive(Default)]
pub(super) struct Earlier {
    action: String,
    session: String,
    /// The ticket and the slot as they were read, to swap against.
    ticket: Option<String>,
    slot: Option<String>,
    pub id: String,
    pub shown: Vec<Objections>,
    pub reply: Option<Reply>,
}

pub(super) enum Issued {
    New,
    /// The same action was tried at the same moment, and this is its question.
    ByAnother(String),
    TooMany,
}

impl Earlier {
    pub async fn find(state: &State, policy: &str, context: &Context) -> Result<Self, BoxError> {
        let action = fingerprint::action(policy, context);
        let mut earlier = Self {
            ticket: state.get(TICKETS.global(), &action).await?,
            action,
            session: fingerprint::session(context),
            ..Self::default()
        };
        let Some(mut ticket) = earlier.ticket.as_deref().map(parse).transpose()? else {
            return Ok(earlier);
        };
        earlier.slot = state.get(Owner::SLOTS.global(), &ticket.id).await?;
        match earlier.slot.as_deref() {
            None => return Ok(earlier),
            Some(WAITING) => {}
            Some(answer) => {
                let reply = serde_json::from_str::<Reply>(answer).ok();
                let reply = reply.filter(|it| it.add_edit_to(&mut ticket.shown).is_some());
                earlier.reply = Some(reply.ok_or("a stored answer is damaged")?);
            }
        }
        (earlier.id, earlier.shown) = (ticket.id, ticket.shown);
        Ok(earlier)
    }

    /// How many edits the yes comes with.
    pub fn edits(&self) -> usize {
        self.shown.iter().filter(|one| one.edit.is_some()).count()
    }

    /// Takes the yes. Of several tries, on any hosts, only one gets `true`.
    pub async fn use_up(&self, state: &State) -> Result<bool, StateError> {
        let (slots, slot) = (Owner::SLOTS.global(), self.slot.as_deref());
        let is_taken = slot.is_some()
            && state
                .compare_and_swap(slots, &self.id, slot, None, None)
                .await?;
        if is_taken {
            let ticket = self.ticket.as_deref();
            let removal =
                state.compare_and_swap(TICKETS.global(), &self.action, ticket, None, None);
            // It would expire anyway.
            removal.await.ok();
        }
        Ok(is_taken)
    }

    /// Opens `question`, in place of the earlier one.
    pub async fn replace(&self, state: &State, question: &Question) -> Result<Issued, BoxError> {
        if self.slot.is_some() {
            withdraw(state, &self.id).await;
        }
        let issued = self.issue(state, question).await;
        if !matches!(issued, Ok(Issued::New)) {
            withdraw(state, &question.pending.id).await;
        }
        issued
    }

    /// The slot comes first, so that a ticket never looks stale, and the request last, so that only the
    /// question which got the ticket is listed. If the asker is killed on the way, the slot soon expires.
    async fn issue(&self, state: &State, question: &Question) -> Result<Issued, BoxError> {
        let (id, slots) = (&question.pending.id, Owner::SLOTS.global());
        let open = |old, ttl| state.compare_and_swap(slots, id, old, Some(WAITING), Some(ttl));
        if !open(None, LEASE).await? {
            return Err("another question has the same id".into());
        }
        if let Some(other) = self.take_ticket(state, question).await? {
            return Ok(Issued::ByAnother(other));
        }
        if !self.join_roster(state, question).await? {
            return Ok(Issued::TooMany);
        }
        question.pending.store(state, question.timeout).await?;
        open(Some(WAITING), question.timeout).await?;
        Ok(Issued::New)
    }

    /// Returns the id of another question, if that has taken the action's ticket meanwhile.
    async fn take_ticket(
        &self,
        state: &State,
        question: &Question,
    ) -> Result<Option<String>, BoxError> {
        let ticket = serde_json::to_string(&Ticket {
            format: FORMAT,
            id: question.pending.id.clone(),
            shown: question.shown.clone(),
        })?;
        let (space, ttl) = (
            TICKETS.global(),
            question.timeout + question.answer_ttl + LEASE,
        );
        let mut old = self.ticket.clone();
        while !state
            .compare_and_swap(
                space,
                &self.action,
                old.as_deref(),
                Some(&ticket),
                Some(ttl),
            )
            .await?
        {
            old = state.get(space, &self.action).await?;
            if let Some(other) = &old {
                return Ok(Some(parse(other)?.id));
            }
        }
        Ok(None)
    }

    /// Says whether the session had room for another waiting question.
    async fn join_roster(&self, state: &State, question: &Question) -> Result<bool, StateError> {
        let space = ROSTERS.global();
        loop {
            let old = state.get(space, &self.session).await?;
            let mut waiting = Vec::new();
            for id in old.iter().flat_map(|ids| ids.split(' ')) {
                if state.get(Owner::SLOTS.global(), id).await?.as_deref() == Some(WAITING) {
                    waiting.push(id);
                }
            }
            if waiting.len() >= question.max_pending {
                return Ok(false);
            }
            waiting.push(&question.pending.id);
            let (new, ttl) = (waiting.join(" "), question.timeout.max(MIN_ROSTER_TTL));
            let swap =
                state.compare_and_swap(space, &self.session, old.as_deref(), Some(&new), Some(ttl));
            if swap.await? {
                return Ok(true);
            }
        }
    }
}

fn parse(text: &str) -> Result<Ticket, &'static str> {
    let ticket = serde_json::from_str::<Ticket>(text).ok();
    let ticket = ticket.filter(|ticket| ticket.format == FORMAT);
    ticket.ok_or("a question was asked by a newer Hookcell: upgrade this one")
}
