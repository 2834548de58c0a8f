//! The directories that paths count from.

use hookcell_guest::Context;
use shell::Place;

/// The agent's working directory, home and project root.
///
/// If the context has only one of `cwd` and `project`, it stands for both. `default_cwd` and
/// `default_home` are for a context that does not say.
pub fn agent_place(
    context: &Context,
    default_cwd: Option<&str>,
    default_home: Option<&str>,
) -> Place {
    let [cwd, home, project] =
        ["cwd", "home", "project"].map(|key| context.text(&format!("/extensions/hookcell/{key}")));
    let (cwd, project) = (cwd.as_deref(), project.as_deref());
    Place::new(
        cwd.or(project).or(default_cwd),
        home.as_deref().or(default_home),
    )
    .in_project(project)
}
