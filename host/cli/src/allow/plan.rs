//! Finds the edit that lets a thing through, by judging it under each draft of the policy.

use std::cmp::Ordering;

use anyhow::{Context, Result, bail};
use hookcell::{Answer, Config, DecisionKind, InterceptorConfig, Mode, Source, Step, Verdict};
use hookcell_adapters::rewrite::describe;

use super::document::Document;
use super::exemption::{Exemption, Request};
use super::policy_file::PolicyFile;
use crate::rehearsal::{Judgement, Rehearsal};

pub enum Plan {
    /// No guard objects as things are.
    Needless,
    /// Under the policy in `text` it passes. `added` shows each exemption that it has got.
    Write { text: String, added: Vec<String> },
    /// It is stopped even with every exemption that can be written.
    Refused {
        objections: Vec<String>,
        /// Why each guard of another layer that still objects takes no exemption.
        forbidden: Vec<String>,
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
            let mut config = rehearsal.in_project(file.config(&document.to_string())?)?;
            // Otherwise everything would pass, until the day that the policy is enforced.
            config.mode = Mode::Enforce;
            let judgements = rehearsal.judge(&config, steps)?;
            anyhow::Ok((config, judgements))
        };
        let (mut document, mut steps) = (file.document()?, request.steps());
        let own = file.config(&document.to_string())?;
        let (mut config, mut judgements) = judge(&document, &steps)?;
        if objectors(&judgements).next().is_none() {
            steps.extend(request.steps_under_a_name());
            (config, judgements) = judge(&document, &steps)?;
        }

        // One at a time, since a profile may hide the next objection behind the first.
        let exemption = request.exemption(project);
        let (mut added, mut exempted, mut forbidden) = (Vec::new(), Vec::new(), Vec::new());
        let mut tried = Vec::new();
        while let Some(guard) = next_guard(&judgements, request, &tried) {
            tried.push(guard.name.clone());
            if let Some(why) = forbids(&own, &config, &guard, request) {
                forbidden.push((guard.name, why));
                continue;
            }
            added.extend(exempt(&mut document, &own, &config, &guard, &exemption)?);
            exempted.push(guard.name);
            (config, judgements) = judge(&document, &steps)?;
        }

        let stopped = Vec::from_iter(judgements.iter().filter(|one| !passes(one, request)));
        if !stopped.is_empty() {
            forbidden.extend(fixed_guards(&own, &config, &judgements, request));
            return Ok(refusal(&stopped, request, &exempted, &forbidden));
        }
        if added.is_empty() {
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
        Ok(Self::Write { text, added })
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

/// The highest guard that objects, takes an exemption and has not been tried yet.
fn next_guard(
    judgements: &[Judgement],
    request: &Request,
    tried: &[String],
) -> Option<InterceptorConfig> {
    let is_next = |guard: &&InterceptorConfig| {
        request.is_taken_by(&guard.source)
            && !tried.contains(&guard.name)
            && objectors(judgements).any(|answer| *answer.name == guard.name)
    };
    judgements.first()?.guards.iter().find(is_next).cloned()
}

/// Why the lowest file of `own` cannot exempt `request` from `guard`, if it cannot. `all` has the
/// repositories' layers too.
pub fn forbids(
    own: &Config,
    all: &Config,
    guard: &InterceptorConfig,
    request: &Request,
) -> Option<String> {
    let (layer, name) = (all.layer_of(guard), guard.written_name());
    match (layer + 1).cmp(&own.layers().len()) {
        Ordering::Equal => None,
        Ordering::Less => own.may_exempt(name, request.kind()).err(),
        Ordering::Greater => Some(format!(
            "This {name} is the repository's own: exempt it in {}, and trust that again.",
            all.layers()[layer].name()
        )),
    }
}

/// The guards of other layers that take no exemption for `request`, each with a sentence that names
/// its file.
fn fixed_guards(
    own: &Config,
    all: &Config,
    judgements: &[Judgement],
    request: &Request,
) -> Vec<(String, String)> {
    let (layers, own_layer) = (all.layers(), own.layers().len() - 1);
    let guards = judgements.iter().take(1).flat_map(|one| &one.guards);
    let fixed =
        guards.filter(|it| all.layer_of(it) != own_layer && !request.is_taken_by(&it.source));
    let named = |guard: &InterceptorConfig| {
        let (name, file) = (guard.written_name(), layers[all.layer_of(guard)].name());
        let why = format!("{name} takes no exemption for this. It can be changed only in {file}.");
        (guard.name.clone(), why)
    };
    fixed.map(named).collect()
}

/// Writes the exemption where it reaches `guard`, and shows it. `None` if it is there already.
fn exempt(
    document: &mut Document,
    own: &Config,
    all: &Config,
    guard: &InterceptorConfig,
    exemption: &Exemption,
) -> Result<Option<String>> {
    let name = guard.written_name();
    if all.layer_of(guard) + 1 < own.layers().len() {
        let entry = document.add_for_all_layers(name, exemption)?;
        return Ok(entry.map(|entry| format!("exemption = [{entry}]")));
    }
    let mut listed = own.interceptors.iter().filter(|one| !one.is_inherited());
    let index = listed.position(|one| one.written_name() == name);
    document.add(
        index.context("the guard is not listed in the file")?,
        exemption,
    )?;
    let entry = exemption.to_toml();
    Ok(Some(format!("{name}: settings.exemption = [{entry}]")))
}

fn refusal(
    stopped: &[&Judgement],
    request: &Request,
    exempted: &[String],
    unexempted: &[(String, String)],
) -> Plan {
    let mut forbidden = Vec::new();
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
            let whys = unexempted.iter().filter(|(guard, _)| guard == name);
            forbidden.extend(whys.map(|(_, why)| why.clone()));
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
    forbidden.sort();
    forbidden.dedup();
    Plan::Refused {
        objections,
        forbidden,
        advice,
    }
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
