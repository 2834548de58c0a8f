//! Tells interceptors where an agent works.

use hookcell::Step;
use serde_json::json;

/// `step` with the agent's working directory and the user's home in `extensions.hookcell`.
///
/// The session takes its first working directory as its project root.
pub fn located(step: Step, cwd: Option<&str>) -> Step {
    located_in_project(step, cwd, None)
}

/// As [`located`], for an agent that says where its project's root is.
pub fn located_in_project(step: Step, cwd: Option<&str>, project: Option<&str>) -> Step {
    let home = std::env::home_dir();
    let home = home.as_deref().and_then(|home| home.to_str());
    let mut location = json!({"cwd": cwd, "project": project, "home": home});
    if let Some(members) = location.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    step.with("extensions", json!({"hookcell": location}))
}
