//! Hooks in a JSON file: `{"hooks": {EVENT: [{"matcher", "hooks": [HANDLER]}]}}`.
//!
//! The file is edited in place, so that all other text in it stays as it was.

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use crate::agents::claude_style::document::{parse, parse_with_comments, value, written};
use crate::agents::command::{HookCommand, failing_closed, never_denying};
use crate::agents::hook_line::HookLine;
use crate::agents::json_layout::in_layout_of;
use crate::agents::settings::{SettingsError, SettingsFile};
use crate::agents::timeouts;

/// How an agent spells this format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Strict JSON, a timeout in seconds, and `onFailure`.
    Original,
    /// JSON with comments, a timeout in milliseconds, and a line that must itself deny when it fails.
    Milliseconds,
}

impl Dialect {
    /// How many of a `timeout`'s units make a second.
    pub fn per_second(self) -> u32 {
        match self {
            Self::Original => 1,
            Self::Milliseconds => 1000,
        }
    }

    fn timeout(self, seconds: u32) -> String {
        seconds.saturating_mul(self.per_second()).to_string()
    }

    /// Whether an agent with this `timeout` waits for the hook's deadline.
    pub fn outlasts(self, timeout: &Value, deadline_ms: u32) -> bool {
        let ms = |units: f64| units * 1e3 / f64::from(self.per_second());
        timeout.as_f64().map(ms) > Some(deadline_ms.into())
    }
}

/// An event at which an agent is to run the hook.
#[derive(Clone, Copy)]
pub struct Subscription {
    pub event: &'static str,
    /// Whether the agent is to block when the hook itself cannot run.
    pub fails_closed: bool,
    /// Replaces the command's timeout, where the agent allows no longer one.
    pub timeout_seconds: Option<u32>,
}

impl Subscription {
    /// An event at which the hook can keep something from happening.
    pub const fn guarding(event: &'static str) -> Self {
        Self {
            event,
            fails_closed: true,
            timeout_seconds: None,
        }
    }

    /// An event at which the hook only warns and records.
    pub const fn observing(event: &'static str) -> Self {
        Self {
            fails_closed: false,
            ..Self::guarding(event)
        }
    }

    /// The handler that runs `command`, with what is to be kept of the `earlier` one.
    fn handler(
        &self,
        settings: &HookSettings,
        command: &HookCommand,
        earlier: Option<&InstalledHook>,
    ) -> Members {
        let dialect = settings.dialect;
        let (line, timeout) = earlier
            .and_then(|earlier| self.carried_over(settings, command, earlier))
            .unwrap_or_else(|| {
                (
                    command.line.clone(),
                    dialect.timeout(command.timeout_seconds),
                )
            });
        let timeout = self
            .timeout_seconds
            .map_or(timeout, |most| dialect.timeout(most));
        let line = match (self.fails_closed, dialect) {
            (true, Dialect::Milliseconds) => failing_closed(&line),
            (false, Dialect::Milliseconds) => never_denying(&line),
            (_, Dialect::Original) => line,
        };
        let mut members = vec![
            ("type".into(), "command".into()),
            ("command".into(), line.into()),
            ("timeout".into(), CstInputValue::Number(timeout)),
        ];
        members.extend(
            (self.fails_closed && dialect == Dialect::Original)
                .then(|| ("onFailure".into(), "block".into())),
        );
        members
    }

    /// The earlier handler's command line and timeout, brought up to date.
    fn carried_over(
        &self,
        settings: &HookSettings,
        command: &HookCommand,
        earlier: &InstalledHook,
    ) -> Option<(String, String)> {
        let (agent, dialect) = (settings.agent, settings.dialect);
        let (keep, old) = (command.keep?, HookLine::parse(earlier.command(), agent)?);
        let (timeout, deadline) = (&earlier.handler["timeout"], old.deadline_ms());
        let timeout = if !keep.timeout {
            dialect.timeout(command.timeout_seconds)
        } else if dialect.outlasts(timeout, deadline) || (timeout.is_number() && !self.fails_closed)
        {
            timeout.to_string()
        } else {
            dialect.timeout(timeouts::timeout_seconds(deadline))
        };
        Some((
            old.updated(&HookLine::parse(&command.line, agent)?, keep),
            timeout,
        ))
    }
}

type Members = Vec<(String, CstInputValue)>;

/// A handler in the file that runs Hookcell.
pub struct InstalledHook {
    pub event: String,
    /// The index of its group, and its own index within that.
    pub position: (usize, usize),
    /// The group's matcher, if it has one.
    pub matcher: Option<String>,
    pub handler: Value,
    node: CstObject,
    group: CstObject,
}

impl InstalledHook {
    /// Whether it runs for every tool.
    pub fn matches_all(&self) -> bool {
        matches!(self.matcher.as_deref(), None | Some("" | "*"))
    }

    pub fn command(&self) -> &str {
        self.handler["command"].as_str().unwrap_or_default()
    }

    /// Sets a member that holds text.
    pub fn set(&self, key: &str, text: &str) {
        self.set_member(key, text.into());
    }

    fn set_member(&self, key: &str, new: CstInputValue) {
        match self.node.get(key) {
            Some(_) if self.handler[key] == written(new.clone()) => {}
            Some(old) => old.set_value(new),
            None => drop(self.node.append(key, new)),
        }
    }

