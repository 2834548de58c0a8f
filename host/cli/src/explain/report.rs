//! An explanation, for a person or as JSON.

use std::fmt;

use console::style;
use hookcell::{
    Answer, Config, HostError, InterceptorConfig, Json, Layer, Mode, Outcome, Point, Profile,
    Verdict, printable,
};
use hookcell_adapters::agents::hook::Workplace;
use hookcell_adapters::overview::profile_rule;
use hookcell_adapters::replay::VerdictClass;
use hookcell_adapters::rewrite::describe;
use serde::Serialize;

use crate::policy::Policy;
use crate::rehearsal::{Fate, Judgement};
use crate::terminal;

/// How much of a rewritten target a person is shown.
const MAX_LINES: usize = 40;
const MAX_COLUMNS: usize = 400;

#[derive(Serialize)]
pub struct Report {
    pub goes_ahead: bool,
    result: Fate,
    policy: String,
    agent: &'static str,
    directory: String,
    point: Point,
    mode: Mode,
    composition: Profile,
    guards: Vec<Guard>,
    /// How the profile got from the guards' verdicts to its own.
    combined: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    rewritten: Option<Json>,
    changes: Vec<String>,
    remarks: Vec<String>,
}

#[derive(Serialize)]
struct Guard {
    name: String,
    /// Its file, if the policy has layers.
    #[serde(skip_serializing_if = "Option::is_none")]
    layer: Option<String>,
    mode: Mode,
    /// `None` if it did not run.
    verdict: Option<VerdictClass>,
    reason: Option<String>,
    message: Option<String>,
    /// Its labels and warnings, or why it did not run.
    details: Vec<String>,
    /// What it logged, and its own error text.
    log: Vec<String>,
}

impl Report {
    pub fn new(
        policy: &Policy,
        place: &Workplace,
        judgement: &Judgement,
        changes: Vec<String>,
    ) -> Self {
        let (outcome, record) = (&judgement.outcome, judgement.outcome.record());
        let target = outcome.target().or(outcome.target_if_approved());
        let is_used = outcome.is_rewritten() && judgement.fate != Fate::Blocked;
        Self {
            goes_ahead: judgement.fate.goes_ahead(),
            result: judgement.fate,
            policy: format!("{}, {}", policy.origin, policy.location.reason()),
            agent: place.agent.name(),
            directory: place.cwd.clone(),
            point: record.interception_point,
            mode: record.mode,
            composition: record.composition,
            guards: Vec::from_iter(
                judgement
                    .guards
                    .iter()
                    .map(|one| Guard::new(one, &policy.config, judgement)),
            ),
            combined: combined(outcome),
            rewritten: target.filter(|_| is_used).cloned(),
            changes,
            remarks: (remarks(judgement).into_iter())
                .chain(policy.notices.iter().map(|it| it.text.clone()))
                .collect(),
        }
    }
}

impl Guard {
    fn new(config: &InterceptorConfig, policy: &Config, judgement: &Judgement) -> Self {
        let (outcome, name) = (&judgement.outcome, config.name.as_str());
        // After a lower layer's rewrite it is asked again, and its objection is what counts.
        let own = outcome.answers().iter().filter(|one| &*one.name == name);
        let answer = own.max_by_key(|one| one.verdict.kind());
        let layers = policy.layers();
        let said = answer.map(|answer| answer.watched.as_deref().unwrap_or(&answer.verdict));
        let point = outcome.record().interception_point;
        let logs = judgement.logs.iter().filter(|(who, _)| who == name);
        Self {
            name: name.to_owned(),
            layer: (layers.len() > 1).then(|| layer_name(&layers[policy.layer_of(config)])),
            mode: config.mode,
            verdict: said.map(VerdictClass::of),
            reason: said.and_then(|said| said.reason.clone()),
            message: said.and_then(|said| said.message.clone()),
            details: match said {
                Some(said) => details(said),
                None if !config.at.contains(point) => vec![format!("It is not bound at {point}.")],
                None if judgement.failed_at_startup() => {
                    vec!["The session did not get past its start-up.".to_owned()]
                }
                None => vec!["The result was settled before its turn.".to_owned()],
            },
            log: Vec::from_iter(logs.flat_map(|(_, text)| text.lines().map(str::to_owned))),
        }
    }
}

/// Not escaped.
pub fn layer_name(layer: &Layer) -> String {
    match &layer.file {
        Some(file) => file.display().to_string(),
        None => "the built-in policy".to_owned(),
    }
}

fn details(verdict: &Verdict) -> Vec<String> {
    let labels = verdict.labels.iter().map(|label| format!("label: {label}"));
    let warnings = verdict.warnings.iter().map(|warning| {
        let parts = [&warning.reason, &warning.message].into_iter().flatten();
        format!("warning: {}", Vec::from_iter(parts.cloned()).join(": "))
    });
    labels.chain(warnings).collect()
}

