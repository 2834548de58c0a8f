//! Finds the step that a line is about in the agent's transcript.
//!
//! A call is found by its id. A prompt or an answer has none, and neither has a call that Codex makes
//! from a script. Those are found by the record's identity, which only the very same step has.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use hookcell::{Agent, Identity, Json, Point, Step};

use super::entry::{Entry, LoggedRecord};
use super::recent::Incident;
use crate::input::Lines;
use crate::location::located_in_project;
use crate::models::call::{Call, ToolResult};
use crate::replay::coverage::Coverage;
use crate::replay::masks::Originals;
use crate::replay::transcript::entry::{TranscriptEntry, TranscriptEvent};
use crate::replay::transcript::format_of;

/// As for `replay`: a line can hold the largest result twice.
const MAX_LINE: usize = 128 << 20;

/// A step, as the agent's transcript has it. It holds payload.
#[derive(Clone)]
pub struct Recovered {
    /// The agent's working directory at the time.
    pub cwd: Option<String>,
    /// What the step was.
    pub content: Content,
}

/// What a step was.
#[derive(Clone)]
pub enum Content {
    /// The user's prompt.
    Prompt(Json),
    /// The turn's last text.
    Answer(Json),
    /// A tool call. A line about a result gives this too, if the transcript has no result.
    Call {
        /// The tool.
        name: String,
        /// Its arguments.
        args: Json,
    },
    /// A tool's result. Claude Code keeps only what its model got, so it may be masked already.
    Result {
        /// The tool.
        name: String,
        /// Its arguments.
        args: Json,
        /// The result.
        value: Json,
        /// Whether the tool failed.
        is_error: bool,
    },
}

impl Content {
    fn step(&self, id: &str) -> Step {
        match self {
            Self::Prompt(text) => Step::input(text),
            Self::Answer(text) => Step::output(text),
            Self::Call { name, args } => Step::pre_tool_call(id, name, args),
            Self::Result {
                name,
                args,
                value,
                is_error,
            } => Step::post_tool_call(id, name, args, value, *is_error),
        }
    }
}

impl Recovered {
    /// The step that `entry` is about, located where the agent was.
    pub fn step(&self, entry: &Entry) -> Step {
        let step = self
            .content
            .step(entry.call_id.as_deref().unwrap_or_default());
        let project = entry.project.as_deref();
        located_in_project(step, self.cwd.as_deref().or(project), project)
    }
}

/// The step of each incident, where its transcript still has it. Each file is read once.
/// `identity` is that of the policy under which they were logged.
pub fn recover(incidents: &[Incident], identity: &Identity) -> Vec<Option<Recovered>> {
    let mut searches = Vec::from_iter(incidents.iter().map(|incident| Search {
        incident,
        identity,
        found: None,
        transcript_id: None,
    }));
    let mut by_file: BTreeMap<&str, Vec<&mut Search<'_>>> = BTreeMap::new();
    for search in &mut searches {
        let incident = search.incident;
        if let Some(file) = &incident.entry.transcript {
            by_file.entry(file).or_default().push(search);
        }
    }
    for (file, mut searches) in by_file {
        search_file(Path::new(file), &mut searches);
    }
    Vec::from_iter(searches.into_iter().map(|search| search.found))
}

fn search_file(path: &Path, searches: &mut [&mut Search<'_>]) {
    // Opening a pipe would wait for a writer.
    let Some(Ok(file)) = path.is_file().then(|| File::open(path)) else {
        return;
    };
    let (mut cwd, mut originals) = (None, Originals::default());
    let lines = Lines::new(file, MAX_LINE).map_while(Result::ok);
    for entry in lines.filter_map(|line| read_entry(line.bytes?)) {
        cwd = entry.cwd.or(cwd);
        for event in entry.events {
            let cwd = cwd.as_deref();
            let each = searches.iter_mut();
            match event {
                TranscriptEvent::Prompt(text) => {
                    each.for_each(|search| {
                        search.text(Point::Input, Content::Prompt(text.clone()), cwd)
                    });
                }
                TranscriptEvent::Text(text) => {
                    each.for_each(|search| {
                        search.text(Point::Output, Content::Answer(text.clone()), cwd)
                    });
                }
                TranscriptEvent::Call(call) | TranscriptEvent::RestatedCall(call) => {
                    each.for_each(|search| search.call(&call, cwd))
                }
                TranscriptEvent::Printed(output) => originals.keep(output),
                TranscriptEvent::Result(result) => {
                    let result = originals.unmask(result);
                    each.for_each(|search| search.result(&result));
                }
            }
        }
    }
}

fn read_entry(line: Vec<u8>) -> Option<TranscriptEntry> {
    let text = String::from_utf8(line).ok()?;
    let json = Json::parse(Json::replace_lone_surrogates(&text).unwrap_or(text)).ok()?;
    let (_, format) = format_of(json.view())?;
    (format.read)(json.view(), &mut Coverage::new(json.view())).ok()
}

/// The search for one incident's step.
struct Search<'a> {
    incident: &'a Incident,
    identity: &'a Identity,
    found: Option<Recovered>,
    /// The id under which the transcript has the call, while its result is looked for.
    transcript_id: Option<String>,
}

impl Search<'_> {
    fn text(&mut self, point: Point, content: Content, cwd: Option<&str>) {
        let record = &self.incident.entry.record;
        if self.found.is_none()
            && record.interception_point == point
            && self.is_judged_in(record, &content)
        {
            let cwd = cwd.map(str::to_owned);
            self.found = Some(Recovered { cwd, content });
        }
    }

    fn call(&mut self, call: &Call, cwd: Option<&str>) {
        let Incident { entry, .. } = self.incident;
        let (Some(tool), None) = (&entry.tool, &self.found) else {
            return;
        };
        let content = Content::Call {
            name: tool.clone(),
            args: call.args.clone(),
        };
        let record = self.incident.call.as_ref().unwrap_or(&entry.record);
        if entry.call_id.as_ref() == Some(&call.id)
            || (*tool == call.name && self.is_judged_in(record, &content))
        {
            let cwd = cwd.map(str::to_owned);
            self.found = Some(Recovered { cwd, content });
            let is_result = entry.record.interception_point == Point::PostToolCall;
            self.transcript_id = is_result.then(|| call.id.clone());
        }
    }

    fn result(&mut self, result: &ToolResult) {
        if self.transcript_id.take_if(|id| *id == result.id).is_some()
            && let Some(found) = &mut self.found
            && let Content::Call { name, args } = found.content.clone()
        {
            found.content = Content::Result {
                name,
                args,
                value: result.value.clone(),
                is_error: result.is_error,
            };
        }
    }

    /// Whether `record` has the identity that `content` would have had in its place.
    fn is_judged_in(&self, record: &LoggedRecord, content: &Content) -> bool {
        let entry = &self.incident.entry;
        let identity = || {
            let agent = Agent::new(entry.agent.as_deref()?, entry.framework.as_deref()?);
            let step = content.step(entry.call_id.as_deref().unwrap_or_default());
            let sequence = record.sequence.try_into().ok()?;
            let context = step.into_context(&agent, &record.session_id, sequence, usize::MAX);
            let time = Json::from(record.timestamp.as_deref()?);
            self.identity
                .of(&context.ok()?.with_value("/timestamp", &time)?)
                .ok()?
        };
        record.input_identity.is_some() && identity() == record.input_identity
    }
}
