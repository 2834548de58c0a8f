//! An operator's description of a tool.

use std::ops::Not;

use hookcell_core::Json;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::annotation::{Annotation, Effect};
use super::argument::Argument;
use super::name::{self, Match};
use super::shell::{self, Certainty};

/// A `[[tool]]` table, which adds a tool to the catalogue or replaces what is known of one.
///
/// It is made by deserializing, which checks it, or with [`Tool::shell`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "ToolTable")]
pub struct Tool(ToolTable);

/// Each argument is given by its name, or by a JSON pointer from the arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ToolTable {
    /// The tool's name, with or without its server.
    name: String,
    /// It runs the shell command in an argument with a usual name, such as `command`.
    #[serde(default, skip_serializing_if = "Not::not")]
    shell: bool,
    /// The argument that holds its shell command.
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    /// The argument that holds a list of shell commands.
    #[serde(skip_serializing_if = "Option::is_none")]
    commands: Option<String>,
    /// The argument that holds the command's further words.
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<String>,
    /// A call may come without a command.
    #[serde(default, skip_serializing_if = "Not::not")]
    command_optional: bool,
    /// The argument that holds its working directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    workdir: Option<String>,
    /// Arguments that name files which it reads.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    read: Vec<String>,
    /// Arguments that name directories which it reads, with all below them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    read_tree: Vec<String>,
    /// Arguments that name files which it changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    write: Vec<String>,
    /// Arguments that name directories which it changes, with all below them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    write_tree: Vec<String>,
    /// Arguments that hold a patch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    patch: Vec<String>,
    /// It runs no command and touches no file.
    #[serde(default, skip_serializing_if = "Not::not")]
    ignore: bool,
}

impl Tool {
    /// A tool that runs the shell command in an argument with a usual name, such as `command` or
    /// `cmd`. It is the table with this `name` and `shell = true`.
    pub fn shell(name: impl Into<String>) -> Self {
        Self(ToolTable {
            name: name.into(),
            shell: true,
            ..ToolTable::default()
        })
    }

    /// The name as it was written.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Adds what the table says of a call to a tool whose name matched so.
    pub(super) fn describe(&self, args: &Argument<'_>, found: Match, annotation: &mut Annotation) {
        let table = &self.0;
        let is_sure = found > Match::Suffix;
        if table.shell {
            let certainty = if is_sure {
                Certainty::Sure
            } else {
                Certainty::Likely
            };
            shell::describe(args, certainty, annotation);
        } else if table.runs_commands() {
            if let Some(command) = select(args, &table.command) {
                annotation.add_command(&command);
            }
            if let Some(scripts) = select(args, &table.commands) {
                annotation.add_scripts(&scripts);
            }
            annotation.command_missing = is_sure && !annotation.has_command();
        }
        annotation.command_missing &= !table.command_optional;
        if let Some(arguments) = select(args, &table.arguments) {
            annotation.arguments = Some(arguments.pointer());
        }
        if let Some(workdir) = select(args, &table.workdir) {
            annotation.workdir = Some(workdir.pointer());
        }
        for (_, selectors, effect) in table.paths() {
            for paths in selectors.iter().filter_map(|it| args.select(it)) {
                paths.each_string(|path| annotation.add_path(path, effect));
            }
        }
        for patches in table.patch.iter().filter_map(|it| args.select(it)) {
            patches.each_string(|patch| annotation.add_patch(patch));
        }
    }

    pub(crate) fn is_ignored(&self) -> bool {
        self.0.ignore
    }
}

fn select<'a>(args: &'a Argument<'a>, selector: &'a Option<String>) -> Option<Argument<'a>> {
    args.select(selector.as_deref()?)
}

impl ToolTable {
    fn runs_commands(&self) -> bool {
        self.shell || self.command.is_some() || self.commands.is_some()
    }

    fn paths(&self) -> [(&'static str, &[String], Effect); 4] {
        [
            ("read", &self.read, Effect::Read),
            ("read_tree", &self.read_tree, Effect::ReadTree),
            ("write", &self.write, Effect::Write),
            ("write_tree", &self.write_tree, Effect::WriteTree),
        ]
    }

    /// Every argument that the table names, with the key that names it.
    fn selectors(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let others = [
            ("command", self.command.as_slice()),
            ("commands", self.commands.as_slice()),
            ("arguments", self.arguments.as_slice()),
            ("workdir", self.workdir.as_slice()),
            ("patch", self.patch.as_slice()),
        ];
        let paths = self.paths().map(|(key, selectors, _)| (key, selectors));
        (others.into_iter().chain(paths))
            .flat_map(|(key, selectors)| selectors.iter().map(move |selector| (key, selector)))
    }

    fn check(&self) -> Result<(), String> {
        if name::normalize(&self.name).is_empty() || self.name.contains(['*', '?']) {
            return Err(
                "`name` must be one tool's name, with or without its server; it takes no wildcard"
                    .into(),
            );
        }
        for (key, selector) in self.selectors() {
            let is_bad_pointer =
                selector.starts_with('/') && Json::null().view().pointer(selector).is_err();
            if selector.is_empty() || is_bad_pointer {
                return Err(format!(
                    "`{key}` must be an argument's name, or a JSON pointer such as \"/options/path\""
                ));
            }
        }
        let touches_files =
            !self.patch.is_empty() || self.paths().iter().any(|(_, list, _)| !list.is_empty());
        let problem = if self.ignore && (self.shell || self.selectors().next().is_some()) {
            "`ignore` says that it runs no command and touches no file: remove `ignore`, or the other keys"
        } else if !(self.ignore || self.runs_commands() || touches_files) {
            "say what it does, with `shell`, `command`, `commands`, `read`, `read_tree`, `write`, `write_tree` or `patch`, or set `ignore = true`"
        } else if self.shell && (self.command.is_some() || self.commands.is_some()) {
            "`shell` looks for the command under the usual names: remove it, since you name the argument"
        } else if !self.runs_commands() && (self.command_optional || self.arguments.is_some()) {
            "`arguments` and `command_optional` need `shell`, `command` or `commands`"
        } else {
            return Ok(());
        };
        Err(problem.into())
    }
}

impl TryFrom<ToolTable> for Tool {
    type Error = String;

    fn try_from(table: ToolTable) -> Result<Self, String> {
        match table.check() {
            Ok(()) => Ok(Self(table)),
            Err(problem) => Err(format!("the tool `{}`: {problem}", table.name)),
        }
    }
}
