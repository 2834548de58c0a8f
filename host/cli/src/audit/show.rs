//! `hookcell audit show`

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use hookcell::audit::{Action, Reader};
use hookcell::{DecisionKind, HostError, Json, Mode, printable};
use hookcell_adapters::history::{Entry, LoggedRecord, LoggedVerdict};
use jiff::Timestamp;

use crate::terminal;

#[derive(clap::Args)]
pub struct Options {
    /// Only this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this combined decision. `deny` also finds a rewrite that the agent could only block
    #[arg(long, value_parser = ["allow", "transform", "deny"])]
    decision: Option<String>,
    /// Only where the hook or the proxy did this
    #[arg(long, value_parser = action_parser())]
    action: Option<String>,
    /// Only where this interceptor denied, rewrote, gave a reason or failed
    #[arg(long, value_name = "NAME")]
    interceptor: Option<String>,
    /// From this time on: 2026-03-01T09:00:00Z, a date (UTC), or how long ago, such as 90m or 2d
    #[arg(long, value_name = "TIME", value_parser = hookcell_adapters::time::parse)]
    since: Option<Timestamp>,
    /// Before this time, in the same forms
    #[arg(long, value_name = "TIME", value_parser = hookcell_adapters::time::parse)]
    until: Option<Timestamp>,
    /// Print the lines as JSON
    #[arg(long)]
    json: bool,
}

fn action_parser() -> PossibleValuesParser {
    PossibleValuesParser::new(Action::ALL.iter().map(|action| action.as_str()))
}

impl Options {
    fn admit(
        &self,
        Entry {
            time,
            record,
            action,
            ..
        }: &Entry,
    ) -> bool {
        let is_notable = |verdict: &LoggedVerdict| {
            verdict.decision != DecisionKind::Allow
                || verdict.reason.is_some()
                || verdict.substituted_for.is_some()
        };
        self.session
            .as_ref()
            .is_none_or(|id| *id == record.session_id)
            && self.decision.as_ref().is_none_or(|decision| {
                decision == record.verdict.decision.as_str()
                    || (decision == "deny" && action.is_some_and(Action::denies))
            })
            && (self.action.is_none() || self.action.as_deref() == action.map(Action::as_str))
            && (self.interceptor.is_none()
                || record
                    .verdicts
                    .iter()
                    .any(|verdict| verdict.name == self.interceptor && is_notable(verdict)))
            && self.since.is_none_or(|since| *time >= since)
            && self.until.is_none_or(|until| *time < until)
    }
}

pub fn run(log: Reader, options: &Options) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    for line in log {
        let line = line?;
        let json = String::from_utf8(line.bytes)
            .ok()
            .and_then(|text| Json::parse(text).ok());
        match json.and_then(|json| Some((json.decode::<Entry>().ok()?, json))) {
            None => terminal::warn(&format!(
                "{}: line {} is no audit entry",
                line.file.display(),
                line.number
            )),
            Some((logged, _)) if !options.admit(&logged) => {}
            Some((_, json)) if options.json => {
                hookcell_adapters::json::write_line(&mut out, &json)?
            }
            Some((logged, _)) => writeln!(out, "{}", printable(&summary(&logged)))?,
        }
    }
    Ok(out.flush()?)
}

/// A policy's reason speaks for itself. The host's are few, so its message says what happened.
fn cause(verdict: &LoggedVerdict) -> Option<String> {
    let reason = verdict.reason.as_ref()?;
    Some(match &verdict.message {
        Some(message) if HostError::misleads(reason) => message.clone(),
        Some(message) if HostError::from_reason(reason).is_some() => {
            format!("{reason} ({message})")
        }
        _ => reason.clone(),
    })
}

/// As in "[blocked Bash 3f9c01ab]", for a step that the adapter did not simply pass.
fn handling(entry: &Entry) -> Option<String> {
    let action = entry.action.filter(|action| *action != Action::Passed)?;
    let parts = [
        Some(action.as_str()),
        entry.tool.as_deref(),
        Some(&entry.id),
    ];
    Some(format!(
        "[{}]",
        Vec::from_iter(parts.into_iter().flatten()).join(" ")
    ))
}

/// How the question ended, as in "(approval by dana)".
fn resolution(entry: &Entry) -> Option<String> {
    let outcome = entry.record.resolved_by.as_ref()?;
    let note = entry.approval.clone().unwrap_or_default();
    Some(match note.by {
        _ if note.pending => "(pending)".to_owned(),
        Some(name) => format!("({outcome} by {name})"),
        None => format!("({outcome})"),
    })
}

fn summary(entry: &Entry) -> String {
    let Entry { time, record, .. } = entry;
    let LoggedRecord {
        interception_point: point,
        session_id,
        sequence,
        verdict,
        ..
    } = record;
    let decider = record
        .decided_by
        .and_then(|index| record.verdicts.get(index)?.name.as_ref());
    let passed_over = record
        .verdicts
        .iter()
        .filter(|verdict| verdict.substituted_for.is_some())
        .filter_map(|verdict| verdict.name.as_ref());
    let details = [
        cause(verdict),
        decider.map(|name| format!("by {name}")),
        resolution(entry),
        (record.mode == Mode::EvaluateOnly).then(|| "(evaluate_only)".to_owned()),
    ];
    let details: Vec<String> = details
        .into_iter()
        .flatten()
        .chain(passed_over.map(|name| format!("({name} failed, passed over)")))
        .chain(handling(entry))
        .collect();
    let line = format!(
        "{time:.3}  {session_id} #{sequence:<3} {:<15}  {:<9}  {}",
        point.as_str(),
        verdict.decision,
        details.join(" ")
    );
    line.trim_end().to_owned()
}