    /// Sets these members. Any other stays if `keeps_others`, unless it would weaken the hook.
    fn update(&self, members: Members, keeps_others: bool) {
        for old in self.node.properties() {
            let name = old.decoded_name().unwrap_or_default();
            let weakens = matches!(&*name, "if" | "onFailure" | "asyncRewake")
                || (name == "async" && self.handler["async"] != false);
            if members.iter().all(|(key, _)| *key != name) && (weakens || !keeps_others) {
                old.remove();
            }
        }
        for (key, new) in members {
            self.set_member(&key, new);
        }
    }
}

/// A parsed settings file.
pub struct HookSettings<'a> {
    /// The name of the agent whose file it is.
    pub agent: &'static str,
    pub file: &'a SettingsFile,
    pub dialect: Dialect,
    document: CstRootNode,
}

impl<'a> HookSettings<'a> {
    /// A blank file counts as `{}`.
    pub fn parse(agent: &'static str, file: &'a SettingsFile) -> Result<Self, SettingsError> {
        Self::parse_as(Dialect::Original, agent, file)
    }

    pub fn parse_as(
        dialect: Dialect,
        agent: &'static str,
        file: &'a SettingsFile,
    ) -> Result<Self, SettingsError> {
        let document = match dialect {
            Dialect::Original => parse(file.text()),
            Dialect::Milliseconds => parse_with_comments(file.text()),
        };
        Ok(Self {
            agent,
            file,
            dialect,
            document: document.map_err(|cause| file.unusable(cause))?,
        })
    }

    /// The text with the edits so far. It has no byte order mark, since Codex ignores a file that
    /// has one.
    pub fn text(&self) -> String {
        let original = self.file.text().trim_start_matches('\u{feff}');
        in_layout_of(original, self.document.to_string())
    }

    /// The whole file, to read.
    pub fn value(&self) -> Value {
        value(&self.document)
    }

    /// The whole file, to edit.
    pub fn root(&self) -> CstObject {
        self.document.object_value_or_set()
    }

    /// Whether this top-level key is `true`.
    pub fn is_set(&self, key: &str) -> bool {
        self.value()[key] == true
    }

    /// Whether it holds anyone's hooks.
    pub fn has_events(&self) -> bool {
        self.events().is_some()
    }

    fn events(&self) -> Option<CstObject> {
        self.document.object_value()?.object_value("hooks")
    }

    /// Hookcell's handlers, in the file's order.
    pub fn installed(&self) -> Vec<InstalledHook> {
        let mut found = Vec::new();
        for event in self.events().iter().flat_map(CstObject::properties) {
            for (outer, group) in objects(event.array_value()) {
                for (inner, node) in objects(group.array_value("hooks")) {
                    found.push(InstalledHook {
                        event: event.decoded_name().unwrap_or_default(),
                        position: (outer, inner),
                        matcher: value(&group)["matcher"].as_str().map(Into::into),
                        handler: value(&node),
                        node,
                        group: group.clone(),
                    });
                }
            }
        }
        found.retain(|hook| HookLine::parse(hook.command(), self.agent).is_some());
        found
    }

    /// Leaves one handler of Hookcell's for each subscription, and no other. A handler that is there
    /// keeps its position, and a new one goes last, since Codex ties its trust to the position.
    pub fn install(
        &self,
        subscriptions: &[Subscription],
        command: &HookCommand,
    ) -> Result<(), SettingsError> {
        let mut old = self.installed();
        for subscription in subscriptions {
            let event = subscription.event;
            let usable = old
                .iter()
                .position(|hook| hook.event == event && hook.matches_all());
            let usable = usable.map(|index| old.remove(index));
            let earlier = usable
                .as_ref()
                .or_else(|| old.iter().find(|hook| hook.event == event));
            let handler = subscription.handler(self, command, earlier);
            match usable {
                Some(hook) => hook.update(handler, command.keep.is_some()),
                None => self
                    .append(event, CstInputValue::Object(handler))
                    .ok_or_else(|| self.file.unusable(format!("`hooks.{event}` is not a list")))?,
            }
        }
        for hook in old {
            self.remove(hook);
        }
        Ok(())
    }

    /// Removes Hookcell's handlers, and says whether there were any.
    pub fn uninstall(&self) -> bool {
        let hooks = self.installed();
        let found = !hooks.is_empty();
        for hook in hooks {
            self.remove(hook);
        }
        found
    }

    fn append(&self, event: &str, handler: CstInputValue) -> Option<()> {
        let top = self.document.object_value()?;
        let events = top.object_value_or_create("hooks")?;
        let handlers = CstInputValue::Array(vec![handler]);
        let group = CstInputValue::Object(vec![("hooks".into(), handlers)]);
        events.array_value_or_create(event)?.append(group);
        Some(())
    }

    /// Also removes whatever it leaves empty.
    fn remove(&self, hook: InstalledHook) -> Option<()> {
        let events = self.events()?;
        hook.node.remove();
        if hook.group.array_value("hooks")?.elements().is_empty() {
            hook.group.remove();
        }
        if events.array_value(&hook.event)?.elements().is_empty() {
            events.get(&hook.event)?.remove();
        }
        if events.properties().is_empty() {
            self.document.object_value()?.get("hooks")?.remove();
        }
        Some(())
    }
}

fn objects(array: Option<CstArray>) -> impl Iterator<Item = (usize, CstObject)> {
    let elements: Vec<CstNode> = array.iter().flat_map(CstArray::elements).collect();
    let numbered = elements.into_iter().enumerate();
    numbered.filter_map(|(index, node)| Some((index, node.as_object()?)))
}
