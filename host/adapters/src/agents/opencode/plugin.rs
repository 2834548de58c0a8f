//! The plugin's file. It is the same for everyone, except for one line that holds the hook as JSON.

use serde::{Deserialize, Serialize};

use crate::agents::check::Check;
use crate::agents::command::HookCommand;
use crate::agents::hook_line::HookLine;
use crate::agents::settings::{SettingsError, SettingsFile};
use crate::agents::timeouts;

pub const AGENT: &str = "opencode";

const SOURCE: &str = include_str!("plugin.mjs");
const FIRST_WORDS: &str = "// Hookcell's plugin for OpenCode.";
const HOOK_LINE: &str = "const HOOK = ";

const NOT_OURS: &str = "`hookcell install` did not write it, or it is damaged. \
    OpenCode silently skips a plugin that does not parse. Move it away, and install again";

/// What the plugin runs.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hook {
    /// A line for `/bin/sh`.
    pub command: String,
    pub timeout_seconds: u32,
}

impl Hook {
    /// `None` if the file has no such line, or it is damaged.
    pub fn of(file: &SettingsFile) -> Option<Self> {
        let json = lines(file).find_map(|line| line.strip_prefix(HOOK_LINE))?;
        serde_json::from_str(json.trim_end().strip_suffix(';')?).ok()
    }

    /// JSON is also JavaScript, so no character of a path can end its string.
    fn plugin(&self) -> String {
        let line = |line: &str| match line.starts_with(HOOK_LINE) {
            true => format!("{HOOK_LINE}{};\n", serde_json::json!(self)),
            false => format!("{line}\n"),
        };
        SOURCE.lines().map(line).collect()
    }

    /// Whether `file` is the plugin that this version writes for this hook.
    fn is_in(&self, file: &SettingsFile) -> bool {
        lines(file).eq(self.plugin().lines())
    }
}

/// A byte order mark and CRLF change nothing for OpenCode.
fn lines(file: &SettingsFile) -> impl Iterator<Item = &str> {
    file.text().trim_start_matches('\u{feff}').lines()
}

/// Fails for a file of that name that may be the user's own work.
pub fn is_installed(file: &SettingsFile) -> Result<bool, SettingsError> {
    if lines(file).all(|line| line.trim().is_empty()) {
        Ok(false)
    } else if lines(file).any(|line| line.starts_with(FIRST_WORDS)) || Hook::of(file).is_some() {
        Ok(true)
    } else {
        Err(file.unusable(NOT_OURS))
    }
}

/// The text of a plugin that runs `command`.
pub fn install(file: &SettingsFile, command: &HookCommand) -> Result<String, SettingsError> {
    let earlier = is_installed(file)?.then(|| Hook::of(file)).flatten();
    let updated = || {
        let earlier = HookLine::parse(&earlier.as_ref()?.command, AGENT)?;
        Some(earlier.updated(&HookLine::parse(&command.line, AGENT)?, command.keep?))
    };
    let line = updated().unwrap_or_else(|| command.line.clone());
    let kept_deadline = HookLine::parse(&line, AGENT).map_or(0, |line| line.deadline_ms());
    let hook = Hook {
        timeout_seconds: match outlasts(command.timeout_seconds, kept_deadline) {
            true => command.timeout_seconds,
            false => timeouts::timeout_seconds(kept_deadline),
        },
        command: line,
    };
    Ok(match hook.is_in(file) {
        true => file.text().to_owned(),
        false => hook.plugin(),
    })
}

/// Only a comparison can tell that the file parses, since we have no JavaScript engine.
pub fn check(file: &SettingsFile) -> Check {
    let hook = Hook::of(file).filter(|hook| hook.is_in(file));
    let times = hook.and_then(|hook| {
        let deadline = HookLine::parse(&hook.command, AGENT)?.deadline_ms();
        Some((hook.timeout_seconds, deadline))
    });
    let problem = match times {
        Some((timeout, deadline)) if outlasts(timeout, deadline) => {
            return Check::Passed("The plugin is as `install` writes it".into());
        }
        Some(_) => "The plugin needs a timeout above the hook's own deadline",
        None => {
            "The plugin was edited, is damaged or is from another version of Hookcell, \
             and OpenCode silently skips one that does not parse"
        }
    };
    let flag = file.scope().flag();
    Check::Problem(format!(
        "{problem}. `hookcell install {AGENT}{flag}` repairs this"
    ))
}

fn outlasts(timeout_seconds: u32, deadline_ms: u32) -> bool {
    u64::from(timeout_seconds) * 1000 > u64::from(deadline_ms)
}
