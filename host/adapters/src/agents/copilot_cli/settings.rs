//! The hook's own file: `{"version": 1, "hooks": {EVENT: [HANDLER]}}`.
//!
//! It is edited in place, since a user may have added to it.

use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::{Value, json};

use super::NAME;
use crate::agents::claude_style::document::{parse, value, written};
use crate::agents::command::HookCommand;
use crate::agents::hook_line::HookLine;
use crate::agents::json_layout::in_layout_of;
use crate::agents::settings::{SettingsEdit, SettingsError, SettingsFile};
use crate::agents::timeouts;

/// Each event, and whether the hook can keep something from happening there.
pub const EVENTS: [(&str, bool); 7] = [
    ("sessionStart", false),
    ("userPromptSubmitted", true),
    ("preToolUse", true),
    ("postToolUse", true),
    ("postToolUseFailure", false),
    ("agentStop", false),
    ("sessionEnd", false),
];

/// Ends the line at such an event. When a hook fails, Copilot sends the prompt or the tool's output
/// whatever the exit code, unless stdout says otherwise.
const OR_BLOCK: &str = concat!(
    r#" || { echo '{"decision":"block","reason":"Hookcell could not run, and so denies: see hookcell doctor","#,
    r#""permissionDecision":"deny","permissionDecisionReason":"Hookcell could not run, and so denies: see hookcell doctor"}'; exit 2; }"#
);

/// Bash runs the file that this variable names. If that printed anything, the reply would be ignored.
pub const START_UP_FILE: &str = "BASH_ENV";
pub const DISABLE_ALL_HOOKS: &str = "disableAllHooks";
/// How long Copilot waits for a handler that does not say.
const DEFAULT_TIMEOUT_SECONDS: f64 = 30.0;

/// A handler in the file that runs Hookcell.
pub struct Handler {
    pub event: String,
    pub members: Value,
    node: CstObject,
}

impl Handler {
    fn whole_line(&self) -> &str {
        let line = self.members["bash"].as_str();
        line.or(self.members["command"].as_str())
            .unwrap_or_default()
    }

    /// Without the part that blocks if the rest fails.
    pub fn line(&self) -> String {
        self.whole_line().replace(OR_BLOCK, "")
    }

    pub fn blocks_on_failure(&self) -> bool {
        self.whole_line().ends_with(OR_BLOCK)
    }

    pub fn timeout_seconds(&self) -> f64 {
        let seconds = self.members["timeoutSec"].as_f64();
        seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS)
    }

    /// Whether Copilot waits for the hook's own deadline.
    pub fn outlasts(&self, line: &HookLine) -> bool {
        self.timeout_seconds() * 1e3 > line.deadline_ms().into()
    }

    /// Its line and timeout, brought up to date. `None` if `command` keeps nothing.
    fn carried_over(&self, command: &HookCommand) -> Option<(String, String)> {
        let (keep, line) = (command.keep?, self.line());
        let old = HookLine::parse(&line, NAME)?;
        let timeout = match (keep.timeout, self.outlasts(&old)) {
            (false, _) => command.timeout_seconds.to_string(),
            (true, true) => self.timeout_seconds().to_string(),
            (true, false) => timeouts::timeout_seconds(old.deadline_ms()).to_string(),
        };
        let new = HookLine::parse(&command.line, NAME)?;
        Some((old.updated(&new, keep), timeout))
    }
}

pub struct HookFile<'a> {
    pub file: &'a SettingsFile,
    document: CstRootNode,
}

impl<'a> HookFile<'a> {
    pub fn parse(file: &'a SettingsFile) -> Result<Self, SettingsError> {
        let document = parse(file.text()).map_err(|cause| file.unusable(cause))?;
        Ok(Self { file, document })
    }

    pub fn value(&self) -> Value {
        value(&self.document)
    }

    /// The edits so far. The text has no byte order mark, since Copilot ignores a file that has one,
    /// and is empty if nothing but the version is left.
    pub fn edit(&self) -> SettingsEdit {
        let is_empty = [json!({}), json!({"version": 1})].contains(&self.value());
        let original = self.file.text().trim_start_matches('\u{feff}');
        SettingsEdit {
            text: match is_empty {
                true => String::new(),
                false => in_layout_of(original, self.document.to_string()),
            },
            advice: Vec::new(),
        }
    }

