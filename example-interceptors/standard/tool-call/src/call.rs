//! Follows the annotation's pointers to a call's commands.

use hookcell_guest::{Context, Result, Value};
use shell::{Allowed, Place, Reading, Source, Unread};

use crate::annotation::{Annotation, File, Glob};

/// What a call runs and touches.
pub struct ToolCall<'a> {
    context: &'a Context,
    annotation: Annotation,
    start: Place,
}

impl<'a> ToolCall<'a> {
    /// The call that an agent at this place makes. `None` if the host knows of no command or file.
    ///
    /// # Errors
    ///
    /// If the annotation is malformed.
    pub fn of(context: &'a Context, agent: &Place) -> Result<Option<Self>> {
        let annotation: Option<Annotation> = context.get("/extensions/hookcell/tool")?;
        Ok(annotation.map(|annotation| {
            let workdir = (annotation.workdir.as_deref()).and_then(|at| context.text(at));
            Self {
                context,
                annotation,
                start: workdir.map_or_else(|| agent.clone(), |to| agent.at(agent.resolve(&to))),
            }
        }))
    }

    /// What the call's relative paths count from.
    pub fn start(&self) -> &Place {
        &self.start
    }

    /// The paths in its arguments, apart from those in a command.
    pub fn files(&self) -> &[File] {
        &self.annotation.files
    }

    /// The patterns for files that it reads.
    pub fn globs(&self) -> &[Glob] {
        &self.annotation.globs
    }

    /// Whether the call names more than the host has listed.
    pub fn is_incomplete(&self) -> bool {
        self.annotation.incomplete
    }

    /// What its commands would do. `None` if it runs none.
    pub fn read_commands(&self) -> Option<Reading> {
        self.read_commands_with(&[], |command| command)
    }

    /// The same, of what `prepare` makes of each command, and with the `allowed` ones marked.
    pub fn read_commands_with(
        &self,
        allowed: &[Allowed],
        prepare: impl FnMut(Source) -> Source,
    ) -> Option<Reading> {
        let annotation = &self.annotation;
        let pointers = match annotation.commands.as_slice() {
            [] => annotation.command.as_slice(),
            several => several,
        };
        if pointers.is_empty() && !annotation.command_missing {
            return None;
        }
        let mut commands = Vec::from_iter(pointers.iter().map(|at| self.command(at)));
        // The tool may ignore the arguments, so the command is also read without them.
        if let (Some(Some(program)), Some(at)) = (commands.first(), &annotation.arguments) {
            match self.text_or_words(at) {
                Some(Source::Words(words)) if words.is_empty() => {}
                arguments => commands.push(arguments.map(|it| with_arguments(program, &it))),
            }
        }
        let is_missing = annotation.command_missing || commands.iter().any(Option::is_none);
        let commands = Vec::from_iter(commands.into_iter().flatten().map(prepare));
        let mut reading = shell::read_allowing(&commands, self.start.clone(), allowed);
        if is_missing {
            reading.unread = Some(Unread::NoCommand);
        } else if annotation.incomplete {
            reading.unread = Some(Unread::Limit);
        }
        Some(reading)
    }

    fn command(&self, pointer: &str) -> Option<Source> {
        Some(match self.text_or_words(pointer)? {
            // Tools differ on whether a lone item is a program or a script.
            Source::Words(mut words) if words.len() == 1 => Source::Script(words.remove(0)),
            command => command,
        })
    }

    /// `None` if the value is neither.
    fn text_or_words(&self, pointer: &str) -> Option<Source> {
        if let Some(script) = self.context.text(pointer) {
            return Some(Source::Script(script));
        }
        let word = |item| match item {
            Value::String(text) => Some(text),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        };
        let items: Vec<Value> = self.context.get(pointer).ok()??;
        let words = items.into_iter().map(word).collect::<Option<_>>()?;
        Some(Source::Words(words))
    }
}

fn with_arguments(program: &Source, arguments: &Source) -> Source {
    let quote = |word: &String| format!("'{}'", word.replace('\'', r"'\''"));
    let as_script = |source: &Source| match source {
        Source::Script(script) => script.clone(),
        Source::Words(words) => Vec::from_iter(words.iter().map(quote)).join(" "),
    };
    Source::Script(as_script(program) + " " + &as_script(arguments))
}
