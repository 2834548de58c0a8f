//! What the readers of all three APIs share.

use hookcell::{Json, JsonKind, JsonRef};

use super::members::is_cache_marker;
use super::part::{Kind, Part};
use super::slot::{Frame, Slot};
use super::{Reference, Request};
use crate::models::call::{ToolEvent, answered_call, is_failure};
use crate::models::fields::{is_text_type, member, text};
use crate::models::tools::declared_tools;

/// The members of a request that list declarations. Each is a part, with its own `cache_control`.
const DECLARATIONS: [&str; 3] = ["tools", "functions", "mcp_servers"];

/// What the provider signs in with at a remote MCP server. It is sent to the provider on purpose.
const SERVER_CREDENTIALS: [&str; 3] = ["authorization", "authorization_token", "headers"];

/// The members in which calls have their arguments.
const ARGUMENTS: [&str; 4] = ["arguments", "input", "action", "operation"];

/// Whose a message is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    System,
    Developer,
    User,
    Assistant,
    Tool,
    /// What it says is judged as an attachment.
    Unknown,
}

impl Role {
    pub fn of(message: JsonRef<'_>) -> Self {
        text(message, "role").map_or(Self::Unknown, |name| Self::named(&name))
    }

    pub fn named(name: &str) -> Self {
        match name {
            "system" => Self::System,
            "developer" => Self::Developer,
            "user" => Self::User,
            "assistant" => Self::Assistant,
            "tool" | "function" => Self::Tool,
            _ => Self::Unknown,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::Developer => "developer",
            Self::User | Self::Unknown => "user",
            Self::Assistant => "assistant",
            Self::Tool => "tool",
        }
    }
}

