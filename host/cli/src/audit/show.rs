//! `hookcell audit show`

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use hookcell::audit::Reader;
use hookcell::{DecisionKind, HostError, Json, printable};
use jiff::{Span, SpanRelativeTo, Timestamp};
use serde::Deserialize;

use crate::terminal;

#[derive(clap::Args)]
pub struct Options {
    /// Only this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only this combined decision
    #[arg(long, value_parser = ["allow", "transform", "deny"])]
    decision: Option<String>,
    /// Only where this interceptor denied, rewrote, gave a reason or failed
    #[arg(long, value_name = "NAME")]
    interceptor: Option<String>,
    /// From this time on: 2026-03-01T09:00:00Z, a date (UTC), or how long ago, such as 90m or 2d
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<Timestamp>,
    /// Before this time, in the same forms
    #[arg(long, value_name = "TIME", value_parser = time)]
    until: Option<Timestamp>,
    /// Print the lines as JSON
    #[arg(long)]
    json: bool,
}

fn time(text: &str) -> Result<Timestamp, &'static str> {
    let ago = || {
        let span = text.parse::<Span>().ok()?.abs();
        Timestamp::now()
            .checked_sub(span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?)
            .ok()
    };
    let exact = text
        .parse()
        .or_else(|_| format!("{text}T00:00:00Z").parse());
    exact
        .ok()
        .or_else(ago)
        .ok_or("give a time with its zone (2026-03-01T09:00:00Z), a date, or an age (90m, 2d)")
}

/// The members that are filtered on and shown.
#[derive(Deserialize)]
struct LogLine {
    time: Timestamp,
    record: LoggedRecord,
}

#[derive(Deserialize)]
struct LoggedRecord {
    interception_point: String,
    mode: String,
    session_id: String,
    sequence: i64,
    verdict: LoggedVerdict,
    verdicts: Vec<LoggedVerdict>,
    decided_by: Option<usize>,
    resolved_by: Option<String>,
}

#[derive(Deserialize)]
struct LoggedVerdict {
    decision: DecisionKind,
    reason: Option<String>,
    message: Option<String>,
    name: Option<String>,
    substituted_for: Option<String>,
}

impl Options {
    fn admit(&self, LogLine { time, record }: &LogLine) -> bool {
        let is_notable = |verdict: &LoggedVerdict| {
            verdict.decision != DecisionKind::Allow
                || verdict.reason.is_some()
                || verdict.substituted_for.is_some()
        };
        self.session
            .as_ref()
            .is_none_or(|id| *id == record.session_id)
            && self
                .decision
                .as_ref()
                .is_none_or(|decision| decision == record.verdict.decision.as_str())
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
        match json.and_then(|json| Some((json.decode::<LogLine>().ok()?, json))) {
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

fn summary(LogLine { time, record }: &LogLine) -> String {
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
        record
            .resolved_by
            .as_ref()
            .map(|outcome| format!("({outcome})")),
        (record.mode != "enforce").then(|| format!("({})", record.mode)),
    ];
    let details: Vec<String> = details
        .into_iter()
        .flatten()
        .chain(passed_over.map(|name| format!("({name} failed, passed over)")))
        .collect();
    let line = format!(
        "{time:.3}  {session_id} #{sequence:<3} {point:<15}  {:<9}  {}",
        verdict.decision,
        details.join(" ")
    );
    line.trim_end().to_owned()
}
