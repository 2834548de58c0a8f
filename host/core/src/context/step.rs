//! Builds contexts from what an agent is about to do, or has done.

#[cfg(test)]
mod tests;

use serde::Serialize;

use super::UnjudgedTarget;
use super::parts::{Parts, ToolCall};
use super::shape::required_members;
use crate::json::{Unparsed, Writer};
use crate::{Context, InvalidContext, Json, JsonKind, JsonRef, Point};

/// Room for a context's keys, ids and time, so that its text is rarely moved while it is written.
const ENVELOPE_BYTES: usize = 512;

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

    /// Its id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What it runs on.
    pub fn framework(&self) -> &str {
        &self.framework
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
///
/// Raw JSON may hold half of a surrogate pair, as output does that was cut inside an emoji.
/// Interceptors see U+FFFD there. The target keeps the half, unless a transform changes its string.
#[derive(Clone, Debug)]
#[must_use]
pub struct Step {
    parts: Parts,
    /// Each key is here once, and none is a required member.
    optional: Vec<(String, Unparsed)>,
    defect: Defect,
}

/// The first reason why a step can have no context. Building a step never fails; emitting it does.
#[derive(Clone, Debug, Default)]
struct Defect(Option<String>);

impl Defect {
    fn note(&mut self, message: impl ToString) {
        self.0.get_or_insert_with(|| message.to_string());
    }

    fn serialize(&mut self, value: impl Serialize) -> Unparsed {
        Unparsed::of(value).unwrap_or_else(|_| {
            self.note("a value cannot be written as JSON");
            Unparsed::null()
        })
    }
}

impl Step {
    fn new(parts: impl FnOnce(&mut Defect) -> Parts) -> Self {
        let mut defect = Defect::default();
        Self {
            parts: parts(&mut defect),
            optional: Vec::new(),
            defect,
        }
    }

    /// The session begins, with these tools on offer.
    pub fn agent_startup<T: AsRef<str>>(tools: impl IntoIterator<Item = T>) -> Self {
        let tools = Vec::from_iter(tools);
        Self::new(|defect| Parts::AgentStartup {
            tools: defect.serialize(Vec::from_iter(tools.iter().map(T::as_ref))),
        })
    }

    /// A request from the user. The target is `{"content", "role"}`.
    pub fn input(content: impl Serialize) -> Self {
        Self::input_from("user", content)
    }

    /// A request from `user`, `system` or `external`.
    pub fn input_from(role: &str, content: impl Serialize) -> Self {
        Self::new(|defect| Parts::Input {
            role: role.to_owned(),
            content: defect.serialize(content),
        })
    }

    /// A model is about to get `messages`, a list of `{"role", "content"}`, which is the target.
    ///
    /// A message with `tool_calls` or `function_call` may leave `content` out, as OpenAI's do.
    /// Interceptors then see a null `content`, and so does the caller only after a transform.
    pub fn pre_model_call(model: &str, messages: impl Serialize) -> Self {
        Self::new(|defect| Parts::PreModelCall {
            model: model.to_owned(),
            messages: defect.serialize(messages),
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
        Self::new(|defect| Parts::PostModelCall {
            model: model.to_owned(),
            content: defect.serialize(content),
            tool_calls: defect.serialize(tool_calls),
            finish_reason: finish_reason.to_owned(),
        })
    }

    /// A tool is about to run with `args`, an object, which is the target.
    pub fn pre_tool_call(id: &str, name: &str, args: impl Serialize) -> Self {
        Self::new(|defect| Parts::PreToolCall {
            call: ToolCall {
                id: id.to_owned(),
                name: name.to_owned(),
                args: defect.serialize(args),
            },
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
        Self::new(|defect| Parts::PostToolCall {
            call: ToolCall {
                id: id.to_owned(),
                name: name.to_owned(),
                args: defect.serialize(args),
            },
            value: defect.serialize(value),
            is_error,
        })
    }

    /// The final response is about to go to the caller. The target is `{"content"}`.
    pub fn output(content: impl Serialize) -> Self {
        Self::new(|defect| Parts::Output {
            content: defect.serialize(content),
        })
    }

    /// The session ends, as `completed`, `error` or `cancelled`.
    pub fn agent_shutdown(reason: &str) -> Self {
        Self::new(|_| Parts::AgentShutdown {
            reason: reason.to_owned(),
        })
    }

    /// Sets an optional member of the context, such as `trace`, `tools` or `extensions`.
    ///
    /// A second value for a key replaces the first, except that `extensions` are merged by
    /// namespace and by the keys in each. Naming a required member makes the context invalid.
    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        let point = self.point();
        if required_members(point)
            .iter()
            .any(|member| member.key == key)
        {
            self.defect.note(format_args!(
                "{key} is a required member at {point}, and cannot be given as an optional one"
            ));
            return self;
        }
        let value = self.defect.serialize(value);
        self.set(key, value);
        self
    }

    /// As [`Self::with`], but what the step already has takes precedence.
    #[doc(hidden)]
    pub fn with_default(mut self, key: &str, value: impl Serialize) -> Self {
        let own = self.optional.iter().position(|(known, _)| known == key);
        let own = own.map(|index| self.optional.remove(index).1);
        let mut step = self.with(key, value);
        if let Some(own) = own {
            step.set(key, own);
        }
        step
    }

    fn set(&mut self, key: &str, value: Unparsed) {
        match self.optional.iter_mut().find(|(known, _)| known == key) {
            None => self.optional.push((key.to_owned(), value)),
            Some((_, earlier)) if key == "extensions" => match earlier.merged_with(&value, 2) {
                Ok(merged) => *earlier = merged,
                Err(error) => self.defect.note(format_args!("in extensions: {error}")),
            },
            Some((_, earlier)) => *earlier = value,
        }
    }

    /// Writes each integer beyond ±(2⁵³ − 1) as a decimal string, since a context that holds one
    /// has no identity (§4.4). Returns the target as it was, if it held any.
    ///
    /// A step over `max_bytes` will be refused, and is left unread.
    #[doc(hidden)]
    pub fn quote_wide_integers(&mut self, max_bytes: usize) -> Option<Json> {
        if self.payload_len() > max_bytes {
            return None;
        }
        let payloads = self.parts.payloads_mut();
        let quoted = payloads.map(|payload| payload?.with_wide_integers_quoted());
        if quoted.iter().all(Option::is_none) {
            return None;
        }
        let original = self.target();
        for pair in self.parts.payloads_mut().into_iter().zip(quoted) {
            if let (Some(payload), Some(quoted)) = pair {
                *payload = quoted;
            }
        }
        original.filter(|target| target.view().has_wide_integer())
    }

    /// The point at which this step is judged.
    pub fn point(&self) -> Point {
        self.parts.point()
    }

    /// The tool's name, for a call or its result.
    pub fn tool_name(&self) -> Option<&str> {
        match &self.parts {
            Parts::PreToolCall { call } | Parts::PostToolCall { call, .. } => Some(&call.name),
            _ => None,
        }
    }

    /// Gives the step up before it has a number. `message` reaches the record.
    #[doc(hidden)]
    pub fn refused(self, session_id: &str, message: &str) -> InvalidContext {
        let mut invalid = InvalidContext::new(message).unnumbered(self.point(), session_id);
        invalid.envelope.target = Some(UnjudgedTarget::Text(self.target_text()));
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
        let context = match &self.defect.0 {
            Some(message) => Err(InvalidContext::new(message)),
            None if self.payload_len() > max_bytes => Err(InvalidContext::too_large(max_bytes)),
            None => {
                let text = self.text(agent, session_id, sequence);
                match Json::replace_lone_surrogates(&text) {
                    Some(replaced) => read(replaced, self.target(), max_bytes),
                    None => read(text, None, max_bytes),
                }
            }
        };
        context.map_err(|invalid| {
            let mut invalid = invalid.at(self.point(), session_id, sequence);
            invalid.envelope.target = Some(UnjudgedTarget::Text(self.target_text()));
            invalid
        })
    }

    fn target(&self) -> Option<Json> {
        Json::parse_lossy(self.target_text()).ok()
    }

    fn target_text(&self) -> String {
        let mut out = Writer::with_capacity(self.parts.payload_len() / 2);
        self.parts.write_target(&mut out);
        out.finish()
    }

    fn payload_len(&self) -> usize {
        let optional = self.optional.iter().map(|(_, value)| value.len());
        self.parts.payload_len() + optional.sum::<usize>()
    }

    fn text(&self, agent: &Agent, session_id: &str, sequence: u64) -> String {
        let mut out = Writer::with_capacity(ENVELOPE_BYTES + self.payload_len());
        out.object(|out| {
            out.key("spec").string("agent-hooks/0.1");
            out.key("interception_point").string(self.point().as_str());
            out.key("timestamp")
                .literal(format_args!("\"{:.3}\"", jiff::Timestamp::now()));
            out.key("sequence").literal(sequence);
            out.key("agent").object(|out| {
                out.key("id").string(&agent.id);
                out.key("framework").string(&agent.framework);
            });
            out.key("session")
                .object(|out| out.key("id").string(session_id));
            self.parts.write_target(out.key("target"));
            self.parts.write_members(out);
            for (key, value) in &self.optional {
                out.key(key).value(value);
            }
        });
        out.finish()
    }
}

/// Parses a step's context. Only one that the check refuses is searched for missing `content`.
/// `given` is the caller's target, if that is not the one in `text`.
fn read(text: String, given: Option<Json>, max_bytes: usize) -> Result<Context, InvalidContext> {
    let parse = |text: String| {
        if text.len() > max_bytes {
            return Err(InvalidContext::too_large(max_bytes));
        }
        Context::index(text)
    };
    let json = parse(text)?;
    Context::from_json(&json, given.clone()).or_else(|invalid| {
        let (Some(Point::PreModelCall), Some(target), Some(messages)) =
            (invalid.point(), json.get("target"), json.get("messages"))
        else {
            return Err(invalid);
        };
        let completed = with_null_content(target).ok_or(invalid)?;
        let text = json
            .view()
            .splice([(target, &completed), (messages, &completed)]);
        Context::from_json(&parse(text)?, given.or_else(|| Some(target.to_json())))
    })
}

/// `messages` with a null `content` in each that calls a tool and has none. `None` if none does.
fn with_null_content(messages: JsonRef<'_>) -> Option<String> {
    let calls_a_tool = |message: &JsonRef<'_>| {
        let kind = |key| message.get(key).map(JsonRef::kind);
        kind("tool_calls") == Some(JsonKind::Array)
            || kind("function_call") == Some(JsonKind::Object)
    };
    let completed: Vec<_> = messages
        .items()
        .filter(|message| message.get("content").is_none())
        .filter(calls_a_tool)
        .filter_map(|message| Some((message, message.with_member(&["content"], "null")?)))
        .collect();
    (!completed.is_empty()).then(|| messages.splice(completed))
}
