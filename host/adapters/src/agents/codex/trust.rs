//! Whether the user has trusted the hook. Codex silently skips one that they have not.

use std::io::ErrorKind;
use std::path::Path;

use heck::ToSnakeCase;
use hookcell::{BoxError, Json};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::agents::check::Check;
use crate::agents::claude_style::settings::{HookSettings, InstalledHook};

/// The file beside the hooks that holds the trust: a digest of each handler, under its position.
pub const CONFIG: &str = "config.toml";
const PROJECT_CONFIG: &str = ".codex/config.toml";

pub fn check(settings: &HookSettings) -> Check {
    let file = settings.file.path().with_file_name(CONFIG);
    let config = match read(&file) {
        Ok(config) => config,
        Err(error) => return Check::Problem(format!("cannot read {}: {error}", file.display())),
    };
    if config["features"]["hooks"] == false {
        return Check::Problem(format!("features.hooks is false in {}", file.display()));
    }
    if read(Path::new(PROJECT_CONFIG)).is_ok_and(|project| project["features"]["hooks"] == false) {
        return Check::Problem(format!("features.hooks is false in {PROJECT_CONFIG}"));
    }
    let hooks = settings.installed().into_iter();
    let skipped = hooks.filter(|hook| !is_trusted(hook, settings.file.path(), &config));
    let skipped = Vec::from_iter(skipped.map(|hook| hook.event));
    if skipped.is_empty() {
        return Check::Passed("Codex trusts the hook".into());
    }
    Check::Problem(format!(
        "Codex skips the hook at {}. Start Codex, enter /hooks, and trust and enable each entry",
        skipped.join(", ")
    ))
}

fn read(file: &Path) -> Result<Value, BoxError> {
    match std::fs::read_to_string(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Value::Null),
        text => Ok(toml::from_str(&text?)?),
    }
}

fn is_trusted(hook: &InstalledHook, hooks_file: &Path, config: &Value) -> bool {
    let (event, (group, index)) = (hook.event.to_snake_case(), hook.position);
    let Some(digest) = digest(&event, hook) else {
        return false;
    };
    let trusted_as = |path: &Path| {
        let key = format!("{}:{event}:{group}:{index}", path.display());
        let state = &config["hooks"]["state"][key];
        state["trusted_hash"] == digest && state["enabled"] != false
    };
    // Codex may have resolved the links in its directory's path.
    let resolved = || {
        let directory = hooks_file.parent()?.canonicalize().ok()?;
        Some(directory.join(hooks_file.file_name()?))
    };
    trusted_as(hooks_file) || resolved().is_some_and(|path| trusted_as(&path))
}

fn digest(event: &str, hook: &InstalledHook) -> Option<String> {
    let mut handler = hook.handler.clone();
    handler["async"] = (handler["async"] == true).into();
    let mut identity = json!({"event_name": event, "hooks": [handler]});
    if let Some(matcher) = &hook.matcher {
        identity["matcher"] = matcher.as_str().into();
    }
    let text = Json::of(&identity).ok()?.view().canonical();
    Some(format!("sha256:{}", hex::encode(Sha256::digest(text))))
}
