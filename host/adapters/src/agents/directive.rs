//! What Hookcell tells an agent to do, in no agent's terms.

use hookcell::{Answer, Decision, HostError, Json, Mode, Outcome, Verdict, printable};

use crate::rewrite::{BEST_EFFORT, Rewrite, describe, describe_answer, rewrites};

const NOT_ALL_RAN: &str = "Nobody was asked, since later interceptors have not run. \
    A resolver, or the profile sequential/run_all, lets a person approve this.";

/// More than this would bury the conversation.
const MAX_WARNINGS: usize = 10;
const MAX_WARNING_BYTES: usize = 1000;

/// What is to become of one event. The default lets it pass without a word.
#[derive(Default)]
pub struct Directive {
    /// What the agent must do.
    pub effect: Effect,
    /// Why, for the agent and the user. Never empty unless the effect is `Pass`.
    pub reason: String,
    /// What interceptors show to whoever is asked to approve. It may hold payload.
    pub details: Vec<String>,
    /// For the user alone.
    pub notices: Vec<String>,
}

/// What an agent must do with a step.
#[derive(Default)]
pub enum Effect {
    /// Go ahead, under its own permissions.
    #[default]
    Pass,
    /// Go ahead with a new target.
    Rewrite(Rewrite),
    /// Go ahead only if a person approves, and then with this target if it was rewritten.
    Ask(Option<Json>),
    /// Do not go ahead.
    Block,
}

impl Directive {
    pub(crate) fn block(reason: impl Into<String>) -> Self {
        Self {
            effect: Effect::Block,
            reason: reason.into(),
            ..Self::default()
        }
    }

    /// For an event that could not be judged.
    pub(crate) fn failure(mode: Mode, cause: &str) -> Self {
        if mode == Mode::EvaluateOnly {
            return Self {
                notices: vec![ignored_failure(cause)],
                ..Self::default()
            };
        }
        Self::block(format!(
            "Hookcell failed, and so denies: {}",
            one_line(cause)
        ))
    }

    /// For an event that was judged. `faults` is what the host reported meanwhile, such as a log
    /// that cannot be written.
    pub(crate) fn of(outcome: &Outcome, faults: &[String]) -> Self {
        let (effect, reason) = if outcome.proceeds() {
            permission(outcome)
        } else {
            objection(outcome, faults)
        };
        let mut notices: Vec<_> = outcome
            .notices()
            .map(|notice| format!("Hookcell: {}", printable(notice)))
            .collect();
        notices.extend(warnings(outcome));
        // If the webhook failed, only the user can tell an approver of the question.
        if outcome.pending_question().is_some() {
            notices.extend(faults.iter().map(|fault| format!("Hookcell: {fault}")));
        }
        if outcome.record().mode == Mode::EvaluateOnly {
            let failures = failures(outcome, faults);
            notices.extend((!failures.is_empty()).then(|| ignored_failure(&failures)));
        }
        Self {
            effect,
            reason,
            details: outcome.answers().iter().filter_map(details).collect(),
            notices,
        }
    }

    /// Drops a best-effort rewrite that the agent cannot carry out, so that the step passes as it was.
    /// Nobody is told of it, since its messages would speak of a change that was not made.
    pub(crate) fn within_reach(self, can_rewrite: impl FnOnce(&Json) -> bool) -> Self {
        match &self.effect {
            Effect::Rewrite(rewrite) if rewrite.is_best_effort && !can_rewrite(&rewrite.target) => {
                Self {
                    notices: self.notices,
                    ..Self::default()
                }
            }
            _ => self,
        }
    }

    /// What to tell an agent whose step does not go ahead.
    pub(crate) fn blocked_message(&self) -> String {
        let because = match self.effect {
            Effect::Ask(_) => ", since it needs a person's approval and none can be asked here",
            Effect::Rewrite(_) => {
                ", since it had to be rewritten and this agent cannot do that here"
            }
            Effect::Block | Effect::Pass => "",
        };
        format!("Hookcell blocked this{because}. {}", self.reason)
    }

    /// What to tell the user, where a block stands in for an effect that the agent does not have.
    pub(crate) fn downgrade_notice(&self) -> Option<String> {
        matches!(self.effect, Effect::Ask(_) | Effect::Rewrite(_)).then(|| self.blocked_message())
    }

