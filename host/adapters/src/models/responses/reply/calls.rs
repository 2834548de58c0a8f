//! The items that the client is to run, and the copies that a stream gives of each.

use std::collections::{BTreeMap, HashMap, HashSet};

use hookcell::{Json, JsonRef};

use crate::models::call::{Call, ToolEvent, call_id};
use crate::models::fields::{member, text};
use crate::models::reply::{Found, Object, ToolCall, each_string, list};
use crate::models::responses::code_mode::calls_in_script;
use crate::models::responses::items::read_item;

/// What the events of a call's arguments are named after.
const PROGRESS: &[&str] = &[
    "function_call",
    "custom_tool_call",
    "shell_call_command",
    "apply_patch_call",
];

/// The members of a call of an unknown type that are no arguments.
const ENVELOPE: &[&str] = &["type", "id", "call_id", "status"];

/// Where an item stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// In `output_item.added`, before it is whole.
    Added,
    /// In `output_item.done`.
    Done,
    /// In a response's `output`.
    Response,
}

/// Whether an item waits for the client to run or approve it. The upstream's own tools have no
/// `call_id`, or say where they run.
pub fn is_for_client(item: JsonRef<'_>) -> bool {
    let environment = || member(item, "environment").and_then(|it| text(it, "type"));
    match text(item, "type").unwrap_or_default().as_str() {
        "function_call"
        | "custom_tool_call"
        | "local_shell_call"
        | "apply_patch_call"
        | "computer_call"
        | "mcp_approval_request" => true,
        "shell_call" => environment().is_none_or(|kind| kind != "container_reference"),
        "tool_search_call" => text(item, "execution").is_none_or(|place| place != "server"),
        "web_search_call"
        | "file_search_call"
        | "code_interpreter_call"
        | "image_generation_call"
        | "mcp_call" => false,
        kind => kind.ends_with("_call") && member(item, "call_id").is_some(),
    }
}

