//! The paths of a tool that is no shell.

use hookcell_guest::{Context, Result};
use serde::Deserialize;

use crate::patch;
use crate::protection::Access;
use crate::search::Search;

/// How the names of arguments that hold a path end, in lower case and without `_` and `-`.
#[rustfmt::skip]
const PATH_ENDINGS: &[&str] = &[
    "path", "paths", "file", "files", "filename", "filenames", "dir", "directory", "folder",
];
const SOURCES: &[&str] = &["source", "src", "from"];
const DESTINATIONS: &[&str] = &["destination", "dest", "dst", "to", "target"];

/// By a word of the tool's name; the first row that has one decides. `None` shows only names.
#[rustfmt::skip]
const VERBS: &[(&[&str], Option<Access>)] = &[
    (&["delete", "remove", "rm", "move", "mv", "rename"], Some(Access::WriteTree)),
    (&["write", "edit", "editor", "create", "append", "insert", "replace", "patch", "save", "update",
       "copy", "cp", "download"], Some(Access::Write)),
    (&["grep"], Some(Access::ReadTree)),
    (&["ls", "list", "glob", "tree", "stat", "info", "exists"], None),
    (&["read", "get", "view", "cat", "open", "search", "find", "show", "upload"], Some(Access::Read)),
];

/// An item of `extensions.hookcell.tool.files`.
#[derive(Deserialize)]
struct Listed {
    path: String,
    access: String,
}

pub fn search(context: &Context, search: &mut Search) -> Result<()> {
    let words = words(context.tool().unwrap_or_default());
    let says = |verbs: &[&str]| words.iter().any(|word| verbs.contains(&word.as_str()));
    let by_name = match VERBS.iter().find(|(verbs, _)| says(verbs)) {
        // Anthropic's text editor is one tool with several commands.
        _ if context.text("/target/command").as_deref() == Some("view") => Some(Access::Read),
        Some((_, access)) => *access,
        None => Some(Access::Unknown),
    };
    if by_name == Some(Access::ReadTree) {
        let root = context.text("/target/path").unwrap_or_else(|| ".".into());
        for filter in ["/target/glob", "/target/include"]
            .into_iter()
            .filter_map(|at| context.text(at))
        {
            search.check(
                &search.bases.resolve(&root, false).join(&filter, true),
                Access::Read,
            );
        }
    }

    let listed: Vec<Listed> = context
        .get("/extensions/hookcell/tool/files")?
        .unwrap_or_default();
    for file in &listed {
        let access = match (file.access.as_str(), by_name) {
            ("read", None) => continue,
            ("read", Some(Access::ReadTree)) => Access::ReadTree,
            ("read", _) => Access::Read,
            (_, Some(Access::WriteTree)) => Access::WriteTree,
            _ => Access::Write,
        };
        search.check_written(&file.path, access);
    }
    let Some(access) = by_name.filter(|_| listed.is_empty()) else {
        return Ok(());
    };

    let (is_patch, is_copy) = (says(&["patch", "diff"]), says(&["copy", "cp"]));
    let is_transfer =
        is_copy || access == Access::WriteTree || says(&["file", "upload", "download"]);
    for (pointer, text) in context.strings("/target") {
        let key = key(&pointer);
        let is_end = SOURCES.contains(&key.as_str()) || DESTINATIONS.contains(&key.as_str());
        if is_copy && SOURCES.iter().any(|source| key.starts_with(source)) {
            search.check_written(&text, Access::ReadTree);
        } else if PATH_ENDINGS.iter().any(|ending| key.ends_with(ending))
            || is_end && is_transfer
            || matches!(key.as_str(), "uri" | "url") && text.starts_with("file:")
        {
            search.check_written(&text, access);
        } else if is_patch {
            for file in patch::files(&text) {
                search.check_written(file, Access::Write);
            }
        }
    }
    Ok(())
}

/// Of the name without its MCP server, as in `mcp__fs__read_file` or `NotebookEdit`.
fn words(tool: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in tool.rsplit("__").next().unwrap_or_default().chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(c.to_ascii_lowercase());
        previous = c;
    }
    spaced
        .split(|c: char| !c.is_alphanumeric())
        .map(Into::into)
        .collect()
}

/// The nearest member's name, passing over array indices.
fn key(pointer: &str) -> String {
    let is_name = |step: &&str| !step.bytes().all(|b| b.is_ascii_digit());
    let name = pointer.rsplit('/').find(is_name).unwrap_or_default();
    name.replace(['_', '-'], "").to_ascii_lowercase()
}
