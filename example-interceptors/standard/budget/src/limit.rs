//! One limit, and its counter.

use std::num::NonZeroU32;
use std::time::Duration;

use hookcell_guest::{Context, Result, State};
use serde::Deserialize;
use setting::Tools;

use crate::digest;

/// A counter outlasts its window by far more than a call takes, so that a call which straddles
/// the end still counts in the window that it saw.
const GRACE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Scope {
    #[default]
    Session,
    Global,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    pub calls: u32,
    #[serde(default = "Tools::all")]
    tools: Tools,
    #[serde(default)]
    each_tool: bool,
    window_seconds: Option<NonZeroU32>,
    #[serde(default)]
    scope: Scope,
}

/// One call's share of a counter.
pub struct Place<'call> {
    state: State<'call>,
    counter: String,
    pub is_over: bool,
}

impl Place<'_> {
    pub fn give_back(self) {
        self.state.increment(&self.counter, -1);
    }
}

impl Limit {
    pub fn check(&self, earlier: &[Self]) -> Result<()> {
        if self.tools.names().is_empty() {
            return Err("`tools` is empty; leave it out to count every tool".into());
        }
        if self.scope == Scope::Global && self.window_seconds.is_none() {
            return Err("a global limit needs `window_seconds`, or it would never reset".into());
        }
        let is_same = |other: &Self| other.scope == self.scope && other.key("") == self.key("");
        match earlier.iter().position(is_same) {
            Some(index) => Err(format!("counts the same as `limit[{index}]`; keep one").into()),
            None => Ok(()),
        }
    }

    pub fn covers(&self, tool: &str) -> bool {
        self.tools.hold(tool)
    }

    /// Counts the call, whether or not there is room for it.
    pub fn take<'call>(&self, context: &'call Context, tool: &str) -> Place<'call> {
        let mut state = match self.scope {
            Scope::Session => context.session_state(),
            Scope::Global => context.global_state(),
        };
        let mut counter = self.key(tool);
        if let Some(seconds) = self.window_seconds {
            let length = Duration::from_secs(seconds.get().into());
            counter = format!("{counter}:{}", window(state, &counter, length));
            state = state.expiring(length + GRACE);
        }
        Place {
            is_over: state.increment(&counter, 1) > self.calls.into(),
            state,
            counter,
        }
    }

    /// Names what is counted, so that counts survive a reordering of limits or a change of `calls`.
    fn key(&self, tool: &str) -> String {
        let tool = self.each_tool.then_some(tool);
        digest::of_text(
            &serde_json::json!([self.tools.names(), tool, self.window_seconds]).to_string(),
        )
    }

    pub fn message(&self) -> String {
        let tools = match self.tools.names().as_slice() {
            _ if self.each_tool => "this tool".into(),
            ["*"] => "tools".into(),
            names => names.join(", "),
        };
        let (span, advice) = match self.window_seconds {
            Some(seconds) => (format!("{seconds} s"), "Wait before you try again"),
            None => ("a session".into(), "Go on with what you have"),
        };
        let calls = self.calls;
        format!(
            "The limit on calls of {tools} is reached: {calls} in {span}. {advice}, or tell the user."
        )
    }
}

/// The number of the open window. Each has its own counter, so a place that is given back late
/// cannot make room in the next one.
fn window(state: State, key: &str, length: Duration) -> String {
    loop {
        if let Some(number) = state.get(key) {
            return number;
        }
        let number = state.increment("windows", 1).to_string();
        if state
            .expiring(length)
            .compare_and_swap(key, None, Some(&number))
        {
            return number;
        }
    }
}