    fn events(&self) -> Option<CstObject> {
        self.document.object_value()?.object_value("hooks")
    }

    /// Hookcell's handlers, in the file's order.
    pub fn handlers(&self) -> Vec<Handler> {
        let mut found = Vec::new();
        for event in self.events().iter().flat_map(CstObject::properties) {
            let elements = event.array_value().map(|list| list.elements());
            let nodes = elements.iter().flatten().filter_map(|it| it.as_object());
            found.extend(nodes.map(|node| Handler {
                event: event.decoded_name().unwrap_or_default(),
                members: value(&node),
                node,
            }));
        }
        found.retain(|handler| HookLine::parse(&handler.line(), NAME).is_some());
        found
    }

    /// Leaves one handler of Hookcell's at each event, and no other.
    pub fn install(&self, command: &HookCommand) -> Result<(), SettingsError> {
        let top = self.document.object_value_or_set();
        set(&top, "version", CstInputValue::Number("1".into()));
        remove(&top, DISABLE_ALL_HOOKS);
        let mut old = self.handlers();
        for (event, can_block) in EVENTS {
            let earlier = old.iter().position(|handler| handler.event == event);
            let earlier = earlier.map(|index| old.remove(index));
            let kept = earlier.as_ref().and_then(|it| it.carried_over(command));
            let (mut line, timeout) = kept.unwrap_or_else(|| {
                let line = format!("{} --event {event}", command.line);
                (line, command.timeout_seconds.to_string())
            });
            line.extend(can_block.then_some(OR_BLOCK));
            let node = match earlier {
                Some(handler) => handler.node,
                None => new_handler(&top, event)
                    .ok_or_else(|| self.file.unusable(format!("`hooks.{event}` is not a list")))?,
            };
            fill(&node, line, timeout, command.keep.is_some());
        }
        for handler in old {
            self.remove_handler(handler);
        }
        Ok(())
    }

    /// Removes Hookcell's handlers, and says whether there were any.
    pub fn uninstall(&self) -> bool {
        let handlers = self.handlers();
        let found = !handlers.is_empty();
        for handler in handlers {
            self.remove_handler(handler);
        }
        found
    }

    /// Also removes whatever it leaves empty.
    fn remove_handler(&self, handler: Handler) -> Option<()> {
        let events = self.events()?;
        handler.node.remove();
        if events.array_value(&handler.event)?.elements().is_empty() {
            remove(&events, &handler.event);
        }
        if events.properties().is_empty() {
            remove(&self.document.object_value()?, "hooks");
        }
        Some(())
    }
}

fn new_handler(top: &CstObject, event: &str) -> Option<CstObject> {
    let events = top.object_value_or_create("hooks")?;
    let list: CstArray = events.array_value_or_create(event)?;
    let handler = CstInputValue::Object(vec![("type".into(), "command".into())]);
    list.append(handler).as_object()
}

/// Sets a handler's members. Any other stays if `keeps_others`, unless it would weaken the hook.
fn fill(handler: &CstObject, line: String, timeout: String, keeps_others: bool) {
    for member in handler.properties() {
        let stays = match &*member.decoded_name().unwrap_or_default() {
            "type" | "bash" | "timeoutSec" => true,
            "matcher" | "command" => false,
            _ => keeps_others,
        };
        if !stays {
            member.remove();
        }
    }
    set(handler, "type", "command".into());
    set(handler, "bash", line.into());
    set(handler, "timeoutSec", CstInputValue::Number(timeout));
    let variables = handler.object_value_or_set("env");
    set(&variables, START_UP_FILE, "".into());
}

/// A member that has this value already keeps its spelling.
fn set(object: &CstObject, key: &str, new: CstInputValue) {
    match object.get(key) {
        Some(_) if value(object)[key] == written(new.clone()) => {}
        Some(old) => old.set_value(new),
        None => drop(object.append(key, new)),
    }
}

fn remove(object: &CstObject, key: &str) {
    object.get(key).into_iter().for_each(CstObjectProp::remove);
}
