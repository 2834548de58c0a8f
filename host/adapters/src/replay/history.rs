//! What the model would have been sent so far: with rewrites, and without what was blocked.
//!
//! Every request repeats the whole chat, so judging each in full takes quadratic time. Where no
//! interceptor's verdict can depend on it, a message that all of them have passed is left out. It
//! comes back for one request whenever a reversible masker has learnt a value.

use std::hash::{DefaultHasher, Hash, Hasher};

use hookcell::{Answer, Decision, Host, Json, JsonRef, Outcome, Point, Verdict};
use serde_json::value::RawValue;

use super::placeholders::{Placeholders, is_reversible_masker};

/// A chat is judged whole from this fraction of a size limit on, so that the limit refuses the same
/// request as it would live. A context holds the messages twice, and a guest copies them.
const LIMIT_FRACTION: usize = 8;

pub struct History {
    messages: Vec<Box<RawValue>>,
    /// Those that the next request holds, unless it holds all.
    pending: Vec<Pending>,
    /// The sum of [`hash`] over the others.
    passed_hash: u64,
    bytes: usize,
    /// From this many bytes on, every request holds all messages.
    whole_from: usize,
    /// Whether all messages so far are instructions.
    is_opening: bool,
    pin_next: bool,
    placeholders: Placeholders,
}

struct Pending {
    index: usize,
    /// It stays in every request, since it bears on how the others are judged.
    is_pinned: bool,
}

impl History {
    /// One whose every request holds all messages.
    pub fn whole() -> Self {
        Self {
            messages: Vec::new(),
            pending: Vec::new(),
            passed_hash: 0,
            bytes: 0,
            whole_from: 0,
            is_opening: true,
            pin_next: false,
            placeholders: Placeholders::default(),
        }
    }

    /// One whose requests hold no more than the interceptors of `host` need.
    pub fn needed_by(host: &Host) -> Self {
        let mut interceptors = host.interceptors();
        interceptors.retain(|one| one.acts_at(Point::PreModelCall));
        let (maskers, others): (Vec<_>, Vec<_>) =
            (interceptors.iter()).partition(|one| is_reversible_masker(one));
        if others.iter().any(|one| one.needs_whole_history()) {
            return Self::whole();
        }
        let maskers = maskers.iter().map(|one| one.config.name.clone());
        let memories = interceptors.iter().map(|one| one.config.memory_bytes);
        let limit = memories.fold(host.config().max_context_bytes, usize::min);
        Self {
            whole_from: limit / LIMIT_FRACTION,
            placeholders: Placeholders::of(maskers.collect()),
            ..Self::whole()
        }
    }

    pub fn push(&mut self, message: Box<RawValue>, is_instruction: bool) {
        self.pending.push(Pending {
            index: self.messages.len(),
            is_pinned: std::mem::take(&mut self.pin_next) || self.is_opening,
        });
        self.is_opening &= is_instruction;
        self.bytes += message.get().len();
        self.messages.push(message);
    }

    /// Replaces the message that was pushed last, before any request has held it.
    pub fn replace_last(&mut self, message: Box<RawValue>) {
        self.bytes += message.get().len();
        self.messages.pop();
        self.messages.push(message);
    }

    /// The messages of the next request.
    pub fn request(&self) -> Vec<&RawValue> {
        if self.is_whole() {
            return self.messages.iter().map(|message| &**message).collect();
        }
        let pending = self.pending.iter();
        pending.map(|one| &*self.messages[one.index]).collect()
    }

    /// A hash of the whole chat, if `rewritten` took the place of [`Self::request`].
    pub fn hash_with(&self, rewritten: &Json) -> u64 {
        let items = rewritten.view().items();
        if self.is_whole() {
            return items.enumerate().map(hash).fold(0, u64::wrapping_add);
        }
        let indexed = self.pending.iter().map(|one| one.index).zip(items);
        indexed.map(hash).fold(self.passed_hash, u64::wrapping_add)
    }

