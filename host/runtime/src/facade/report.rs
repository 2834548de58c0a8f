//! An outcome, as a binding reads it.

use hookcell_core::{Blocked, Json, Outcome, Record, Verdict};
use serde::Serialize;

use crate::text::rewrite_messages;

pub(super) fn encode(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("verdicts, records and targets are JSON")
}

/// The decision on one step. Each part is encoded only when it is asked for.
pub struct Report(Result<Outcome, Blocked>);

impl From<Outcome> for Report {
    fn from(outcome: Outcome) -> Self {
        Self(match outcome.target() {
            Some(_) => Ok(outcome),
            None => Err(outcome.into_target().expect_err("it has no target")),
        })
    }
}

impl From<Blocked> for Report {
    fn from(blocked: Blocked) -> Self {
        Self(Err(blocked))
    }
}

impl Report {
    /// Whether the action goes ahead. It then has a target, and otherwise an error.
    pub fn proceeds(&self) -> bool {
        self.0.is_ok()
    }

    /// Whether it goes ahead with a target that a transform changed.
    pub fn rewritten(&self) -> bool {
        self.0.as_ref().is_ok_and(Outcome::is_rewritten)
    }

    /// A line for each control that failed and was passed over.
    pub fn notices(&self) -> Vec<&str> {
        match &self.0 {
            Ok(outcome) => outcome.notices().collect(),
            Err(blocked) => blocked.notices().collect(),
        }
    }

    /// What the model is told of a rewrite: a line for each transform that has a message.
    pub fn messages(&self) -> Vec<String> {
        self.0.as_ref().map(rewrite_messages).unwrap_or_default()
    }

    /// The id of the deferred question that the action waits for.
    pub fn question(&self) -> Option<&str> {
        self.0.as_ref().err()?.pending_question()
    }

    /// What the action must use, in JSON.
    pub fn target(&self) -> Option<&str> {
        self.target_value().map(Json::text)
    }

    /// The message for the agent, if the action is blocked.
    pub fn error(&self) -> Option<String> {
        self.0.as_ref().err().map(Blocked::to_string)
    }

    /// The combined verdict, in JSON.
    pub fn verdict(&self) -> String {
        encode(self.verdict_value())
    }

    /// The record, in JSON.
    pub fn record(&self) -> String {
        encode(self.record_value())
    }

    /// `{"verdict", "record", "rewritten", "notices", "messages"}`, with `target`, or else with
    /// `error` and any pending `question`.
    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct Wire<'a> {
            verdict: &'a Verdict,
            record: &'a Record,
            rewritten: bool,
            notices: Vec<&'a str>,
            messages: Vec<String>,
            #[serde(skip_serializing_if = "Option::is_none")]
            question: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            target: Option<&'a Json>,
            #[serde(skip_serializing_if = "Option::is_none")]
            error: Option<String>,
        }
        encode(&Wire {
            verdict: self.verdict_value(),
            record: self.record_value(),
            rewritten: self.rewritten(),
            notices: self.notices(),
            messages: self.messages(),
            question: self.question(),
            target: self.target_value(),
            error: self.error(),
        })
    }

    fn target_value(&self) -> Option<&Json> {
        self.0.as_ref().ok()?.target()
    }

    fn verdict_value(&self) -> &Verdict {
        (self.0.as_ref()).map_or_else(Blocked::verdict, Outcome::verdict)
    }

    fn record_value(&self) -> &Record {
        (self.0.as_ref()).map_or_else(Blocked::record, Outcome::record)
    }
}
