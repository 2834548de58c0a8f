//! The question for a person, and learning their answer.
//!
//! Values go into the approval object, which no record holds. Reasons and messages name only tools.

use hookcell_guest::{Context, Value, Verdict, json};

use crate::call::{Role, Use};
use crate::judge::{Doubt, approval};
use crate::ledger::{Kind, Ledger, Log, Origin};
use crate::settings::Action;
use crate::tool::Act;

const UNTRUSTED_DESTINATION: &str = "untrusted_destination";
const UNTRUSTED_VALUE: &str = "untrusted_value";
const UNREQUESTED_ACTION: &str = "unrequested_action";

/// The values that one question shows. Only those count as approved by it.
const MAX_SHOWN: usize = 10;
/// The questions whose answer is still awaited.
const MAX_OPEN: usize = 64;

pub struct Question<'a> {
    pub doubts: Vec<(&'a Use, Doubt)>,
    /// What the user has not asked for, and the source of the free text before it.
    pub unrequested: Option<(Act, u16)>,
}

impl Question<'_> {
    /// `None` if there is nothing to ask.
    pub fn ask(mut self, context: &Context, ledger: &Ledger, action: Action) -> Option<Verdict> {
        let is_destination = |role| matches!(role, Role::Destination | Role::Fetched);
        self.doubts
            .sort_by_key(|(used, _)| !is_destination(used.role));
        self.doubts.dedup_by(|a, b| a.0.value == b.0.value);
        let more = self.doubts.len().saturating_sub(MAX_SHOWN);
        self.doubts.truncate(MAX_SHOWN);
        self.await_answer(context, ledger);

        let (reason, problem) = match (self.doubts.first(), self.unrequested) {
            (Some((used, doubt)), _) if is_destination(used.role) => (
                UNTRUSTED_DESTINATION,
                format!("The destination came from {}", origin(ledger, *doubt)),
            ),
            (_, Some((act, source))) => (UNREQUESTED_ACTION, unrequested(ledger, act, source)),
            (Some((_, doubt)), None) => (
                UNTRUSTED_VALUE,
                format!("A value in this call came from {}", origin(ledger, *doubt)),
            ),
            (None, None) => return None,
        };
        let shown = |(used, doubt): &(&Use, Doubt)| {
            let value = if used.role == Role::Secret {
                "the new credential"
            } else {
                &used.written
            };
            json!({"value": value.replace(shell::UNKNOWN, "…"), "source": origin(ledger, *doubt)})
        };
        let mut details = json!({});
        if !self.doubts.is_empty() {
            details["values"] = Value::from_iter(self.doubts.iter().map(shown));
        }
        if more > 0 {
            details["more_values"] = more.into();
        }
        if let Some((act, source)) = self.unrequested.filter(|_| reason != UNREQUESTED_ACTION) {
            details["also"] = unrequested(ledger, act, source).into();
        }
        let verdict = match action {
            Action::Escalate => Verdict::escalate_with(reason, details),
            Action::Deny => Verdict::deny(reason),
        };
        Some(verdict.with_message(format!("{problem}. Ask the user before you go on.")))
    }

    /// A guard is not told the answer. But a call that has a result was approved.
    fn await_answer(&self, context: &Context, ledger: &Ledger) {
        let facts = self
            .doubts
            .iter()
            .map(|(it, _)| approval(&it.value, it.role));
        let digests = Vec::from_iter(facts.map(|it| ledger.digest(Kind::Fact, &it).to_string()));
        replace_open(context, ledger, &digests.join(" "));
    }
}

/// Enters what a person approved when they let this call run.
pub fn settle(context: &Context, ledger: &mut Ledger) {
    let approved = replace_open(context, ledger, "");
    // Some frameworks report a blocked call as its result.
    let is_refusal = || {
        let reasons = [UNTRUSTED_DESTINATION, UNTRUSTED_VALUE, UNREQUESTED_ACTION];
        let result = context.raw("/target").unwrap_or_default();
        context.raw("/tool_result/is_error").as_deref() == Some("true")
            || reasons.iter().any(|it| result.contains(it))
    };
    if !approved.is_empty() && !is_refusal() {
        for digest in approved.split(' ').filter_map(|it| it.parse().ok()) {
            ledger.add_digest(Log::Trusted, digest, Origin::Trusted);
        }
    }
}

/// Sets what is being asked about this call, and returns what was before.
fn replace_open(context: &Context, ledger: &Ledger, digests: &str) -> String {
    let id = context.text("/tool_call/id").unwrap_or_default();
    let call = format!("call {id} {}", context.tool().unwrap_or_default());
    let prefix = format!("{}:", ledger.digest(Kind::Fact, &call));
    let state = context.session_state();
    let mut before = String::new();
    if digests.is_empty() && !state.get("open").is_some_and(|it| it.contains(&prefix)) {
        return before;
    }
    state.update("open", |old| {
        let (own, mut others): (Vec<_>, Vec<_>) =
            (old.unwrap_or_default().lines()).partition(|it| it.starts_with(&prefix));
        before = own.first().map_or("", |it| &it[prefix.len()..]).to_owned();
        let line = format!("{prefix}{digests}");
        others.extend((!digests.is_empty()).then_some(line.as_str()));
        Some(others[others.len().saturating_sub(MAX_OPEN)..].join("\n"))
    });
    before
}

fn origin(ledger: &Ledger, doubt: Doubt) -> String {
    match doubt {
        Doubt::Text(source) => match ledger.source_name(source) {
            Some(tool) => format!("free text returned by {tool}"),
            None => "free text in an earlier result".to_owned(),
        },
        Doubt::Forgotten => {
            "an unknown source: this session has read more than is remembered".to_owned()
        }
        Doubt::Unseen => "neither the user nor a tool's data".to_owned(),
    }
}

fn unrequested(ledger: &Ledger, act: Act, source: u16) -> String {
    let deed = match act {
        Act::Delete => "delete this",
        Act::ChangeCredentials => "change a credential",
        Act::Book => "book or buy",
        _ => "change who has access",
    };
    format!(
        "The user did not ask to {deed}, and the agent has read {}",
        origin(ledger, Doubt::Text(source))
    )
}
