//! Judges the tool calls of a whole reply, and says what becomes of each.

use std::collections::HashSet;

use hookcell::{Json, JsonKind, Point, Session, Step, printable};

use super::record_refusal;
use super::texts::Arguments;
use crate::gateway::history::Memory;
use crate::gateway::{self, Api, Refusal, hosted};
use crate::models::call::{Call, ToolEvent};
use crate::models::fields::text;
use crate::models::reply::{Fate, Format, Summary, ToolCall, stand_in};

const PREFIX: &str = "Hookcell: ";
const UNREADABLE: &str = "it is cut short, or its arguments are no valid JSON object";
const UNWRITABLE: &str = "its arguments were rewritten to what this type of call cannot hold";

pub struct Decisions {
    /// One for each call.
    pub fates: Vec<Fate>,
    /// The steps of the calls that the client gets, as it gets them.
    pub passed: Vec<Call>,
}

pub async fn judge(
    exchange: &gateway::Call,
    format: &dyn Format,
    summary: &Summary,
    arguments: Arguments,
) -> Result<Decisions, Refusal> {
    let session = &exchange.session;
    let answered = judge_results(session, summary).await?;
    let (mut fates, mut passed) = (Vec::new(), Vec::new());
    for (number, (call, arguments)) in summary.calls.iter().zip(arguments).enumerate() {
        let can_carry = |arguments: &[Json]| format.can_carry(number, arguments);
        let fate = match judge_call(session, call, arguments, can_carry).await {
            Ok(fate) => fate,
            // The upstream has run it, and its result cannot stay without it.
            Err(why) if answered.contains(&*call.id) => {
                return Err(Refusal::denied(notice(session, call, &why).await));
            }
            Err(why) => {
                let notice = format!("{PREFIX}{}", notice(session, call, &why).await);
                match exchange.answers_unknown_tools && !call.id.is_empty() {
                    true => Fate::StandIn(notice),
                    false if exchange.parses_text => Fate::Refuse(notice),
                    false => Fate::Drop(notice),
                }
            }
        };
        let steps = call.steps.iter().cloned();
        match &fate {
            Fate::Pass => passed.extend(steps),
            Fate::Rewrite(new) => passed.extend(
                steps
                    .zip(new)
                    .map(|(step, args)| step.with_args(args.clone())),
            ),
            Fate::StandIn(notice) => passed.push(stand_in::call(&call.id, notice)),
            Fate::Drop(_) | Fate::Refuse(_) => {}
        }
        fates.push(fate);
    }
    // Messages has no place for a refusal, so the client would get nothing at all.
    if let (Api::Messages, Some(Fate::Refuse(notice))) = (exchange.api, fates.first())
        && fates.iter().all(Fate::is_refusal)
    {
        return Err(Refusal::denied(notice.trim_start_matches(PREFIX)));
    }
    Ok(Decisions { fates, passed })
}

/// How a call goes on, or else words that start with "blocked".
async fn judge_call(
    session: &Session,
    call: &ToolCall,
    arguments: Option<Vec<Json>>,
    can_carry: impl Fn(&[Json]) -> bool,
) -> Result<Fate, String> {
    if call.steps.is_empty() {
        return refuse(session, UNREADABLE).await;
    }
    let arguments = arguments.ok_or("blocked: the policy took it out of the reply")?;
    let mut judged = Vec::new();
    for (step, args) in call.steps.iter().zip(arguments) {
        let outcome = session
            .emit(Step::pre_tool_call(&step.id, &step.name, args))
            .await;
        judged.push(
            outcome
                .into_target()
                .map_err(|blocked| blocked.to_string())?,
        );
    }
    if !call.copies_differ && call.steps.iter().map(|step| &step.args).eq(&judged) {
        return Ok(Fate::Pass);
    }
    let are_objects = judged
        .iter()
        .all(|args| args.view().kind() == JsonKind::Object);
    match are_objects && can_carry(&judged) {
        true => Ok(Fate::Rewrite(judged)),
        false => refuse(session, UNWRITABLE).await,
    }
}

async fn refuse(session: &Session, why: &str) -> Result<Fate, String> {
    let message = format!("a tool call cannot go on: {why}");
    let passes = record_refusal(session, Point::PreToolCall, &message).await;
    passes
        .then_some(Fate::Pass)
        .ok_or_else(|| format!("blocked: {why}"))
}

/// What the user and the model are told of a denied call. A guard's message may quote the arguments,
/// so it is judged at `output` like any other text for the client.
async fn notice(session: &Session, call: &ToolCall, why: &str) -> String {
    let start = format!("the call of `{}` was", printable(&call.name));
    let outcome = session.emit(Step::output(format!("{start} {why}"))).await;
    let judged = outcome
        .target()
        .and_then(|target| text(target.view(), "content"));
    judged.unwrap_or_else(|| format!("{start} blocked by the policy"))
}

/// Judges the results of the tools that ran upstream. Returns the ids of their calls.
async fn judge_results<'a>(
    session: &Session,
    summary: &'a Summary,
) -> Result<HashSet<&'a str>, Refusal> {
    let mut calls = Vec::from_iter(summary.calls.iter().flat_map(|call| &call.steps));
    let mut results = Vec::new();
    for event in &summary.hosted {
        match event {
            ToolEvent::Call(call) => calls.push(call),
            ToolEvent::Result(result) => results.push(result),
        }
    }
    if !results.is_empty() {
        let mut memory = Memory::new(session);
        hosted::judge(session, &mut memory, &calls, &results, "the model's reply").await?;
        memory.finish().await?;
    }
    Ok(results.iter().map(|result| &*result.id).collect())
}
