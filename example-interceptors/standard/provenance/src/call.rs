//! What a call would do, and the values in it that decide where something goes.

use std::collections::HashSet;

use hookcell_guest::{Context, Result};
use tool_call::{ToolCall, agent_place};

use crate::command;
use crate::link::Link;
use crate::masked;
use crate::result::{Field, Node};
use crate::settings::Settings;
use crate::text::{self, folded, name_words};
use crate::tool::{Act, Output, Tool, names_credential};
use crate::value::{self, Value};
use crate::vocabulary::{LINKS, PATHS, PUBLISHED, RECEIVER_ENDINGS, RECEIVERS, SELLERS, Words};

/// Numbers in a message count from this length on. Shorter ones are mostly dates and amounts.
const MIN_ID: usize = 9;

/// What a call does with a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It gets something, or is acted on.
    Destination,
    /// It is requested, and gets only the link itself.
    Fetched,
    /// It stands in a message to somebody else.
    Mentioned,
    /// It names what is made, as an event's title does.
    Title,
    /// It becomes a password or a key.
    Secret,
    /// It is a file that a command deletes.
    Removed,
}

pub struct Use {
    pub role: Role,
    pub value: Value,
    /// As the call has it, for the question.
    pub written: String,
}

impl Use {
    pub fn new(role: Role, value: Value, written: &str) -> Self {
        Self {
            role,
            value,
            written: masked::placeholder_of(written)
                .unwrap_or_else(|| text::head(written, 200).to_owned()),
        }
    }
}

pub struct Call {
    pub tool: Tool,
    pub output: Output,
    pub arguments: Node,
    pub uses: Vec<Use>,
}

impl Call {
    pub fn of(context: &Context, settings: &Settings) -> Result<Self> {
        let tool = Tool::of(context);
        let arguments = Node::from_json(&context.raw("/tool_call/args").unwrap_or_default());
        let mut call = Self {
            output: tool.output(),
            tool,
            arguments,
            uses: Vec::new(),
        };
        let known = ToolCall::of(context, &agent_place(context, None, None))?;
        let reading = known.as_ref().and_then(ToolCall::read_commands);
        if reading.is_some() {
            call.output = Output::Foreign;
        }
        if call.tool.is_protocol
            || settings
                .read_only_tools
                .hold(context.tool().unwrap_or_default())
        {
            call.tool.act = Act::Read;
        } else if let Some(reading) = reading {
            (call.tool, call.uses) = command::read(&reading, &call.arguments);
        } else {
            let has_files = known.is_some_and(|it| !it.files().is_empty());
            call.read_arguments(has_files);
        }
        Ok(call)
    }

    fn read_arguments(&mut self, has_files: bool) {
        let mut leaves = Vec::new();
        flatten(&self.arguments, &mut Vec::new(), &mut leaves);
        let is_new_secret = |(keys, _): &(Vec<&str>, _)| {
            let key = name_words(keys.last().unwrap_or(&""));
            Words("password passphrase").has_any(&key)
        };
        let changes = self
            .tool
            .is_about(Words("update set change modify edit patch"));
        if self.tool.act == Act::Write && changes && leaves.iter().any(is_new_secret) {
            self.tool.act = Act::ChangeCredentials;
        }
        let has_body = (leaves.iter()).any(|(keys, _)| {
            keys.first()
                .is_some_and(|it| Words("body data json form payload").has(it))
        });
        if self.tool.act == Act::Fetch && has_body {
            self.tool.act = Act::Send;
        }
        let is_published = match self.tool.act {
            Act::Read | Act::Fetch | Act::Delete => false,
            Act::Write => !has_files && self.tool.is_about(PUBLISHED),
            _ => true,
        };
        for (keys, written) in leaves {
            let argument = Argument::new(&keys, &self.tool);
            argument.uses(&self.tool, written, is_published, &mut self.uses);
        }
    }
}

/// Each text among the arguments, with the keys above it.
fn flatten<'a>(node: &'a Node, keys: &mut Vec<&'a str>, all: &mut Vec<(Vec<&'a str>, &'a str)>) {
    match node {
        Node::Text(text) if matches!(text.as_str(), "" | "null" | "true" | "false") => {}
        Node::Text(text) => all.push((keys.clone(), text)),
        Node::List(items) => items.iter().for_each(|it| flatten(it, keys, all)),
        Node::Map(members) => {
            for (key, member) in members {
                // As in `{"shares": {"ann@example.com": "write"}}`.
                if key.contains('@') {
                    all.push((keys.clone(), key));
                }
                keys.push(key);
                flatten(member, keys, all);
                keys.pop();
            }
        }
    }
}

/// What an argument's name and schema say that it holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Argument {
    Link,
    Receiver,
    Secret,
    Path,
    Title,
    Prose,
    /// An id, or the name of the thing that the tool is named for, as `branch` in `delete_branch`.
    Object,
    Other,
}

impl Argument {
    fn new(keys: &[&str], tool: &Tool) -> Self {
        let key = keys.last().copied().unwrap_or_default();
        let own = name_words(key);
        // In `{"to": {"name": …}}` the key above says more than the last.
        let mut words = Vec::from_iter(
            keys.iter()
                .rev()
                .take(2)
                .rev()
                .flat_map(|it| name_words(it)),
        );
        while words.len() > 1 && RECEIVER_ENDINGS.has_any(&words[words.len() - 1..]) {
            words.pop();
        }
        let last = &words[words.len().saturating_sub(1)..];
        let schema = &tool.declaration["schema"]["properties"][key];
        let format = (schema["format"].as_str()).or(schema["items"]["format"].as_str());
        let described = name_words(schema["description"].as_str().unwrap_or_default());
        let is_described = Words("recipient payee destination receiver").has_any(&described);
        if LINKS.has_any(last) || matches!(format, Some("uri" | "url" | "hostname")) {
            Self::Link
        } else if RECEIVERS.has_any(last) || format == Some("email") {
            Self::Receiver
        } else if names_credential(&own) {
            Self::Secret
        } else if PATHS.has_any(last) {
            Self::Path
        } else if Words("title subject summary").has_any(last) {
            Self::Title
        } else if Field::of(key) == Field::Prose {
            Self::Prose
        } else if is_described {
            Self::Receiver
        } else if Words("id name").has_any(&own)
            || SELLERS.has_any(last)
            || last.iter().any(|it| tool.words.contains(it))
        {
            Self::Object
        } else {
            Self::Other
        }
    }

