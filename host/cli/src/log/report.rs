//! One entry of `hookcell log`, for a person or a program.

use std::io::{self, Write};

use console::{Style, style};
use hookcell::audit::Action;
use hookcell::{Point, printable};
use hookcell_adapters::history::{Incident, LoggedVerdict, Recovered};
use jiff::Timestamp;
use serde::Serialize;

use super::masker::Masker;
use super::words;
use crate::terminal::fit;

/// Enough to know a script by. The JSON form has all of it.
const SHOWN_LINES: usize = 4;
const SHOWN_COLUMNS: usize = 200;
/// A reason is shortened to about a line.
const REASON_BYTES: usize = 120;

#[derive(Serialize)]
pub struct Item<'a> {
    id: &'a str,
    time: Timestamp,
    action: Action,
    summary: String,
    point: Point,
    agent: Option<&'a str>,
    server: Option<&'a str>,
    project: Option<&'a str>,
    session: &'a str,
    tool: Option<&'a str>,
    call_id: Option<&'a str>,
    /// The command, file, arguments or text, masked.
    command: Option<String>,
    verdict: &'a LoggedVerdict,
    objections: Vec<&'a LoggedVerdict>,
    #[serde(skip)]
    incident: &'a Incident,
}

impl<'a> Item<'a> {
    pub fn new(incident: &'a Incident, step: Option<&Recovered>, masker: &Masker) -> Self {
        let entry = &incident.entry;
        let is_proxy = entry.framework.as_deref() == Some("mcp");
        Self {
            id: &entry.id,
            time: entry.time,
            action: entry.effect(),
            summary: words::headline(incident),
            point: entry.record.interception_point,
            agent: entry.agent.as_deref().filter(|_| !is_proxy),
            server: entry.server(),
            project: entry.project.as_deref(),
            session: &entry.record.session_id,
            tool: entry.tool.as_deref(),
            call_id: entry.call_id.as_deref(),
            command: step.map(|step| masker.show(&words::subject(&step.content))),
            verdict: &entry.record.verdict,
            objections: entry.objections().collect(),
            incident,
        }
    }

    pub fn write(&self, out: &mut impl Write, with_project: bool) -> io::Result<()> {
        let colour = match self.action {
            action if action.denies() => Style::new().red(),
            Action::Rewrote => Style::new().cyan(),
            _ => Style::new().yellow(),
        };
        let origin = [
            self.agent.map(str::to_owned),
            self.server.map(|server| format!("MCP server {server}")),
            self.project
                .filter(|_| with_project)
                .map(|project| format!("in {project}")),
        ];
        let origin = Vec::from_iter(origin.into_iter().flatten()).join(", ");
        let heading = format!(
            "{}  {}  {}  {}",
            style(printable(self.id)).bold(),
            ago(self.time),
            colour.apply_to(printable(&self.summary)),
            style(printable(&origin)).dim(),
        );
        writeln!(out, "{}", heading.trim_end())?;

        let entry = &self.incident.entry;
        match &self.command {
            Some(command) => write_command(out, command)?,
            None => words::missing(entry)
                .map_or(Ok(()), |why| writeln!(out, "    {}", style(why).dim()))?,
        }
        for reason in words::reasons(entry) {
            writeln!(
                out,
                "    {}",
                style(printable(first_sentences(&reason))).dim()
            )?;
        }
        writeln!(out)
    }
}

/// As in "3 hours ago", which needs no time zone.
fn ago(time: Timestamp) -> String {
    let age = Timestamp::now().duration_since(time).try_into();
    format!("{} ago", indicatif::HumanDuration(age.unwrap_or_default()))
}

/// A guard's message goes on to advise the model, and the record may have cut it short. `explain`
/// shows it all.
fn first_sentences(text: &str) -> &str {
    if text.len() <= REASON_BYTES {
        return text;
    }
    let mut ends = text.match_indices(". ").map(|(at, _)| at + 1);
    let first = ends.next().unwrap_or(text.len());
    &text[..ends
        .take_while(|end| *end <= REASON_BYTES)
        .last()
        .unwrap_or(first)]
}

fn write_command(out: &mut impl Write, command: &str) -> io::Result<()> {
    let mut lines = command.lines();
    for line in lines.by_ref().take(SHOWN_LINES) {
        writeln!(out, "    {}", fit(line, SHOWN_COLUMNS))?;
    }
    match lines.count() {
        0 => Ok(()),
        more => writeln!(
            out,
            "    … and {}",
            crate::terminal::count(more as u64, "more line")
        ),
    }
}
