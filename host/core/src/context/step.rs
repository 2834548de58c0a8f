//! Builds contexts from what an agent is about to do, or has done.

use std::fmt::Write;

use serde::Serialize;

use crate::{Context, InvalidContext, Json, Point};

/// Who is acting: a context's `agent` member.
#[derive(Clone, Debug, Serialize)]
pub struct Agent {
    id: String,
    framework: String,
}

impl Agent {
    /// `id` stays the same across sessions. `framework` is made of `a-z`, `0-9`, `_` and `-`.
    pub fn new(id: impl Into<String>, framework: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            framework: framework.into(),
        }
    }
}

impl Default for Agent {
    fn default() -> Self {
        Self::new("agent", "hookcell")
    }
}

/// One step of an agent: a context that has no session, number or time yet.
///
/// A value with no JSON form makes the context invalid, so the step is denied when it is emitted.
#[derive(Clone, Debug)]
#[must_use]
pub struct Step {
    point: Point,
    target: String,
    /// The point's own members are `before`, then the target again, then `after`.
    before: String,
    after: String,
    serializable: bool,
}

/// Writes JSON, and remembers a failure instead of returning it.
struct Writer(bool);

impl Writer {
    fn json(&mut self, value: impl Serialize) -> String {
        serde_json::to_string(&value).unwrap_or_else(|_| {
            self.0 = false;
            "null".to_owned()
        })
    }
}

impl Step {
    fn new(point: Point, write: impl FnOnce(&mut Writer) -> [String; 3]) -> Self {
        let mut writer = Writer(true);
        let [before, target, after] = write(&mut writer);
        Self {
            point,
            target,
            before,
            after,
            serializable: writer.0,
        }
    }

