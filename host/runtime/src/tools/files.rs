//! The tools that touch files.
//!
//! There are too many to list. So a tool's name says what it does, and the names of its arguments
//! say which of them hold a path.

use heck::ToSnakeCase;

use super::annotation::{Annotation, Effect};
use super::argument::Argument;
use super::name::{self, Match};

/// The coding agents' own tools, among them those whose names would say the wrong thing.
#[rustfmt::skip]
const AGENT_TOOLS: &[(&str, Effect)] = &[
    ("read", Effect::Read), ("lsp", Effect::Read), ("viewimage", Effect::Read),
    (READ_MANY_FILES, Effect::Read),
    ("grep", Effect::ReadTree), ("rg", Effect::ReadTree), ("searchfilecontent", Effect::ReadTree),
    ("glob", Effect::List),
    ("write", Effect::Write), ("edit", Effect::Write), ("multiedit", Effect::Write),
    ("notebookedit", Effect::Write), ("applypatch", Effect::Write),
];

/// Gemini CLI's tool, which takes patterns.
const READ_MANY_FILES: &str = "readmanyfiles";

/// By a word of the tool's name. The first row that has one decides.
#[rustfmt::skip]
const VERBS: &[(&[&str], Effect)] = &[
    (&["delete", "remove", "rm", "move", "mv", "rename"], Effect::WriteTree),
    (&["write", "edit", "editor", "create", "append", "insert", "replace", "patch", "save", "update",
       "copy", "cp", "download"], Effect::Write),
    (&["grep"], Effect::ReadTree),
    (&["ls", "list", "glob", "tree", "stat", "info", "exists"], Effect::List),
    (&["read", "get", "view", "cat", "open", "search", "find", "show", "upload"], Effect::Read),
];

/// How the names of arguments that hold a path end.
#[rustfmt::skip]
const PATH_ENDINGS: &[&str] = &[
    "path", "paths", "file", "files", "filename", "filenames", "dir", "directory", "folder",
];
/// These hold a path only in a tool that transfers files. In another, `to` may be an address.
const SOURCES: &[&str] = &["source", "src", "from"];
const DESTINATIONS: &[&str] = &["destination", "dest", "dst", "to", "target", "moveto"];
const URLS: &[&str] = &["uri", "url"];
/// Of a search: the patterns for the files that it reads, and the directory that they count from.
const FILTERS: &[&str] = &["glob", "include", "includepattern"];
const SEARCH_ROOTS: &[&str] = &["path", "dirpath"];

/// What an argument holds.
#[derive(Clone, Copy)]
enum Role {
    Path(Effect),
    Url,
    Other,
}

/// What a tool's name says of it.
struct FileTool {
    effect: Effect,
    copies: bool,
    transfers: bool,
    patches: bool,
}

/// Describes a call of a tool that is no shell. Says whether it is one of the agents' own.
pub fn describe(tool: &str, args: &Argument<'_>, annotation: &mut Annotation) -> bool {
    let listed = AGENT_TOOLS.iter().find_map(|&(known, effect)| {
        let found = name::matches(tool, known).filter(|found| *found > Match::Suffix)?;
        Some((known, effect, found))
    });
    let file_tool = FileTool::new(tool, listed.map(|(_, effect, _)| effect), args);
    file_tool.add_files(args, annotation);
    if file_tool.effect == Effect::ReadTree {
        add_globs(args, FILTERS, annotation);
    } else if matches!(listed, Some((READ_MANY_FILES, ..))) {
        add_globs(args, &["include", "paths"], annotation);
    }
    matches!(listed, Some((.., Match::Whole)))
}

impl FileTool {
    fn new(tool: &str, listed: Option<Effect>, args: &Argument<'_>) -> Self {
        let without_server = tool.rsplit("__").next().unwrap_or(tool);
        let words = without_server.to_snake_case();
        let says = |any: &[&str]| words.split('_').any(|word| any.contains(&word));
        let by_verb = || VERBS.iter().find(|(verbs, _)| says(verbs)).map(|row| row.1);
        let mut effect = listed.or_else(by_verb).unwrap_or(Effect::Unknown);

        // Anthropic's text editor and its memory tool each have several commands.
        let is_editor = says(&["editor"]) || words.ends_with("edit_tool");
        let command = || args.value.get("command")?.as_str();
        if (is_editor || effect == Effect::Unknown) && command().as_deref() == Some("view") {
            effect = Effect::Read;
        }
        let copies = says(&["copy", "cp"]);
        Self {
            effect,
            copies,
            transfers: copies
                || effect == Effect::WriteTree
                || says(&["file", "upload", "download", "patch"]),
            patches: effect != Effect::List && says(&["patch", "applypatch", "diff"]),
        }
    }

    fn role(&self, key: &str) -> Role {
        if self.copies && name::starts_with_any(key, SOURCES) {
            Role::Path(Effect::ReadTree)
        } else if name::ends_with_any(key, PATH_ENDINGS)
            || self.transfers && (name::is_any(key, SOURCES) || name::is_any(key, DESTINATIONS))
        {
            Role::Path(self.effect)
        } else if name::is_any(key, URLS) {
            Role::Url
        } else {
            Role::Other
        }
    }

    fn add_files(&self, args: &Argument<'_>, annotation: &mut Annotation) {
        let is_file_url = |string: &Argument<'_>| {
            (string.value.as_str()).is_some_and(|it| it.starts_with("file:"))
        };
        let mut add = |role, string: &Argument<'_>| match role {
            Role::Path(effect) => annotation.add_path(string, effect),
            Role::Url if is_file_url(string) => annotation.add_path(string, self.effect),
            _ if self.patches => annotation.add_patch(string),
            _ => {}
        };
        args.each_string_by_role(Role::Other, &|key| self.role(key), &mut add);
    }
}

fn add_globs(args: &Argument<'_>, keys: &[&str], annotation: &mut Annotation) {
    let root = (args.value.members())
        .filter(|(key, _)| name::is_any(key, SEARCH_ROOTS))
        .find_map(|(_, value)| value.as_str());
    for (_, patterns) in args.members().filter(|(key, _)| name::is_any(key, keys)) {
        patterns.each_string(|it| annotation.add_glob(it, root.as_deref().unwrap_or(".")));
    }
}