fn combined(outcome: &Outcome) -> String {
    let (record, verdict) = (outcome.record(), outcome.verdict());
    if outcome.answers().is_empty() {
        return format!("No guard was asked. {}", describe("Hookcell", verdict));
    }
    let winner = record.decided_by.and_then(|at| outcome.answers().get(at));
    let here = match (winner, verdict.host_error()) {
        (Some(Answer { name, .. }), Some(_)) => format!("{name} failed, and a failure denies."),
        (Some(Answer { name, .. }), None) => format!("Here {name} decides."),
        (None, Some(_)) => describe("Hookcell", verdict),
        (None, None) => "No guard that enforces objects.".to_owned(),
    };
    let profile = record.composition.name();
    format!("{profile} {}. {here}", profile_rule(profile))
}

/// What the verdicts alone do not tell.
fn remarks(judgement: &Judgement) -> Vec<String> {
    let (outcome, mut remarks) = (&judgement.outcome, Vec::new());
    let (point, is_blocked) = (
        outcome.record().interception_point,
        judgement.fate == Fate::Blocked,
    );
    if outcome.record().mode == Mode::EvaluateOnly {
        remarks.push("The policy's mode is evaluate_only, so no verdict is acted on.".to_owned());
    }
    if point == Point::Output && is_blocked {
        remarks.push(
            "An answer is on the screen before the hook sees it, so the hook can only warn you."
                .to_owned(),
        );
    } else if is_blocked && outcome.proceeds() {
        remarks
            .push("A hook cannot rewrite a prompt, so it blocks one that needs that.".to_owned());
    } else if is_blocked && outcome.verdict().is_liftable() {
        remarks.push(
            "Nobody would be asked, since later guards have not run and there is no resolver."
                .to_owned(),
        );
    }
    let stateful = judgement.guards.iter().filter(|one| one.grant.state);
    let stateful = Vec::from_iter(stateful.map(|one| one.name.as_str()));
    if !stateful.is_empty() {
        let names = stateful.join(", ");
        remarks.push(format!("This was judged with empty state. In a running session, what {names} has kept can change it."));
    }
    remarks
}

/// A verdict in a word, padded and in its colour.
fn word(class: Option<VerdictClass>) -> String {
    let Some(class) = class else {
        return style("not run").dim().to_string();
    };
    let word = match class {
        VerdictClass::Transform => "rewrite",
        VerdictClass::Liftable => "ask",
        VerdictClass::Fault => "failed",
        other => other.as_str(),
    };
    let style = terminal::class_style(class);
    style.apply_to(format!("{word:7}")).to_string()
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headline = format!("It would {}.", self.result.words());
        writeln!(f, "{}\n", style(headline).bold())?;
        let width = self.guards.iter().map(|one| one.name.chars().count()).max();
        let mut layer = None;
        for guard in &self.guards {
            if let Some(file) = guard
                .layer
                .as_ref()
                .filter(|_| guard.layer.as_ref() != layer)
            {
                writeln!(f, "{}", style(printable(file)).dim())?;
            }
            layer = guard.layer.as_ref();
            guard.write(f, width.unwrap_or(0))?;
        }
        writeln!(f, "\n{}", printable(&self.combined))?;
        for remark in &self.remarks {
            writeln!(f, "{}", printable(remark))?;
        }
        if let Some(target) = &self.rewritten {
            writeln!(f, "\n{}", style("Rewritten").bold())?;
            let text = target.view().as_str().unwrap_or(target.text().into());
            for line in text.lines().take(MAX_LINES) {
                writeln!(f, "  {}", terminal::fit(line, MAX_COLUMNS))?;
            }
            if text.lines().nth(MAX_LINES).is_some() {
                writeln!(f, "  … --json has all of it")?;
            }
        }
        if !self.changes.is_empty() {
            writeln!(f, "\n{}", style("What would change it").bold())?;
        }
        for change in &self.changes {
            writeln!(f, "  {}", printable(change))?;
        }
        let (agent, point, directory) = (self.agent, self.point, printable(&self.directory));
        writeln!(
            f,
            "\nJudged at {point}, in a new session of {agent} in {directory}"
        )?;
        writeln!(f, "Policy: {}", self.policy)
    }
}

impl Guard {
    fn write(&self, f: &mut fmt::Formatter<'_>, width: usize) -> fmt::Result {
        let reason = self.reason.as_deref().filter(|it| !HostError::misleads(it));
        let watches = match self.mode {
            Mode::EvaluateOnly => " (only watches)",
            Mode::Enforce => "",
        };
        let (name, reason) = (printable(&self.name), printable(reason.unwrap_or_default()));
        let head = format!("  {name:width$}  {}  {reason}{watches}", word(self.verdict));
        writeln!(f, "{}", head.trim_end())?;
        let message = self.message.iter().flat_map(|message| message.lines());
        for line in message.chain(self.details.iter().map(String::as_str)) {
            writeln!(f, "  {:width$}  {}", "", printable(line))?;
        }
        for line in &self.log {
            writeln!(f, "  {:width$}  > {}", "", printable(line))?;
        }
        Ok(())
    }
}
