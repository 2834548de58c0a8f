//! Looks a call's tool up, and annotates its context.

use std::collections::BTreeMap;

use hookcell_core::{Context, InvalidContext, Json, JsonRef};

use super::annotation::Annotation;
use super::argument::{ARGUMENTS, Argument};
use super::files;
use super::name::{self, Match};
use super::shell::{self, Certainty};
use super::tool::Tool;

const ANNOTATION: &str = "/extensions/hookcell/tool";

/// The built-in tools, and an operator's.
pub(crate) struct Catalogue {
    /// Each with its name in the form that is compared.
    own: Vec<(String, Tool)>,
}

impl Catalogue {
    /// Of an operator's tools that match a call, the one with the longest name counts, and of
    /// those the first.
    pub fn new(own: &[Tool]) -> Self {
        let mut own = Vec::from_iter(
            own.iter()
                .map(|tool| (name::normalize(tool.name()), tool.clone())),
        );
        own.retain(|(name, _)| !name.is_empty());
        own.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
        Self { own }
    }

    /// The context with `extensions.hookcell.tool` set. The host calls this again after each
    /// transform, so that it stays true. The context is copied only if the annotation changes.
    pub fn annotate(&self, context: &Context) -> Result<Context, InvalidContext> {
        match self.next_annotation(context) {
            Some(annotation) => context.with_extension("hookcell", "tool", &annotation),
            None => Ok(context.clone()),
        }
    }

    /// `None` if the context is to stay as it is.
    fn next_annotation(&self, context: &Context) -> Option<Json> {
        let tool = context.tool_name()?;
        let member = |pointer| context.json().view().pointer(pointer).ok().flatten();
        let args = Argument::root(member(ARGUMENTS)?);
        let found = self.describe(tool, &args);
        let Some(present) = member(ANNOTATION) else {
            return found.map(Annotation::into_json);
        };
        let next = if present.get("derived").is_some() {
            // With nothing found, the paths of the earlier arguments must still go.
            found.unwrap_or_default().into_json()
        } else if present.get("command").and_then(JsonRef::as_str).is_some() {
            // The caller has described a tool of its own, which it knows better than we do.
            with_workdir(present, &args)?
        } else {
            let lists_files = present.get("files").is_some_and(|it| it.items().len() > 0);
            (found.filter(|found| found.has_command() || !lists_files)?).into_json()
        };
        (next.view() != present).then_some(next)
    }

    /// `None` if the tool is not known, and the call names no file.
    fn describe(&self, tool: &str, args: &Argument<'_>) -> Option<Annotation> {
        let mut annotation = Annotation::default();
        let matching =
            || (self.own.iter()).filter_map(|(name, own)| Some((own, name::matches(tool, name)?)));
        if let Some((own, found)) = matching().find(|(_, found)| *found > Match::Suffix) {
            own.describe(args, found, &mut annotation);
            return (!own.is_ignored()).then_some(annotation);
        }
        let is_known = describe_built_in(tool, args, &mut annotation);
        // A name that only ends like the operator's may be another tool's. So the table can add to
        // what the built-in rules find, and takes nothing away.
        if let Some((own, found)) = matching().next() {
            let was_missing = annotation.command_missing;
            own.describe(args, found, &mut annotation);
            annotation.command_missing = was_missing && !annotation.has_command();
        }
        (is_known || !annotation.is_empty()).then_some(annotation)
    }
}

/// Says whether the tool is one that is annotated even when its call shows nothing.
fn describe_built_in(tool: &str, args: &Argument<'_>, annotation: &mut Annotation) -> bool {
    if let Some(certainty) = shell::recognize(tool) {
        let is_shell = shell::describe(args, certainty, annotation);
        // A tool that only may be a shell may just as well touch the files that it is given.
        if is_shell && certainty > Certainty::Possible {
            return true;
        }
    }
    files::describe(tool, args, annotation)
}

/// A caller's annotation with `workdir` added, if it has none and the call has one.
fn with_workdir(present: JsonRef<'_>, args: &Argument<'_>) -> Option<Json> {
    let workdir = Json::from(shell::workdir(args)?.as_str());
    let mut members = BTreeMap::from_iter(present.members());
    members.entry("workdir").or_insert(workdir.view());
    Json::of(&members).ok()
}