/// The values in a call that its steps show to interceptors.
fn arguments(item: JsonRef<'_>) -> Vec<JsonRef<'_>> {
    let pointers: &[&str] = match text(item, "type").unwrap_or_default().as_str() {
        "function_call" | "mcp_approval_request" | "tool_search_call" => &["/arguments"],
        "custom_tool_call" => &["/input"],
        "local_shell_call" => &["/action"],
        "computer_call" => &["/action", "/actions"],
        "shell_call" => &["/action/commands"],
        "apply_patch_call" => &["/operation/path", "/operation/diff"],
        _ => {
            let members = item.members().filter(|(key, _)| !ENVELOPE.contains(key));
            return members.map(|(_, value)| value).collect();
        }
    };
    (pointers
        .iter()
        .filter_map(|pointer| item.pointer(pointer).ok().flatten()))
    .collect()
}

/// What is judged of a call. `None` if it cannot be read in full.
fn steps(item: JsonRef<'_>) -> Option<Vec<Call>> {
    let kind = text(item, "type")?;
    let is_ambiguous = member(item, "action").is_some()
        && member(item, "actions").is_some_and(|actions| actions.text() != "[]");
    let steps = match kind.as_str() {
        "computer_call" if is_ambiguous => return None,
        "function_call"
        | "custom_tool_call"
        | "local_shell_call"
        | "shell_call"
        | "apply_patch_call"
        | "computer_call"
        | "mcp_approval_request"
        | "tool_search_call" => {
            let calls = read_item(item)?
                .into_iter()
                .filter_map(|event| match event {
                    ToolEvent::Call(call) => Some(call),
                    ToolEvent::Result(_) => None,
                });
            Vec::from_iter(calls.chain(scripted(item)))
        }
        _ => {
            let arguments = (ENVELOPE.iter()).fold(Object::of(item), |rest, key| rest.without(key));
            let arguments = Json::parse_lossy(arguments.to_string()).ok()?;
            let name = kind.strip_suffix("_call")?.to_owned();
            vec![Call::new(call_id(item), name, Some(arguments.view()))]
        }
    };
    steps.iter().all(|step| !step.is_unparsed).then_some(steps)
}

/// The calls that a script of Codex's code mode spells out.
fn scripted(item: JsonRef<'_>) -> Vec<Call> {
    let script =
        text(item, "input").filter(|_| text(item, "name").is_some_and(|name| name == "exec"));
    let calls = calls_in_script(&script.unwrap_or_default())
        .into_iter()
        .flatten();
    let step = |(number, (name, args)): (usize, (String, Json))| {
        let id = call_id(item).map(|id| format!("{id}.{}", number + 1));
        Call::new(id, name, None).with_args(args)
    };
    calls.enumerate().map(step).collect()
}

/// The item with other arguments. `None` if reading it would not give exactly those.
pub fn with_arguments(item: JsonRef<'_>, arguments: &[Json]) -> Option<Object> {
    let (first, written) = (arguments.first()?, Object::of(item));
    let written = match text(item, "type")?.as_str() {
        "function_call" => written.string("arguments", &first.to_string()),
        "tool_search_call" => written.set("arguments", first),
        "custom_tool_call" => written.set("input", first.get("input")?),
        "computer_call" if member(item, "action").is_none() => {
            written.set("actions", first.get("actions")?)
        }
        "computer_call" | "local_shell_call" => written.set("action", first),
        "shell_call" => {
            let commands = arguments.iter().map(|step| step.get("command"));
            let commands = list(commands.collect::<Option<Vec<_>>>()?);
            written.set(
                "action",
                Object::of(item.get("action")?).set("commands", commands),
            )
        }
        "apply_patch_call" => {
            let patch = first.get("input")?.as_str()?;
            written.set("operation", with_patch(item.get("operation")?, &patch)?)
        }
        // On an approval the upstream runs its own copy. Other types we do not know how to write.
        _ => return None,
    };
    let again = steps(Json::parse_lossy(written.to_string()).ok()?.view())?;
    (again.iter().map(|step| &step.args).eq(arguments)).then_some(written)
}

/// The operation with the path and the diff of a patch for one file.
fn with_patch(operation: JsonRef<'_>, patch: &str) -> Option<Object> {
    let body = patch.strip_suffix("*** End Patch\n")?;
    let (path, diff) = body.split_once(" File: ")?.1.split_once('\n')?;
    let written = Object::of(operation).string("path", path);
    Some(match member(operation, "diff") {
        Some(_) => written.string("diff", diff),
        None => written,
    })
}

/// All that a reply says of one call.
#[derive(Default)]
struct Copies {
    id: Option<String>,
    added: Vec<Json>,
    /// The texts of its progress events, by their stage, member and index.
    progress: BTreeMap<(String, &'static str, usize), String>,
    /// Its whole items. The last is judged.
    whole: Vec<Json>,
}

impl Copies {
    /// Whether a client could read anything from an earlier copy that the last does not have.
    fn differ(&self, last: JsonRef<'_>) -> bool {
        let has_other_name = |item: &Json| {
            let differs =
                |key: &&str| text(item.view(), key).is_some_and(|it| Some(it) != text(last, key));
            ["type", "name", "namespace"].iter().any(differs)
        };
        let strings = |item| {
            let mut strings = HashSet::from([String::new()]);
            for value in arguments(item) {
                each_string(value, &mut |text| strings.extend([text.to_owned()]));
            }
            strings
        };
        let mut judged = strings(last);
        judged.extend(text(last, "name"));
        self.added.iter().chain(&self.whole).any(has_other_name)
            || (self.whole.iter()).any(|item| arguments(item.view()) != arguments(last))
            || (self.added.iter()).any(|item| !strings(item.view()).is_subset(&judged))
            || self.progress.values().any(|text| !judged.contains(text))
    }

    fn to_call(&self) -> ToolCall {
        let last = self.whole.last().map(Json::view);
        let steps = last.and_then(steps).unwrap_or_default();
        let named = last.or(self.added.last().map(Json::view));
        let name = (steps.first().map(|step| step.name.clone()))
            .or_else(|| named.and_then(|item| text(item, "name").or_else(|| text(item, "type"))));
        ToolCall {
            choice: 0,
            id: self.id.clone().unwrap_or_default(),
            name: name.unwrap_or_default(),
            steps,
            copies_differ: last.is_some_and(|last| self.differ(last)),
        }
    }
}

/// The calls of one reply, by their numbers.
#[derive(Default)]
pub struct Calls {
    calls: Vec<Copies>,
    by_position: HashMap<usize, usize>,
    /// The calls that have had an event of their own.
    by_id: HashMap<String, usize>,
}

impl Calls {
    fn begin(&mut self, position: usize) -> usize {
        self.by_position.insert(position, self.calls.len());
        self.calls.push(Copies::default());
        self.calls.len() - 1
    }

    pub fn read_item<'a>(
        &mut self,
        item: JsonRef<'a>,
        position: usize,
        place: Place,
        found: &mut Found<'a>,
    ) {
        let id = call_id(item);
        let fits =
            |number: &usize| self.calls[*number].id.is_none() || self.calls[*number].id == id;
        // A response may leave out items that the stream had, which moves the others.
        let moved = || {
            self.by_id
                .get(id.as_ref().filter(|_| place == Place::Response)?)
                .copied()
        };
        let known = self
            .by_position
            .get(&position)
            .copied()
            .filter(fits)
            .or_else(moved);
        let number = known.unwrap_or_else(|| self.begin(position));
        if let Some(id) = id.clone().filter(|_| place != Place::Response) {
            self.by_id.insert(id, number);
        }
        let call = &mut self.calls[number];
        call.id = id;
        match place {
            Place::Added => call.added.push(item.to_json()),
            Place::Done | Place::Response => call.whole.push(item.to_json()),
        }
        found.claim_string(item, "name");
        arguments(item)
            .into_iter()
            .for_each(|value| found.claim(value));
        found.calls.push(number);
    }

    /// Takes an event if it is about a call's arguments, and says whether it is.
    pub fn read_progress<'a>(
        &mut self,
        event: JsonRef<'a>,
        (stem, stage): (&str, &str),
        (position, index): (usize, usize),
        found: &mut Found<'a>,
    ) -> bool {
        let known = self.by_position.get(&position).copied();
        let is_known_kind = PROGRESS.iter().any(|start| stem.starts_with(start));
        let is_named_so = known.is_some() && stem.contains("_call");
        if !is_known_kind && !is_named_so {
            return false;
        }
        let number = known.unwrap_or_else(|| self.begin(position));
        for key in ["delta", "arguments", "input", "command", "diff", "name"] {
            if let Some(piece) = found.claim_string(event, key).and_then(JsonRef::as_str) {
                let place = (stage.to_owned(), key, index);
                *self.calls[number].progress.entry(place).or_default() += &piece;
            }
        }
        found.calls.push(number);
        true
    }

    pub fn whole(&self) -> Vec<ToolCall> {
        self.calls.iter().map(Copies::to_call).collect()
    }

    /// The copy of a call that is judged.
    pub fn item(&self, number: usize) -> Option<JsonRef<'_>> {
        self.calls[number].whole.last().map(Json::view)
    }
}
