//! One line of the log, as the Activity view shows it.

use hookcell::audit::Action;
use hookcell::{DecisionKind, Point};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::history::{Class, Entry, Key, LoggedVerdict, Objection};
use crate::overview::profile_rule;

/// A row of the list.
#[derive(Serialize)]
pub struct Emission {
    key: String,
    id: String,
    time: Timestamp,
    agent: Option<String>,
    project: Option<String>,
    session: String,
    sequence: i64,
    point: Point,
    tool: Option<String>,
    decision: Class,
    action: Action,
    enforced: bool,
    reason: Option<String>,
    message: Option<String>,
    /// Those that objected.
    guards: Vec<String>,
    answered_by: Option<String>,
}

impl Emission {
    pub fn new(entry: &Entry) -> Self {
        let (record, objections) = (&entry.record, Objection::all_of(entry));
        Self {
            key: Key::of(entry).to_string(),
            id: entry.id.clone(),
            time: entry.time,
            agent: entry.agent.clone(),
            project: entry.project.clone(),
            session: record.session_id.clone(),
            sequence: record.sequence,
            point: record.interception_point,
            tool: entry.tool.clone(),
            decision: entry.class(),
            action: entry.effect(),
            enforced: entry.effect() != Action::Passed || entry.unenforced().is_none(),
            reason: record.verdict.reason.clone(),
            message: record.verdict.message.clone(),
            guards: objections.into_iter().filter_map(|one| one.guard).collect(),
            answered_by: answered_by(entry).map(str::to_owned),
        }
    }
}

/// A row, opened.
#[derive(Serialize)]
pub struct Details {
    #[serde(flatten)]
    emission: Emission,
    profile: String,
    /// How the profile got from the guards' verdicts to its own.
    combined: String,
    verdicts: Vec<GuardVerdict>,
    /// How many guards had no turn, because the result was settled.
    not_run: u64,
    resolved_by: Option<String>,
    line: Value,
}

#[derive(Serialize)]
struct GuardVerdict {
    #[serde(flatten)]
    verdict: LoggedVerdict,
    decided: bool,
    micros: Option<u64>,
}

impl Details {
    /// `None` if `line` is no entry.
    pub fn new(line: &[u8]) -> Option<Self> {
        let entry = Entry::read(line)?;
        let line: Value = serde_json::from_slice(line).ok()?;
        let record = &entry.record;
        let profile = line["record"]["composition"]["profile"].as_str();
        let profile = profile.unwrap_or_default().to_owned();
        let bound = line["record"]["interceptors_registered"].as_u64();
        let verdicts = record.verdicts.iter().enumerate();
        let verdicts = verdicts.map(|(place, verdict)| GuardVerdict {
            verdict: verdict.clone(),
            decided: record.decided_by == Some(place),
            micros: line["timings"]["interceptors_us"][place].as_u64(),
        });
        let verdicts = Vec::from_iter(verdicts);
        Some(Self {
            emission: Emission::new(&entry),
            combined: combined(&entry, &profile),
            profile,
            not_run: bound.unwrap_or(0).saturating_sub(verdicts.len() as u64),
            verdicts,
            // The contract records a question that still waits as a rejection.
            resolved_by: record.resolved_by.clone().filter(|_| !entry.is_pending()),
            line,
        })
    }
}

fn answered_by(entry: &Entry) -> Option<&str> {
    entry.approval.as_ref()?.by.as_deref()
}

fn combined(entry: &Entry, profile: &str) -> String {
    let record = &entry.record;
    if record.verdicts.is_empty() {
        return "No guard was asked: Hookcell itself gave the verdict.".to_owned();
    }
    let winner = record.decided_by.and_then(|at| record.verdicts.get(at));
    let mut sentences = vec![format!("{profile} {}.", profile_rule(profile))];
    sentences.push(match winner.and_then(|one| one.name.as_ref()) {
        Some(name) if record.resolved_by.is_some() => format!("Here {name} asked for approval."),
        Some(name) => format!("Here {name} decided."),
        None if record.verdict.decision == DecisionKind::Deny => {
            "No single guard decided: Hookcell itself denied the step.".to_owned()
        }
        None if entry.objections().next().is_some() => "No single guard decided.".to_owned(),
        None => "No guard that enforces objected.".to_owned(),
    });
    sentences.extend(match (record.resolved_by.as_deref(), answered_by(entry)) {
        _ if entry.is_pending() => Some("The agent was told to try again later.".to_owned()),
        (Some("approval"), by) => Some(format!("It was approved by {}.", by.unwrap_or("a person"))),
        (Some(_), Some(by)) => Some(format!("It was rejected by {by}.")),
        (Some(_), None) => Some("It was not approved.".to_owned()),
        (None, _) => None,
    });
    if entry.unenforced().is_some() {
        sentences.push("An objection under evaluate_only was recorded, and not acted on.".into());
    }
    sentences.join(" ")
}