    /// Takes in the outcome of a step. A prompt's comes before its message is pushed.
    pub fn update(&mut self, outcome: &Outcome) -> serde_json::Result<()> {
        match outcome.record().interception_point {
            // A prompt that was let through with a warning may excuse its text in other messages.
            Point::Input => {
                let warns = |said: &Verdict| {
                    matches!(said.decision, Decision::Allow) && !said.warnings.is_empty()
                };
                self.pin_next = outcome.answers().iter().map(said).any(warns);
            }
            Point::PreModelCall => self.after_request(outcome)?,
            _ => {}
        }
        for answer in outcome.answers() {
            if !self.is_whole() && self.placeholders.has_learnt(answer, said(answer)) {
                self.forget_what_passed();
            }
        }
        Ok(())
    }

    fn forget_what_passed(&mut self) {
        let earlier = std::mem::take(&mut self.pending);
        let is_pinned = false;
        self.pending =
            Vec::from_iter((0..self.messages.len()).map(|index| Pending { index, is_pinned }));
        for one in earlier {
            self.pending[one.index].is_pinned = one.is_pinned;
        }
        self.passed_hash = 0;
    }

    fn is_whole(&self) -> bool {
        self.bytes >= self.whole_from
    }

    fn after_request(&mut self, outcome: &Outcome) -> serde_json::Result<()> {
        let rewritten = outcome.target().filter(|_| outcome.is_rewritten());
        let rewritten: Option<Vec<Box<RawValue>>> = rewritten.map(Json::decode).transpose()?;
        if self.is_whole() {
            if let Some(messages) = rewritten {
                self.messages = messages;
            }
            return Ok(());
        }
        let passed = self.passed(outcome);
        for (one, message) in self.pending.iter().zip(rewritten.into_iter().flatten()) {
            self.messages[one.index] = message;
        }
        let mut passed = passed.into_iter();
        self.pending.retain(|_| {
            let hash = passed.next().flatten();
            self.passed_hash = self.passed_hash.wrapping_add(hash.unwrap_or(0));
            hash.is_none()
        });
        Ok(())
    }

    /// For each pending message, its hash if it can be left out from now on.
    fn passed(&self, outcome: &Outcome) -> Vec<Option<u64>> {
        let Some(rewrites) = proposed_rewrites(outcome) else {
            return Vec::new();
        };
        let mut rewrites = Vec::from_iter(rewrites.iter().map(|all| all.view().items()));
        let passed = |one: &Pending| {
            let versions = Vec::from_iter(rewrites.iter_mut().map(Iterator::next));
            if one.is_pinned {
                return None;
            }
            let message = Json::parse(self.messages[one.index].get()).ok()?;
            let own = hash((one.index, message.view()));
            let is_kept = |version: &Option<JsonRef<'_>>| {
                version.is_some_and(|version| hash((one.index, version)) == own)
            };
            versions.iter().all(is_kept).then_some(own)
        };
        self.pending.iter().map(passed).collect()
    }
}

/// What an interceptor said, even if it only watches.
fn said(answer: &Answer) -> &Verdict {
    answer.watched.as_deref().unwrap_or(&answer.verdict)
}

/// The messages as each interceptor that objected would have them. `None` if an interceptor failed
/// or none was asked, since it is then not known which messages pass.
fn proposed_rewrites(outcome: &Outcome) -> Option<Vec<&Json>> {
    let mut rewrites = Vec::new();
    for answer in outcome.answers() {
        match &said(answer).decision {
            Decision::Allow if answer.substituted_for.is_none() => {}
            Decision::Transform(it) if it.path() == "$target" => rewrites.push(it.value()),
            _ => return None,
        }
    }
    (!outcome.answers().is_empty()).then_some(rewrites)
}

fn hash((index, message): (usize, JsonRef<'_>)) -> u64 {
    let mut hasher = DefaultHasher::new();
    (index, message.canonical()).hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests;
