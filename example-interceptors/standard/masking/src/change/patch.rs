//! Splits a patch into the lines that it adds and those that it removes or quotes as context.

use super::Change;
use crate::file_kind::FileKind;

/// How a patch starts: in Codex's format, as a unified diff, or as blocks to search and replace.
const STARTS: [&str; 8] = [
    "*** Begin Patch",
    "*** Update File:",
    "diff ",
    "Index: ",
    "--- ",
    "@@",
    "<<<<<<< SEARCH",
    "------- SEARCH",
];

/// The lines that name the file whose changes follow.
const HEADERS: [&str; 3] = ["*** Add File:", "*** Update File:", "*** Move to:"];

pub fn is_patch(text: &str) -> bool {
    let text = text.trim_start();
    STARTS.iter().any(|start| text.starts_with(start))
}

/// One change for each file. `unnamed` is the kind of file where the patch names none.
pub fn changes(patch: &str, unnamed: FileKind, kind: impl Fn(&str) -> FileKind) -> Vec<Change> {
    let mut files = vec![(unnamed, String::new(), String::new())];
    let (mut block, mut previous) = (Block::None, "");
    for line in patch.split_inclusive('\n') {
        let trimmed = line.trim();
        let path = HEADERS.iter().find_map(|it| trimmed.strip_prefix(it));
        let in_diff = line.strip_prefix("+++ ");
        let in_diff = in_diff.filter(|_| previous.starts_with("--- "));
        if let Some(path) = path.or(in_diff) {
            let path = path.split('\t').next().unwrap_or_default();
            let path = path.trim().trim_matches('"');
            files.push((kind(path), String::new(), String::new()));
        }
        block = block.after(trimmed);
        let is_old = match block {
            Block::None => line.starts_with(['-', ' ', '@']),
            Block::Search => true,
            Block::Replace => false,
        };
        let (_, old, new) = files.last_mut().expect("it starts with one");
        match (is_old, block) {
            // With its sign, as the detectors see it in the call.
            (true, _) => old.push_str(line),
            (false, Block::None) => new.push_str(line.strip_prefix('+').unwrap_or(line)),
            (false, _) => new.push_str(line),
        }
        previous = line;
    }
    let changes = files.into_iter().map(|(file, old, new)| Change {
        file,
        old: vec![old],
        new: vec![new],
    });
    changes.collect()
}

/// The half of a block to search and replace that a line is in.
#[derive(Clone, Copy)]
enum Block {
    None,
    Search,
    Replace,
}

impl Block {
    fn after(self, line: &str) -> Self {
        match (self, line) {
            (_, "<<<<<<< SEARCH" | "------- SEARCH") => Self::Search,
            (Self::Search, "=======") => Self::Replace,
            _ => self,
        }
    }
}
