//! Tells interceptors where an agent works.

use hookcell::Step;
use serde_json::json;

/// `step` with the agent's working directory and the user's home in `extensions.hookcell`.
pub fn located(step: Step, cwd: Option<&str>) -> Step {
    let mut place =
        json!({"cwd": cwd, "home": std::env::home_dir().as_deref().and_then(|home| home.to_str())});
    if let Some(members) = place.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    step.with("extensions", json!({"hookcell": place}))
}