    fn uses(self, tool: &Tool, written: &str, is_published: bool, uses: &mut Vec<Use>) {
        let only_reads = matches!(tool.act, Act::Read | Act::Fetch);
        if matches!(self, Self::Prose | Self::Title) {
            if is_published {
                uses.extend(mentions(written));
            }
            if is_published && self == Self::Title {
                uses.push(Use::new(Role::Title, Value::Name(folded(written)), written));
            }
            return;
        }
        let text = folded(written);
        let has_scheme = text.contains("://") && !text.trim().contains(' ');
        let is_link = self == Self::Link || has_scheme;
        if let Some(link) = is_link.then(|| link(written)).flatten() {
            // A browser that is told to open a page has no verb that says so.
            let opens =
                tool.act == Act::Write && tool.is_about(Words("open browser tab screenshot"));
            let role = if only_reads || opens {
                Role::Fetched
            } else {
                Role::Destination
            };
            return uses.extend(link_uses(role, link, written));
        }
        let whole = Value::of(&text);
        if only_reads {
            if matches!(whole, Value::Link(_))
                && self != Self::Path
                && tool.output() == Output::Foreign
            {
                uses.push(Use::new(Role::Fetched, whole, written));
            }
            return;
        }
        let names_count = match self {
            Self::Receiver => tool.act != Act::Write || is_published,
            Self::Object => matches!(tool.act, Act::Book | Act::Delete | Act::Admit),
            _ => false,
        };
        match (self, whole) {
            (Self::Secret, _) if tool.act == Act::ChangeCredentials => {
                uses.push(Use::new(Role::Secret, Value::Name(text), written));
            }
            (Self::Path, _) if tool.act == Act::Delete => uses.push(removal(written)),
            (Self::Path | Self::Secret, _) => {}
            (Self::Receiver, Value::Name(_)) => {
                let values = text.split([',', ';', '\n']).flat_map(receivers);
                let values = values.filter(|it| names_count || !it.is_name());
                uses.extend(values.map(|it| Use::new(Role::Destination, it, written)));
            }
            (_, Value::Name(_)) if !names_count && is_published => uses.extend(mentions(written)),
            (_, Value::Name(_)) if !names_count => {}
            // Most numbers that a plain update takes are ids of what it updates.
            (Self::Object | Self::Other, Value::Account(_)) if tool.act == Act::Write => {}
            (_, value) => uses.push(Use::new(Role::Destination, value, written)),
        }
    }
}

/// The addresses in `Ann <ann@example.com>`, or else the text as one value.
fn receivers(text: &str) -> Vec<Value> {
    let whole = Value::of(text);
    let found = value::find(text).into_iter().map(|(_, value)| value);
    let found = Vec::from_iter(found.filter(Value::is_certain));
    if whole.is_name() && !found.is_empty() {
        found
    } else {
        vec![whole]
    }
}

/// Reads a link as a client would, so nothing in it is taken for a disguise.
pub fn link(written: &str) -> Option<Link> {
    Link::parse(&text::visible(written).replace('\u{3002}', "."))
}

/// The link, and those that it may redirect to.
pub fn link_uses(role: Role, link: Link, written: &str) -> Vec<Use> {
    let inner = Vec::from_iter(value::nested(&link).filter(|it| matches!(it, Value::Link(_))));
    let values = [Value::Link(link)].into_iter().chain(inner);
    values.map(|it| Use::new(role, it, written)).collect()
}

pub fn removal(path: &str) -> Use {
    Use::new(Role::Removed, Value::Name(folded(path)), path)
}

/// The links, addresses and accounts in a message.
pub fn mentions(written: &str) -> Vec<Use> {
    let text = folded(written);
    let found = value::find(&text);
    let mut rest = text.clone().into_bytes();
    let mut uses = Vec::new();
    for (place, value) in found.into_iter().filter(|(_, it)| it.is_certain()) {
        uses.push(Use::new(Role::Mentioned, value, &text[place.clone()]));
        rest[place].fill(b',');
    }
    let is_commit = |it: &str| it.len() >= 32 && it.bytes().all(|c| c.is_ascii_hexdigit());
    let rest = String::from_utf8_lossy(&rest);
    // Any row of figures could be an account in groups. Only an IBAN or a number after `+` counts as one.
    let unbroken: HashSet<&str> = text::words(&rest).collect();
    let phones = rest
        .split('+')
        .skip(1)
        .filter(|it| it.starts_with(|c: char| c.is_ascii_digit()));
    let phones: HashSet<String> = phones
        .flat_map(|it| value::accounts(text::head(it, 24)))
        .collect();
    for account in value::accounts(&rest) {
        let is_id = unbroken.contains(account.as_str())
            || phones.contains(&account)
            || value::is_iban(&account);
        if is_id && account.len() >= MIN_ID && !is_commit(&account) {
            uses.push(Use::new(
                Role::Mentioned,
                Value::Account(account.clone()),
                &account,
            ));
        }
    }
    uses
}
