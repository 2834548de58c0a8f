//! A session's project root, which stays put while the agent's working directory moves.

use std::borrow::Cow;
use std::path::Path;

use hookcell_core::{Context, InvalidContext, Json, Point};

fn given<'a>(context: &'a Context, key: &str) -> Option<Cow<'a, str>> {
    context
        .json()
        .get("extensions")?
        .get("hookcell")?
        .get(key)?
        .as_str()
}

/// The root that the context names, else the stored one, else the working directory.
pub(super) fn root<'a>(context: &'a Context, stored: Option<&'a str>) -> Option<Cow<'a, str>> {
    given(context, "project").or_else(|| {
        let cwd = given(context, "cwd");
        // A session that is resumed outside its project has moved to another.
        let has_moved = |root: &&str| {
            context.point() == Point::AgentStartup
                && cwd
                    .as_deref()
                    .is_some_and(|cwd| !Path::new(cwd).starts_with(root))
        };
        stored
            .filter(|root| !has_moved(root))
            .map(Cow::from)
            .or(cwd)
    })
}

/// `context` with `root` as its `extensions.hookcell.project`.
pub(super) fn attach(context: &Context, root: &str) -> Result<Context, InvalidContext> {
    match given(context, "project") {
        Some(_) => Ok(context.clone()),
        None => context.with_extension("hookcell", "project", &Json::from(root)),
    }
}
