//! `extensions.hookcell`: what a plugin needs to know of a call, whichever agent makes it.

use hookcell_core::{Context, InvalidContext, Json, JsonRef};
use serde::Serialize;

const ARGS: &str = "/tool_call/args";

/// Tools that run a shell command, and the argument that holds it.
const SHELLS: &[(&str, &str)] = &[
    ("Bash", "command"),
    ("Monitor", "command"),
    ("shell", "command"),
    ("shell_command", "command"),
    ("exec_command", "cmd"),
];

/// Tools that take a path, and the argument that holds it.
const FILE_TOOLS: &[(&str, &str, Access)] = &[
    ("Read", "file_path", Access::Read),
    ("Grep", "path", Access::Read),
    ("Glob", "path", Access::Read),
    ("LSP", "filePath", Access::Read),
    ("view_image", "path", Access::Read),
    ("Write", "file_path", Access::Write),
    ("Edit", "file_path", Access::Write),
    ("MultiEdit", "file_path", Access::Write),
    ("NotebookEdit", "notebook_path", Access::Write),
];

const PATCH_HEADERS: [&str; 4] = [
    "*** Add File:",
    "*** Update File:",
    "*** Delete File:",
    "*** Move to:",
];

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Access {
    Read,
    Write,
}

#[derive(Serialize)]
struct View {
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    files: Vec<File>,
}

#[derive(Serialize)]
struct File {
    path: String,
    access: Access,
    at: String,
}

/// An operator's addition to the catalogue: a `[[tool]]` table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    name: String,
}

impl Tool {
    /// A tool that runs the shell command in its `command` or `cmd` argument.
    pub fn shell(name: impl Into<String>) -> Self {
        Self { name: name.into() }
    }
}

/// The built-in tools, and an operator's.
pub(crate) struct Catalogue;

impl Catalogue {
    pub fn new(_own: &[Tool]) -> Self {
        Self
    }

    pub fn annotate(&self, context: &Context) -> Result<Context, InvalidContext> {
        annotate(context)
    }
}

/// Sets `extensions.hookcell.tool` for the agents' own tools. The host calls it again after each
/// transform, so it stays true.
fn annotate(context: &Context) -> Result<Context, InvalidContext> {
    let args = context.json().view().pointer(ARGS).ok().flatten();
    match context
        .tool_name()
        .zip(args)
        .and_then(|(tool, args)| view(tool, args))
    {
        Some(view) => {
            context.with_extension("hookcell", "tool", &Json::of(&view).expect("strings only"))
        }
        None => Ok(context.clone()),
    }
}

fn view(tool: &str, args: JsonRef<'_>) -> Option<View> {
    let file = |path: &str, access, key: &str| File {
        path: path.to_owned(),
        access,
        at: format!("{ARGS}/{key}"),
    };
    if let Some((_, key)) = SHELLS.iter().find(|(name, _)| *name == tool) {
        return Some(View {
            command: args.get(key).map(|_| format!("{ARGS}/{key}")),
            files: Vec::new(),
        });
    }
    if tool == "apply_patch" {
        let mut files = Vec::new();
        for (key, patch) in args
            .members()
            .filter_map(|(key, value)| Some((key, value.as_str()?)))
        {
            if matches!(key, "command" | "input" | "patch") {
                files.extend(patched_paths(&patch).map(|path| file(path, Access::Write, key)));
            }
        }
        return Some(View {
            command: None,
            files,
        });
    }
    let (_, key, access) = FILE_TOOLS.iter().find(|(name, ..)| *name == tool)?;
    let path = args.get(key).and_then(JsonRef::as_str);
    Some(View {
        command: None,
        files: path
            .map(|path| file(&path, *access, key))
            .into_iter()
            .collect(),
    })
}

/// Codex trims each line before it looks for a header, so an indented one counts.
fn patched_paths(patch: &str) -> impl Iterator<Item = &str> {
    let header = |line| {
        PATCH_HEADERS
            .iter()
            .find_map(|header| str::trim(line).strip_prefix(header))
    };
    patch.lines().filter_map(header).map(str::trim)
}
