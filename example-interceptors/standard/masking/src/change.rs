//! What a tool call writes, and what it only looks for or takes away.

mod command;
mod patch;
mod sed;

use std::collections::BTreeSet;

use hookcell_guest::{Context, Result};
use tool_call::{FileAccess, ToolCall, agent_place};

use crate::embedded;
use crate::file_kind::{FileKind, FileKinds, is_listed};

/// The arguments in which edit tools take the text to replace, without case and separators.
const OLD_TEXT: &str = "old oldstring oldstr oldtext oldcontent oldsource oldcode search \
    searchtext searchstring find findtext pattern needle regex targetcontent";

/// The arguments in which the model says what a call is for.
const REMARKS: &str = "description explanation justification instruction instructions";

/// Longer than any of those names.
const MAX_NAME: usize = 32;

/// What a call does to one file, or hands to one program.
pub struct Change {
    pub file: FileKind,
    /// Texts that must be in the file already.
    pub old: Vec<String>,
    /// Texts that it writes.
    pub new: Vec<String>,
}

impl Change {
    fn to(file: FileKind) -> Self {
        Self {
            file,
            old: Vec::new(),
            new: Vec::new(),
        }
    }
}

/// The changes of a call with these arguments, as JSON text. There are none if the host knows of
/// no command that it runs and no file that it writes.
pub fn changes(context: &Context, arguments: &str) -> Result<Vec<Change>> {
    let Some(call) = ToolCall::of(context, &agent_place(context, None, None))? else {
        return Ok(Vec::new());
    };
    let kinds = FileKinds::new(context);
    let written = call.files().iter();
    let written = written.filter(|file| matches!(file.access, FileAccess::Write));
    let file = written.map(|it| kinds.of(call.start(), &it.path)).max();
    if let Some(reading) = call.read_commands() {
        let mut texts = Vec::new();
        embedded::texts(arguments, |name, text| {
            if !is_named(REMARKS, name) {
                texts.push(text.to_owned());
            }
        });
        return Ok(command::changes(&reading, texts, file, &kinds));
    }
    let Some(file) = file else {
        return Ok(Vec::new());
    };
    // Code and data can start as a patch does, so the argument must be one that holds a patch:
    // the host found paths in it, or its name says so.
    let pointers = call.files().iter().map(|file| file.at.rsplit('/'));
    let with_paths = pointers.filter_map(|mut steps| steps.find(|it| it.parse::<u32>().is_err()));
    let with_paths = BTreeSet::from_iter(with_paths);
    let is_patch = |name: &str, text: &str| {
        name.len() <= MAX_NAME && with_paths.contains(name) && text.contains('\n')
            || is_named("patch diff", name) && patch::is_patch(text)
    };
    let (mut changes, mut edit) = (Vec::new(), Change::to(file));
    embedded::texts(arguments, |name, text| {
        if is_named(OLD_TEXT, name) {
            edit.old.push(text.into());
        } else if is_patch(name, text) {
            changes.extend(patch::changes(text, file, |it| kinds.of(call.start(), it)));
        } else if !is_named(REMARKS, name) {
            edit.new.push(text.into());
        }
    });
    changes.push(edit);
    Ok(changes)
}

fn is_named(list: &str, name: &str) -> bool {
    name.len() <= MAX_NAME && is_listed(list, &name.replace(['_', '-'], ""))
}