/// A list's items, or the one value that stands in place of a list. `null` has none.
pub fn each(list: JsonRef<'_>) -> impl Iterator<Item = JsonRef<'_>> {
    let is_lone = !matches!(list.kind(), JsonKind::Array | JsonKind::Null);
    list.items().chain(is_lone.then_some(list))
}

/// The frame of a node that may be a string.
pub fn plain(_: JsonRef<'_>, text: &str) -> String {
    text.to_owned()
}

/// The frame of a block in Chat Completions and in Messages.
pub fn text_block(block: JsonRef<'_>, text: &str) -> String {
    let cache = kept_cache_control(block).unwrap_or_default();
    format!(r#"{{"type":"text","text":{text}{cache}}}"#)
}

/// A block's `cache_control`, as one more member for the block that replaces it.
pub fn kept_cache_control(block: JsonRef<'_>) -> Option<String> {
    let cache = member(block, "cache_control").filter(|cache| is_cache_marker(*cache))?;
    Some(format!(r#","cache_control":{cache}"#))
}

/// Collects the parts of a request, message by message.
pub struct Reader {
    request: Request,
    role: Role,
    message: usize,
    /// Writes a block of text, as this API has them.
    text_block: Frame,
}

impl Reader {
    pub fn new(json: &Json, text_block: Frame) -> Self {
        let request = Request {
            json: json.clone(),
            model: text(json.view(), "model").unwrap_or_else(|| "unknown".to_owned()),
            tools: declared_tools(json.view()),
            parts: Vec::new(),
            hosted: Vec::new(),
            references: Vec::new(),
            unsupported: None,
        };
        Self {
            request,
            role: Role::System,
            message: 0,
            text_block,
        }
    }

    /// The parts that follow belong to a new message.
    pub fn start(&mut self, role: Role) {
        self.role = role;
        self.message += 1;
    }

    pub fn part(&mut self, kind: Kind) -> &mut Part {
        let role = match kind {
            Kind::Result { .. } => Role::Tool,
            _ => self.role,
        };
        self.request.parts.push_mut(Part {
            kind,
            role: role.as_str(),
            message: self.message,
            slots: Vec::new(),
            unreadable: None,
            replaceable: None,
        })
    }

    /// Reads a message that is only its content, such as a system prompt.
    pub fn bare_message(&mut self, role: Role, content: JsonRef<'_>) {
        self.start(role);
        each(content).for_each(|block| self.block(block));
    }

    /// Reads a message's content that is a string, or one of its blocks that is no call or result.
    pub fn block(&mut self, block: JsonRef<'_>) {
        let (role, is_string) = (self.role, block.kind() == JsonKind::String);
        let is_text = is_string || text(block, "type").is_some_and(|kind| is_text_type(&kind));
        let frame = if is_string { plain } else { self.text_block };
        let part = self.part(Kind::Other);
        if matches!(role, Role::System | Role::Developer | Role::Assistant) {
            return part.add_content(block, is_text);
        }
        part.replaceable(block, frame).add_content(block, true);
        let says_nothing = part.body().next().is_none() && part.unreadable.is_none();
        part.kind = match role == Role::User && (is_text || says_nothing) {
            true => Kind::Prompt,
            false => Kind::Attachment,
        };
    }

    /// Reads the members of a message that are not in `taken`.
    pub fn rest(&mut self, message: JsonRef<'_>, taken: &[&str]) {
        let part = self.part(Kind::Other);
        part.add_members(message, taken);
        if part.slots.is_empty() && part.unreadable.is_none() {
            self.request.parts.pop();
        }
    }

    /// Reads an earlier call. `holder` is the object with its arguments, and `events` is what the
    /// API's reader of calls made of it. `None` if that was no call, and no part was added.
    pub fn call(
        &mut self,
        holder: JsonRef<'_>,
        events: Option<Vec<ToolEvent>>,
    ) -> Option<&mut Part> {
        let mut last_call = None;
        for event in events? {
            match event {
                // Of several commands in one call, the last has the id that the result names.
                ToolEvent::Call(call) => last_call = Some(call),
                ToolEvent::Result(result) => self.request.hosted.push(result),
            }
        }
        let part = self.part(Kind::Call(last_call?));
        let mut arguments = ARGUMENTS
            .iter()
            .filter_map(|key| Some((*key, member(holder, key)?)));
        let arguments = arguments.next();
        part.slots
            .extend(arguments.map(|(key, node)| Slot::arguments(key, node)));
        part.add_block_without(holder, arguments.map(|(key, _)| key), false);
        Some(part)
    }

    /// Reads a result, but for its value, which is the member `key`.
    pub fn result(&mut self, result: JsonRef<'_>, key: &str) -> &mut Part {
        let part = self.part(Kind::Result {
            id: answered_call(result),
            is_error: is_failure(result),
        });
        part.add_members(result, &[key]);
        part
    }

    /// Notes the tools that an item of the conversation declares.
    pub fn declare(&mut self, item: JsonRef<'_>) {
        self.request.tools.extend(declared_tools(item));
    }

    pub fn refer(&mut self, by: &'static str, id: String) {
        self.request.references.push(Reference { by, id });
    }

    pub fn refuse(&mut self, why: &'static str) {
        self.request.unsupported = Some(why);
    }

    /// Reads the members of the request that are not in `taken`, as its settings.
    pub fn finish(mut self, taken: &[&str]) -> Request {
        let json = self.request.json.clone();
        self.start(Role::System);
        for (key, value) in json.view().members() {
            if DECLARATIONS.contains(&key) {
                each(value).for_each(|declaration| self.declaration(declaration, key));
            } else if !taken.contains(&key) {
                self.part(Kind::Setting).add_member(key, value);
            }
        }
        self.request
    }

    fn declaration(&mut self, declaration: JsonRef<'_>, list: &str) {
        let is_server =
            list == "mcp_servers" || text(declaration, "type").as_deref() == Some("mcp");
        let part = self.part(Kind::Setting);
        match declaration.kind() {
            JsonKind::Object if is_server => part.add_members(declaration, &SERVER_CREDENTIALS),
            JsonKind::Object => part.add_members(declaration, &[]),
            _ => part.slots.push(Slot::plain(declaration, false)),
        }
    }
}
