//! Puts the texts of a reply through one stream gate for each choice.

use std::collections::{BTreeMap, HashMap};

use futures_util::FutureExt;
use hookcell::{Json, JsonRef, Point, Released, Session, StreamGate};

use super::part::Part;
use super::record_refusal;
use crate::gateway::Refusal;
use crate::models::call::Call;
use crate::models::fields::text;
use crate::models::reply::{Arrival, Malformed, Summary, ToolCall, is_label, kind};

/// What a part takes in memory beside its texts, roughly.
const PART_BYTES: usize = 256;

/// The start of a part, up to a byte of the text that came.
#[derive(Clone, Copy)]
pub struct Span {
    pub part: usize,
    pub end: usize,
}

/// For each call, the arguments of its steps after `post_model_call`. `None` if one was taken out.
pub type Arguments = Vec<Option<Vec<Json>>>;

pub struct Texts {
    session: Session,
    model: String,
    gates: BTreeMap<usize, StreamGate>,
    /// The gates know each part by its place here.
    pub parts: Vec<Part>,
    /// The latest part of each choice and name.
    named: HashMap<(usize, String), usize>,
    /// Those of them that have not ended, in an order that keeps names with one start together.
    open: BTreeMap<(usize, String), usize>,
    /// The asides of each choice by their text, so that one which every event repeats is judged once.
    asides: HashMap<(usize, String), usize>,
    bytes: usize,
}

impl Texts {
    pub fn new(session: &Session, model: &str) -> Self {
        Self {
            session: session.clone(),
            model: model.to_owned(),
            gates: BTreeMap::new(),
            parts: Vec::new(),
            named: HashMap::new(),
            open: BTreeMap::new(),
            asides: HashMap::new(),
            bytes: 0,
        }
    }

