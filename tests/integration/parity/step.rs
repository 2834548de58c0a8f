//! One step of the table, and how an adapter's answer is held to it.

use serde::Deserialize;
use serde_json::{Map, Value, json};

/// What differs from the table, if anything does.
pub type Comparison = Result<(), String>;

/// What an adapter's own protocol did with a step.
#[derive(Debug, PartialEq)]
pub enum Effect {
    /// It let the step go ahead, with this target.
    Proceeds(Value),
    Blocked,
    /// It has no way to show that for this step, so only the verdict is compared.
    NotShown,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Step {
    pub startup: bool,
    pub shutdown: bool,
    pub messages: Option<Value>,
    pub tool: String,
    pub args: Map<String, Value>,
    pub result: Option<Value>,
    pub cwd: String,
    pub expect: String,
    pub reason: Option<String>,
    pub target: Option<Value>,
    /// A result has that of the call before it.
    #[serde(skip)]
    pub call_id: String,
}

impl Step {
    pub fn point(&self) -> &'static str {
        match self {
            Self { startup: true, .. } => "agent_startup",
            Self { shutdown: true, .. } => "agent_shutdown",
            Self {
                messages: Some(_), ..
            } => "pre_model_call",
            Self {
                result: Some(_), ..
            } => "post_tool_call",
            _ => "pre_tool_call",
        }
    }

    /// The target before any transform.
    pub fn own_target(&self) -> Value {
        match self.point() {
            "agent_startup" => json!({"tools_registered": []}),
            "agent_shutdown" => json!({"reason": "completed"}),
            "pre_model_call" => json!(self.messages),
            "post_tool_call" => json!(self.result),
            _ => json!(self.args),
        }
    }

    /// The target that must go ahead. `None` if the step must be blocked.
    pub fn expected_target(&self) -> Option<Value> {
        let proceeds = matches!(self.expect.as_str(), "allow" | "transform");
        proceeds.then(|| self.target.clone().unwrap_or_else(|| self.own_target()))
    }

    pub fn extensions(&self) -> Value {
        json!({"hookcell": {"cwd": self.cwd}})
    }

    /// `verdict` is in the contract's JSON form, as a reply or a record has it.
    pub fn compare(&self, verdict: &Value, effect: Effect) -> Comparison {
        let decision = match verdict.get("approval") {
            Some(_) => Some("escalate"),
            None => verdict["decision"].as_str(),
        };
        let expected = (Some(self.expect.as_str()), self.reason.as_deref());
        if (decision, verdict["reason"].as_str()) != expected {
            return Err(format!("expected {expected:?}, got {verdict}"));
        }
        let expected = self
            .expected_target()
            .map_or(Effect::Blocked, Effect::Proceeds);
        if effect != expected && effect != Effect::NotShown {
            return Err(format!("expected {expected:?}, got {effect:?}"));
        }
        Ok(())
    }

    /// `outcome` is `{"proceed", "verdict", "target"}`.
    pub fn compare_outcome(&self, outcome: &Value) -> Comparison {
        let effect = match outcome["proceed"] == true {
            true => Effect::Proceeds(outcome["target"].clone()),
            false => Effect::Blocked,
        };
        self.compare(&outcome["verdict"], effect)
    }
}