    /// What stands in place of a tool's output.
    pub(crate) fn withheld_message(&self) -> String {
        let blocked = self.blocked_message();
        format!("The tool ran, but its output is withheld. {blocked}")
    }
}

/// The approval object of an escalation, unless it is empty.
fn details(answer: &Answer) -> Option<String> {
    let Decision::Escalate(details) = &answer.verdict.decision else {
        return None;
    };
    (details.view().members().len() > 0).then(|| printable(&details.to_string()).into_owned())
}

/// A line for each warning that an interceptor gave. One that only watches is not heard, and one
/// that failed has its own notice.
fn warnings(outcome: &Outcome) -> Vec<String> {
    if outcome.record().mode == Mode::EvaluateOnly {
        return Vec::new();
    }
    let answers = outcome.answers().iter();
    let heard =
        answers.filter(|answer| answer.watched.is_none() && answer.substituted_for.is_none());
    let all = heard.flat_map(|answer| answer.verdict.warnings.iter().map(move |one| (answer, one)));
    let mut lines = Vec::new();
    // `best_effort` is meant for the adapter.
    for (answer, warning) in all.filter(|(_, one)| one.reason.as_deref() != Some(BEST_EFFORT)) {
        if lines.len() == MAX_WARNINGS {
            lines.push("Hookcell: the audit log has more warnings.".to_owned());
            break;
        }
        let mut said = Verdict::allow();
        said.reason.clone_from(&warning.reason);
        said.message = warning.message.clone().filter(|text| !text.is_empty());
        let mut line = format!("Hookcell: warning from {}", describe(&answer.name, &said));
        line.truncate(line.floor_char_boundary(MAX_WARNING_BYTES));
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines
}

fn permission(outcome: &Outcome) -> (Effect, String) {
    let rewriters = outcome.answers().iter().filter(|answer| rewrites(answer));
    (
        Rewrite::of(outcome).map_or(Effect::Pass, Effect::Rewrite),
        Vec::from_iter(rewriters.map(describe_answer)).join("\n"),
    )
}

fn objection(outcome: &Outcome, faults: &[String]) -> (Effect, String) {
    let (verdict, record, answers) = (outcome.verdict(), outcome.record(), outcome.answers());
    let mut lines = Vec::new();
    // What the profile, the host or an approver said is no interceptor's verdict.
    if record.decided_by.is_none() || record.resolved_by.is_some() {
        lines.push(describe("Hookcell", verdict));
    }
    let denies = answers.iter().filter(|answer| !answer.verdict.permits());
    lines.extend(denies.map(describe_answer));
    // Under a parallel profile a rewrite that did not win is lost, and whoever is asked must know.
    if !outcome.is_rewritten() {
        let lost = answers.iter().filter(|answer| rewrites(answer));
        lines.extend(
            lost.map(|answer| format!("Not applied: the rewrite of {}", describe_answer(answer))),
        );
    }
    if is_fault(verdict) {
        lines.extend_from_slice(faults);
    }

    // On a yes the agent runs the tool, past any interceptor that has not had its say.
    let all_ran = outcome.all_had_their_say();
    let effect = match outcome.target_if_approved() {
        Some(target) if all_ran => Effect::Ask(outcome.is_rewritten().then(|| target.clone())),
        Some(_) => {
            lines.push(NOT_ALL_RAN.to_owned());
            Effect::Block
        }
        None => Effect::Block,
    };
    (effect, lines.join("\n"))
}

/// Everything that broke during an emission, one on each line. A policy's own deny is not among it.
fn failures(outcome: &Outcome, faults: &[String]) -> String {
    let answers = outcome.answers().iter();
    let failed = answers.filter(|answer| is_fault(&answer.verdict));
    let mut lines = Vec::from_iter(failed.map(describe_answer));
    if lines.is_empty() && is_fault(outcome.verdict()) {
        lines.push(describe("Hookcell", outcome.verdict()));
    }
    lines.extend_from_slice(faults);
    lines.join("\n")
}

fn ignored_failure(cause: &str) -> String {
    let cause = one_line(cause);
    format!("Hookcell failed, and goes ahead since its mode is evaluate_only: {cause}")
}

fn is_fault(verdict: &Verdict) -> bool {
    verdict.host_error().is_some_and(HostError::is_fault)
}

fn one_line(text: &str) -> String {
    Vec::from_iter(text.lines().map(printable)).join(" ")
}
