//! What Hookcell decided, in no agent's terms.

use hookcell::{Answer, DecisionKind, HostError, Json, Outcome, printable};

const NOT_ALL_RAN: &str = "Nobody was asked, since later interceptors have not run. \
    A resolver, or the profile sequential/run_all, lets a person approve this.";

#[derive(Default)]
pub struct Ruling {
    pub action: Action,
    /// Why, for the agent and the user. Never empty unless the action is `Pass`.
    pub text: String,
    /// For the user alone.
    pub notices: Vec<String>,
}

#[derive(Default)]
pub enum Action {
    #[default]
    Pass,
    Rewrite(Json),
    /// A deny that a person may lift, after every interceptor has run, with any rewritten target.
    Ask(Option<Json>),
    Block,
}

impl Ruling {
    pub fn failure(cause: &str) -> Self {
        let cause: Vec<_> = cause.lines().map(printable).collect();
        Self::block(&format!(
            "Hookcell failed, and so denies: {}",
            cause.join(" ")
        ))
    }

    pub fn block(text: &str) -> Self {
        Self {
            action: Action::Block,
            text: text.to_owned(),
            notices: Vec::new(),
        }
    }

    /// `faults` is what the host said of its surroundings meanwhile.
    pub fn of(outcome: &Outcome, faults: &[String]) -> Self {
        let notices = outcome
            .notices()
            .map(|notice| format!("Hookcell: {}", printable(notice)))
            .collect();
        let rewritten = |target: &Json| outcome.is_rewritten().then(|| target.clone());
        if outcome.proceeds() {
            let action = outcome
                .target()
                .and_then(rewritten)
                .map_or(Action::Pass, Action::Rewrite);
            let rewriters = outcome.answers().iter().filter(|answer| rewrites(answer));
            return Self {
                action,
                text: sentences(rewriters.map(statement)),
                notices,
            };
        }

        let (verdict, record) = (outcome.verdict(), outcome.record());
        let objections = outcome
            .answers()
            .iter()
            .filter(|answer| !answer.verdict.permits());
        // What the profile, the host or an approver said is no interceptor's verdict.
        let own = record.decided_by.is_none() || record.resolved_by.is_some();
        let combined = own.then(|| {
            grounds(
                "Hookcell",
                verdict.reason.as_deref(),
                verdict.message.as_deref(),
            )
        });
        let causes = faults
            .iter()
            .filter(|_| verdict.host_error().is_some_and(HostError::is_fault))
            .cloned();
        // Under a parallel profile a rewrite that did not win is lost, and whoever is asked must know.
        let unapplied = outcome
            .answers()
            .iter()
            .filter(|answer| rewrites(answer) && !outcome.is_rewritten())
            .map(|answer| format!("Not applied: the rewrite of {}", statement(answer)));

        // The agent would run the tool on a yes, past any interceptor that has not had its say.
        let all_ran = outcome.answers().len() == record.interceptors_registered;
        let (action, remark) = match outcome.target_if_approved() {
            Some(target) if all_ran => (Action::Ask(rewritten(target)), None),
            Some(_) => (Action::Block, Some(NOT_ALL_RAN.to_owned())),
            None => (Action::Block, None),
        };
        let text = sentences(
            combined
                .into_iter()
                .chain(objections.map(statement))
                .chain(unapplied)
                .chain(causes)
                .chain(remark),
        );
        Self {
            action,
            text,
            notices,
        }
    }

    /// What to tell the user, where a block stands in for a verdict that the agent cannot carry out.
    pub fn substituted(&self) -> Option<String> {
        matches!(self.action, Action::Ask(_) | Action::Rewrite(_)).then(|| self.blocked())
    }

    /// What stands in place of a tool's output.
    pub fn withheld(&self) -> String {
        format!(
            "The tool ran, but its output is withheld. {}",
            self.blocked()
        )
    }

    /// What to tell an agent whose action does not go ahead.
    pub fn blocked(&self) -> String {
        match self.action {
            Action::Ask(_) => format!(
                "Hookcell blocked this, since it needs a person's approval and none can be asked here. {}",
                self.text
            ),
            Action::Rewrite(_) => format!(
                "Hookcell blocked this, since it had to be rewritten and this agent cannot do that here. {}",
                self.text
            ),
            Action::Block | Action::Pass => format!("Hookcell blocked this. {}", self.text),
        }
    }
}

fn rewrites(answer: &Answer) -> bool {
    answer.verdict.kind() == DecisionKind::Transform
}

fn statement(answer: &Answer) -> String {
    grounds(
        &answer.name,
        answer.verdict.reason.as_deref(),
        answer.verdict.message.as_deref(),
    )
}

fn grounds(who: &str, reason: Option<&str>, message: Option<&str>) -> String {
    let reason = reason
        .map(|reason| format!(" ({reason})"))
        .unwrap_or_default();
    let message = message
        .map(|message| format!(": {message}"))
        .unwrap_or_default();
    printable(&format!("{who}{reason}{message}")).into_owned()
}

fn sentences(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join("\n")
}