    /// The session begins, with these tools on offer.
    pub fn agent_startup<T: AsRef<str>>(tools: impl IntoIterator<Item = T>) -> Self {
        let tools: Vec<String> = tools
            .into_iter()
            .map(|tool| tool.as_ref().to_owned())
            .collect();
        Self::new(Point::AgentStartup, |w| {
            [
                r#""agent_init":"#.into(),
                format!(r#"{{"tools_registered":{}}}"#, w.json(tools)),
                String::new(),
            ]
        })
    }

    /// A request from the user. The target is `{"content", "role"}`.
    pub fn input(content: impl Serialize) -> Self {
        Self::input_from("user", content)
    }

    /// A request from `user`, `system` or `external`.
    pub fn input_from(role: &str, content: impl Serialize) -> Self {
        Self::new(Point::Input, |w| {
            let target = format!(
                r#"{{"content":{},"role":{}}}"#,
                w.json(content),
                w.json(role)
            );
            [r#""input":"#.into(), target, String::new()]
        })
    }

    /// A model is about to get `messages`, a list of `{"role", "content"}`, which is the target.
    pub fn pre_model_call(model: &str, messages: impl Serialize) -> Self {
        Self::new(Point::PreModelCall, |w| {
            [
                format!(r#""model":{{"id":{}}},"messages":"#, w.json(model)),
                w.json(messages),
                String::new(),
            ]
        })
    }

    /// A model has answered. `tool_calls` is a list of `{"id", "name", "args"}`. The target is
    /// `{"content", "tool_calls", "finish_reason"}`.
    pub fn post_model_call(
        model: &str,
        content: impl Serialize,
        tool_calls: impl Serialize,
        finish_reason: &str,
    ) -> Self {
        Self::new(Point::PostModelCall, |w| {
            let (content, calls, reason) =
                (w.json(content), w.json(tool_calls), w.json(finish_reason));
            let target =
                format!(r#"{{"content":{content},"tool_calls":{calls},"finish_reason":{reason}}}"#);
            [
                format!(r#""model":{{"id":{}}},"response":"#, w.json(model)),
                target,
                String::new(),
            ]
        })
    }

    /// A tool is about to run with `args`, an object, which is the target.
    pub fn pre_tool_call(id: &str, name: &str, args: impl Serialize) -> Self {
        Self::new(Point::PreToolCall, |w| {
            [
                format!(
                    r#""tool_call":{{"id":{},"name":{},"args":"#,
                    w.json(id),
                    w.json(name)
                ),
                w.json(args),
                "}".into(),
            ]
        })
    }

    /// A tool ran with `args` and gave `value`, which is the target.
    pub fn post_tool_call(
        id: &str,
        name: &str,
        args: impl Serialize,
        value: impl Serialize,
        is_error: bool,
    ) -> Self {
        Self::new(Point::PostToolCall, |w| {
            let call = format!(
                r#"{{"id":{},"name":{},"args":{}}}"#,
                w.json(id),
                w.json(name),
                w.json(args)
            );
            [
                format!(r#""tool_call":{call},"tool_result":{{"is_error":{is_error},"value":"#),
                w.json(value),
                "}".into(),
            ]
        })
    }

    /// The final response is about to go to the caller. The target is `{"content"}`.
    pub fn output(content: impl Serialize) -> Self {
        Self::new(Point::Output, |w| {
            [
                r#""output":"#.into(),
                format!(r#"{{"content":{}}}"#, w.json(content)),
                String::new(),
            ]
        })
    }

    /// The session ends, as `completed`, `error` or `cancelled`.
    pub fn agent_shutdown(reason: &str) -> Self {
        Self::new(Point::AgentShutdown, |w| {
            [
                r#""summary":"#.into(),
                format!(r#"{{"reason":{}}}"#, w.json(reason)),
                String::new(),
            ]
        })
    }

    /// Adds an optional member to the context, such as `trace`, `tools` or `extensions`.
    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        let mut writer = Writer(self.serializable);
        write!(self.after, ",{}:{}", writer.json(key), writer.json(value))
            .expect("a string takes any text");
        self.serializable = writer.0;
        self
    }

    /// Writes each integer beyond ±(2⁵³ − 1) as a decimal string, since a context that holds one
    /// has no identity (§4.4). Returns the target as it was, if it held any.
    #[doc(hidden)]
    pub fn quote_wide_integers(&mut self) -> Option<Json> {
        // Apart from the target, only a result's arguments count toward the identity.
        if self.point == Point::PostToolCall
            && let Ok(members) = Json::parse(format!("{{{}null}}}}", self.before))
        {
            let quoted = members.quote_wide_integers();
            self.before = quoted.text()[1..quoted.text().len() - "null}}".len()].to_owned();
        }
        let original = Json::parse(self.target.as_str())
            .ok()
            .filter(|json| json.view().has_wide_integer())?;
        self.target = original.quote_wide_integers().text().to_owned();
        Some(original)
    }

    /// The point at which this step is judged.
    pub fn point(&self) -> Point {
        self.point
    }

    /// Gives the step up before it has a number. `message` reaches the record.
    #[doc(hidden)]
    pub fn refused(self, session_id: &str, message: &str) -> InvalidContext {
        let mut invalid = InvalidContext::new(message).unnumbered(self.point, session_id);
        invalid.envelope.target = Json::parse(self.target).ok();
        invalid
    }

    /// Makes the context, stamped with the current time.
    ///
    /// # Errors
    /// If the context would be invalid, or longer than `max_bytes`.
    pub fn into_context(
        self,
        agent: &Agent,
        session_id: &str,
        sequence: u64,
        max_bytes: usize,
    ) -> Result<Context, InvalidContext> {
        let Self {
            point,
            target,
            before,
            after,
            serializable,
        } = self;
        let mut writer = Writer(serializable);
        let mut text = format!(
            r#"{{"spec":"agent-hooks/0.1","interception_point":"{point}","timestamp":"{:.3}","sequence":{sequence},"agent":{},"session":{{"id":{}}},"target":"#,
            jiff::Timestamp::now(),
            writer.json(agent),
            writer.json(session_id),
        );
        let parts = [&target, ",", &before, &target, &after, "}"];
        let rest: usize = parts.iter().map(|part| part.len()).sum();
        let context = if !writer.0 {
            Err(InvalidContext::new("a value cannot be written as JSON"))
        } else if text.len() + rest > max_bytes {
            Err(InvalidContext::too_large(max_bytes))
        } else {
            text.reserve_exact(rest);
            text.extend(parts);
            Context::from_text(text)
        };
        context.map_err(|invalid| {
            let mut invalid = invalid.at(point, session_id, sequence);
            invalid.envelope.target = Json::parse(target).ok();
            invalid
        })
    }
}
