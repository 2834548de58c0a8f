//! The paths that the host lists for a call.

use tool_call::{File, FileAccess, ToolCall};

use crate::protection::Access;
use crate::search::Search;

pub fn search(call: &ToolCall, search: &mut Search) {
    search.enter(call.start());
    for glob in call.globs() {
        let directory = search.bases.resolve(&glob.directory, false);
        search.check(&directory.join(&glob.pattern, true), Access::Read);
    }
    for file in call.files().iter().filter(|file| !file.names_only) {
        search.check_written(&file.path, access(file));
    }
    if call.is_incomplete() {
        search.give_up();
    }
}

fn access(file: &File) -> Access {
    let access = match file.access {
        FileAccess::Read => Access::Read,
        FileAccess::Write if file.uncertain => Access::Unknown,
        FileAccess::Write => Access::Write,
    };
    if file.recursive {
        access.throughout()
    } else {
        access
    }
}
