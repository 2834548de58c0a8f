//! What a step holds at each point, and where that goes in its context (§4.2).

use crate::Point;
use crate::json::{Unparsed, Writer};

#[derive(Clone, Debug)]
pub(super) enum Parts {
    AgentStartup {
        tools: Unparsed,
    },
    Input {
        role: String,
        content: Unparsed,
    },
    PreModelCall {
        model: String,
        messages: Unparsed,
    },
    PostModelCall {
        model: String,
        content: Unparsed,
        tool_calls: Unparsed,
        finish_reason: String,
    },
    PreToolCall {
        call: ToolCall,
    },
    PostToolCall {
        call: ToolCall,
        value: Unparsed,
        is_error: bool,
    },
    Output {
        content: Unparsed,
    },
    AgentShutdown {
        reason: String,
    },
}

#[derive(Clone, Debug)]
pub(super) struct ToolCall {
    pub id: String,
    pub name: String,
    pub args: Unparsed,
}

impl ToolCall {
    fn write(&self, out: &mut Writer) {
        out.key("tool_call").object(|call| {
            call.key("id").string(&self.id);
            call.key("name").string(&self.name);
            call.key("args").value(&self.args);
        });
    }
}

impl Parts {
    pub fn point(&self) -> Point {
        match self {
            Self::AgentStartup { .. } => Point::AgentStartup,
            Self::Input { .. } => Point::Input,
            Self::PreModelCall { .. } => Point::PreModelCall,
            Self::PostModelCall { .. } => Point::PostModelCall,
            Self::PreToolCall { .. } => Point::PreToolCall,
            Self::PostToolCall { .. } => Point::PostToolCall,
            Self::Output { .. } => Point::Output,
            Self::AgentShutdown { .. } => Point::AgentShutdown,
        }
    }

    /// The bytes that the caller's values take in the context, which holds the target twice.
    pub fn payload_len(&self) -> usize {
        match self {
            Self::AgentStartup { tools: target }
            | Self::Input {
                content: target, ..
            }
            | Self::PreModelCall {
                messages: target, ..
            }
            | Self::Output { content: target } => 2 * target.len(),
            Self::PostModelCall {
                content,
                tool_calls,
                ..
            } => 2 * (content.len() + tool_calls.len()),
            Self::PreToolCall { call } => 2 * call.args.len(),
            Self::PostToolCall { call, value, .. } => call.args.len() + 2 * value.len(),
            Self::AgentShutdown { .. } => 0,
        }
    }

    /// The parts that can hold a number. All of them count toward the identity.
    pub fn payloads_mut(&mut self) -> [Option<&mut Unparsed>; 2] {
        match self {
            Self::AgentStartup { .. } | Self::AgentShutdown { .. } => [None, None],
            Self::Input { content, .. } | Self::Output { content } => [Some(content), None],
            Self::PreModelCall { messages, .. } => [Some(messages), None],
            Self::PostModelCall {
                content,
                tool_calls,
                ..
            } => [Some(content), Some(tool_calls)],
            Self::PreToolCall { call } => [Some(&mut call.args), None],
            Self::PostToolCall { call, value, .. } => [Some(&mut call.args), Some(value)],
        }
    }

    pub fn write_target(&self, out: &mut Writer) {
        match self {
            Self::AgentStartup { tools } => {
                out.object(|init| init.key("tools_registered").value(tools));
            }
            Self::Input { role, content } => out.object(|input| {
                input.key("content").value(content);
                input.key("role").string(role);
            }),
            Self::PreModelCall { messages, .. } => out.value(messages),
            Self::PostModelCall {
                content,
                tool_calls,
                finish_reason,
                ..
            } => out.object(|response| {
                response.key("content").value(content);
                response.key("tool_calls").value(tool_calls);
                response.key("finish_reason").string(finish_reason);
            }),
            Self::PreToolCall { call } => out.value(&call.args),
            Self::PostToolCall { value, .. } => out.value(value),
            Self::Output { content } => out.object(|output| output.key("content").value(content)),
            Self::AgentShutdown { reason } => {
                out.object(|summary| summary.key("reason").string(reason));
            }
        }
    }

    /// Writes the members that this point requires, one of which mirrors the target.
    pub fn write_members(&self, out: &mut Writer) {
        match self {
            Self::AgentStartup { .. } => self.write_target(out.key("agent_init")),
            Self::Input { .. } => self.write_target(out.key("input")),
            Self::PreModelCall { model, .. } => {
                out.key("model").object(|out| out.key("id").string(model));
                self.write_target(out.key("messages"));
            }
            Self::PostModelCall { model, .. } => {
                out.key("model").object(|out| out.key("id").string(model));
                self.write_target(out.key("response"));
            }
            Self::PreToolCall { call } => call.write(out),
            Self::PostToolCall {
                call,
                value,
                is_error,
            } => {
                call.write(out);
                out.key("tool_result").object(|result| {
                    result.key("is_error").literal(is_error);
                    result.key("value").value(value);
                });
            }
            Self::Output { .. } => self.write_target(out.key("output")),
            Self::AgentShutdown { .. } => self.write_target(out.key("summary")),
        }
    }
}
