//! Finds the edit that lets a thing through, by judging it under each draft of the policy.

use anyhow::{Result, bail};
use hookcell::{Answer, Config, DecisionKind, InterceptorConfig, Mode, Source, Step, Verdict};
use hookcell_adapters::rewrite::describe;

use super::document::Document;
use super::exemption::Request;
use super::policy_file::PolicyFile;
use crate::rehearsal::{Judgement, Rehearsal};

pub enum Plan {
    /// No guard objects as things are.
    Needless,
    /// Under the policy in `text` it passes. These guards have got an exemption.
    Write { text: String, guards: Vec<String> },
    /// It is stopped even with every exemption that can be written.
    Refused {
        objections: Vec<String>,
        advice: &'static str,
    },
}

impl Plan {
    /// `project` is `None` for everywhere.
    pub fn make(
        rehearsal: &Rehearsal<'_>,
        file: &PolicyFile,
        request: &Request,
        project: Option<&str>,
    ) -> Result<Self> {
        let judge = |document: &Document, steps: &[Step]| {
            let mut document = document.clone();
            // That it passes in this one project proves nothing about the others.
            if project.is_none() {
                document.remove(|one| one.project.is_some());
            }
            let mut config = file.config(&document.to_string())?;
            // Otherwise everything would pass, until the day that the policy is enforced.
            config.mode = Mode::Enforce;
            let judgements = rehearsal.judge(&config, steps)?;
            anyhow::Ok((config, judgements))
        };
        let (mut document, mut steps) = (file.document()?, request.steps());
        let (mut config, mut judgements) = judge(&document, &steps)?;
        if objectors(&judgements).next().is_none() {
            steps.extend(request.steps_under_a_name());
            (config, judgements) = judge(&document, &steps)?;
        }

        // One at a time, since a profile may hide the next objection behind the first.
        let (exemption, mut guards) = (request.exemption(project), Vec::new());
        while let Some(index) = next_guard(&config, &judgements, request, &guards) {
            document.add(index, &exemption)?;
            guards.push(config.interceptors[index].name.clone());
            (config, judgements) = judge(&document, &steps)?;
        }

        let stopped = Vec::from_iter(judgements.iter().filter(|one| !passes(one, request)));
        if !stopped.is_empty() {
            return Ok(refusal(&stopped, request, &guards));
        }
        if guards.is_empty() {
            return Ok(Self::Needless);
        }
        if let Request::Command(text) | Request::Path(text) = request
            && holds_a_secret(rehearsal, text)?
        {
            bail!(
                "nothing was changed: this holds what looks like a real secret, which would stand in the policy in clear. \
                 If it is made up, allow it with --secret. Otherwise put it in a variable"
            );
        }
        let text = document.to_string();
        Ok(Self::Write { text, guards })
    }
}

/// A command may run rewritten, but a masked value has not passed.
fn passes(judgement: &Judgement, request: &Request) -> bool {
    let is_masked = matches!(request, Request::Secret(_)) && judgement.outcome.is_rewritten();
    judgement.fate.goes_ahead() && !is_masked
}

/// Those that only watch are among them, so that the alarm does not return once they enforce.
fn objectors(judgements: &[Judgement]) -> impl Iterator<Item = &Answer> {
    let answers = judgements.iter().flat_map(|one| one.outcome.answers());
    answers.filter(|answer| {
        let said = answer.watched.as_deref().unwrap_or(&answer.verdict);
        said.kind() != DecisionKind::Allow
    })
}

/// The place in the file of a guard that objects, takes an exemption and has not got it yet.
fn next_guard(
    config: &Config,
    judgements: &[Judgement],
    request: &Request,
    done: &[String],
) -> Option<usize> {
    config.interceptors.iter().position(|guard| {
        request.is_taken_by(&guard.source)
            && !done.contains(&guard.name)
            && objectors(judgements).any(|answer| *answer.name == guard.name)
    })
}

fn refusal(stopped: &[&Judgement], request: &Request, exempted: &[String]) -> Plan {
    let (mut objections, mut is_firm) = (Vec::new(), false);
    for outcome in stopped.iter().map(|one| &one.outcome) {
        let objects = |verdict: &Verdict| verdict.kind() != DecisionKind::Allow;
        let answers = outcome.answers().iter().filter(|it| objects(&it.verdict));
        let mut said = Vec::from_iter(answers.map(|it| (&*it.name, &it.verdict)));
        if said.is_empty() {
            said.push(("Hookcell", outcome.verdict()));
        }
        for (name, verdict) in said {
            is_firm |= exempted.iter().any(|guard| guard == name);
            let line = describe(name, verdict);
            if !objections.contains(&line) {
                objections.push(line);
            }
        }
    }
    let advice = match (is_firm, request) {
        (true, Request::Secret(_)) => {
            "Give the value alone: exactly what its mask stands for, without its name or quotes."
        }
        (true, _) => "No exemption lifts this. If it must be done, do it yourself.",
        (false, _) => "Only the standard guards take exemptions. Change this one in the policy.",
    };
    Plan::Refused { objections, advice }
}

/// Asks the stock guard, since the user's may be absent or have this very value exempted. It stops
/// a prompt only for a secret that is likely real.
pub fn holds_a_secret(rehearsal: &Rehearsal<'_>, text: &str) -> Result<bool> {
    let mut config = Config::default();
    let source = Source::Builtin("secrets".to_owned());
    config.interceptors = vec![InterceptorConfig::new("secrets", source)];
    // Set apart, so that a marker at either end of the text does not switch the guard off.
    let prompt = Step::input(format!(".\n{text}\n."));
    Ok(!rehearsal.judge_one(&config, &prompt)?.fate.goes_ahead())
}
