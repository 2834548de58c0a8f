//! Finding the command in a tool call.

use hookcell_guest::{Context, Value};

use crate::{Arg, Place, Reading, Unread, walk};

/// The usual names of shell tools.
pub const TOOLS: &[&str] = &[
    "Bash",
    "bash",
    "shell",
    "sh",
    "shell_command",
    "local_shell",
    "exec_command",
    "execute_command",
    "run_command",
    "run_shell_command",
    "run_terminal_cmd",
];

/// A command, and where it starts.
#[derive(Debug)]
pub struct Call {
    command: Value,
    agent: Place,
    start: Place,
}

impl Call {
    /// A command given as one string.
    pub fn script(script: &str, place: Place) -> Self {
        Self {
            command: script.into(),
            start: place.clone(),
            agent: place,
        }
    }

    /// The command of a tool call: the one that the adapter points to, or else `command` or `cmd`
    /// of one of [`TOOLS`] or `more_tools`. `agent` is usually [`Place::of`] the context.
    pub fn find(context: &Context, more_tools: &[String], agent: Place) -> Option<Self> {
        let tool = context.tool()?;
        let is_shell = TOOLS.contains(&tool) || more_tools.iter().any(|name| name == tool);
        let pointed = context.text("/extensions/hookcell/tool/command");
        let usual = ["/target/command", "/target/cmd"].into_iter();
        let command = (pointed.as_deref().into_iter())
            .chain(usual.filter(|_| is_shell))
            .find_map(|pointer| match context.text(pointer) {
                Some(script) => Some(script.into()),
                // JSON too deep to decode is no command, and is reported as unread.
                None => (context.get::<Value>(pointer))
                    .unwrap_or(Some(false.into()))
                    .filter(|value| !value.is_null()),
            })?;
        let directory = ["/target/workdir", "/target/cwd"]
            .into_iter()
            .find_map(|pointer| context.text(pointer));
        let start = directory.map_or_else(|| agent.clone(), |to| agent.at(agent.resolve(&to)));
        Some(Self {
            command,
            agent,
            start,
        })
    }

    /// The agent's own directory, which a `workdir` argument does not move.
    pub fn agent(&self) -> &Place {
        &self.agent
    }

    /// What the command would do.
    pub fn read(&self) -> Reading {
        let start = self.start.clone();
        let arg = |item: &Value| match item {
            Value::String(text) => Some(Arg::new(text)),
            Value::Number(number) => Some(Arg::new(&number.to_string())),
            _ => None,
        };
        let reading = match &self.command {
            Value::String(script) => Some(walk::script(script, start)),
            Value::Array(items) => match items.as_slice() {
                // Tools differ on whether a lone item is a program or a script.
                [Value::String(script)] => Some(walk::script(script, start)),
                _ => (items.iter().map(arg).collect::<Option<Vec<_>>>())
                    .map(|words| walk::arguments(&words, start)),
            },
            _ => None,
        };
        reading.unwrap_or_else(|| Reading {
            unread: Some(Unread::Syntax),
            ..Reading::default()
        })
    }
}