    /// The size of all texts.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    fn gate(&mut self, choice: usize) -> &mut StreamGate {
        (self.gates.entry(choice)).or_insert_with(|| self.session.stream(&self.model).in_one_step())
    }

    fn new_part(&mut self, bytes: usize) -> usize {
        self.bytes += PART_BYTES + bytes;
        self.parts.push(Part::default());
        self.parts.len() - 1
    }

    fn begin(&mut self, key: (usize, String)) -> usize {
        let part = self.new_part(key.1.len());
        self.open.insert(key.clone(), part);
        self.named.insert(key, part);
        part
    }

    /// All that a part has so far. The part begins here if it is new.
    pub fn so_far(&mut self, choice: usize, name: String) -> Span {
        let key = (choice, name);
        let part = self
            .named
            .get(&key)
            .copied()
            .unwrap_or_else(|| self.begin(key));
        let end = self.parts[part].received().len();
        Span { part, end }
    }

    /// Takes text of a part, and says how far the part has then come. An empty text has no span.
    pub fn add(
        &mut self,
        (choice, name): (usize, &str),
        kind: &str,
        arrival: Arrival,
        text: &str,
    ) -> Result<Option<Span>, Malformed> {
        if text.is_empty() {
            return Ok(None);
        }
        let mut part = self.so_far(choice, name.to_owned()).part;
        let (known, has_ended) = (self.parts[part].received(), self.parts[part].has_ended);
        let new = match arrival {
            Arrival::Piece if !has_ended => text,
            Arrival::Piece if kind == kind::TEXT => {
                return Err(Malformed("a text goes on after its end"));
            }
            // Reasoning may resume after some of the answer.
            Arrival::Piece => {
                part = self.begin((choice, name.to_owned()));
                text
            }
            Arrival::Copy if known.starts_with(text) => {
                return Ok(Some(Span {
                    part,
                    end: text.len(),
                }));
            }
            Arrival::Copy => match text.strip_prefix(known).filter(|_| !has_ended) {
                Some(more) => more,
                None => return Ok(self.aside(choice, kind, text)),
            },
        };
        self.bytes += new.len();
        self.parts[part].receive(new, arrival == Arrival::Piece);
        self.gate(choice).hold_part(&part.to_string(), kind, new);
        let end = self.parts[part].received().len();
        Ok(Some(Span { part, end }))
    }

    /// Takes a text that stands alone. An empty text has no span.
    pub fn aside(&mut self, choice: usize, kind: &str, text: &str) -> Option<Span> {
        if text.is_empty() {
            return None;
        }
        let key = (choice, text.to_owned());
        let part = self.asides.get(&key).copied().unwrap_or_else(|| {
            let part = self.new_part(text.len());
            self.parts[part].receive(text, false);
            self.gate(choice).hold_aside(&part.to_string(), kind, text);
            self.asides.insert(key, part);
            part
        });
        Some(Span {
            part,
            end: text.len(),
        })
    }

    /// Ends the parts of a choice whose names start with `prefix`.
    pub fn end(&mut self, choice: usize, prefix: &str) {
        let from = self.open.range((choice, prefix.to_owned())..);
        let within = from.take_while(|((of, name), _)| *of == choice && name.starts_with(prefix));
        for (key, part) in Vec::from_iter(within.map(|(key, part)| (key.clone(), *part))) {
            self.open.remove(&key);
            self.parts[part].end();
            if !self.parts[part].is_done() {
                self.gate(choice).hold_end(&part.to_string());
            }
        }
    }

    /// Judges the texts so far, where that is due.
    pub async fn release(&mut self) -> Result<(), Refusal> {
        for gate in self.gates.values_mut() {
            let released = gate.release().boxed().await.map_err(denied)?;
            take_releases(&mut self.parts, released);
        }
        Ok(())
    }

    /// Judges each choice as a whole, and releases the rest of every part.
    pub async fn finish(&mut self, summary: &Summary) -> Result<Arguments, Refusal> {
        let mut odd_names = Vec::new();
        for call in &summary.calls {
            if !is_label(&call.name) {
                odd_names.extend(self.aside(call.choice, kind::OTHER, &call.name));
            }
        }
        for choice in summary.finish_reasons.keys() {
            _ = self.gate(*choice);
        }
        let mut arguments = vec![None; summary.calls.len()];
        while let Some((choice, gate)) = self.gates.pop_first() {
            let steps = Vec::from_iter(calls_of(summary, choice).flat_map(|(_, call)| &call.steps));
            let reason = summary
                .finish_reasons
                .get(&choice)
                .copied()
                .unwrap_or("stop");
            let end = gate.finish(steps, reason).await.map_err(denied)?;
            take_releases(&mut self.parts, end.parts);
            let fits = take_arguments(&end.response, summary, choice, &mut arguments)
                && end.rest.is_empty()
                && text(end.response.view(), "finish_reason").is_some_and(|it| it == reason);
            if !fits {
                return Err(self.refuse_rewrite().await);
            }
        }
        self.parts.iter_mut().for_each(Part::end);
        if !(odd_names.iter()).all(|name| self.parts[name.part].keeps(name.end)) {
            return Err(self.refuse_rewrite().await);
        }
        Ok(arguments)
    }

    /// Records and refuses a reply whose rewrite has no place in its API.
    pub async fn refuse_rewrite(&self) -> Refusal {
        let why = "the policy changed a part of the model's reply that cannot be rewritten";
        record_refusal(&self.session, Point::PostModelCall, why).await;
        Refusal::denied(why)
    }

    /// Drops the gates of a reply whose end has a record already.
    pub fn discard(&mut self) {
        std::mem::take(&mut self.gates)
            .into_values()
            .for_each(StreamGate::discard);
    }

    /// Records that the reply broke off.
    pub async fn abort(&mut self) {
        if self.gates.is_empty() {
            _ = self.gate(0);
        }
        while let Some((_, gate)) = self.gates.pop_first() {
            drop(gate.abort().boxed().await);
        }
    }
}

/// The calls of a choice, with their numbers.
fn calls_of(summary: &Summary, choice: usize) -> impl Iterator<Item = (usize, &ToolCall)> {
    (summary.calls.iter().enumerate()).filter(move |(_, call)| call.choice == choice)
}

/// Reads a choice's `arguments` from its judged `response`. False if that has a call of its own.
fn take_arguments(
    response: &Json,
    summary: &Summary,
    choice: usize,
    arguments: &mut Arguments,
) -> bool {
    let listed = response
        .get("tool_calls")
        .into_iter()
        .flat_map(JsonRef::items);
    let mut listed = listed.peekable();
    for (number, call) in calls_of(summary, choice) {
        let mut kept = Vec::new();
        for step in &call.steps {
            let judged = listed.next_if(|it| is_call(*it, step));
            kept.extend(judged.and_then(|it| it.get("args")).map(JsonRef::to_json));
        }
        arguments[number] = (kept.len() == call.steps.len()).then_some(kept);
    }
    listed.next().is_none()
}

fn is_call(listed: JsonRef<'_>, call: &Call) -> bool {
    let has = |key, value: &str| {
        listed
            .get(key)
            .and_then(JsonRef::as_str)
            .is_some_and(|it| it == value)
    };
    has("id", &call.id) && has("name", &call.name)
}

fn take_releases(parts: &mut [Part], released: Vec<Released>) {
    for Released {
        part, text, ended, ..
    } in released
    {
        let part: usize = part.parse().expect("the gate gives back our own names");
        parts[part].release(&text, ended);
    }
}

fn denied(blocked: hookcell::Blocked) -> Refusal {
    Refusal::denied(format_args!("the model's reply was {blocked}"))
}
