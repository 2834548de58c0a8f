//! Whether Copilot will run the hook at every event, and obey it.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde_json::Value;

use super::settings::{DISABLE_ALL_HOOKS, EVENTS, Handler, HookFile, START_UP_FILE};
use super::{DIRECTORY, NAME, SETTINGS};
use crate::agents::check::Check;
use crate::agents::claude_style::document::{parse_with_comments, value};
use crate::agents::hook_line::HookLine;
use crate::agents::settings::{Scope, SettingsFile};

/// In a trusted project, each of these can turn off all hooks but the machine's.
const PROJECT_SETTINGS: [&str; 4] = [
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
];

pub fn all(hooks: &HookFile) -> Vec<Check> {
    let (scope, handlers) = (hooks.file.scope(), hooks.handlers());
    let at_events = EVENTS.into_iter().filter_map(|(event, can_block)| {
        let found = Vec::from_iter(handlers.iter().filter(|handler| handler.event == event));
        let defect = defect(&found, can_block)?;
        Some(format!("At {event} the hook {defect}"))
    });
    let of_file =
        why_ignored(hooks).map(|why| format!("Copilot CLI ignores the file, since {why}"));
    let repair = format!("`hookcell install {NAME}{}` repairs this", scope.flag());
    let problems = of_file.into_iter().chain(at_events);
    let mut checks = Vec::from_iter(problems.map(|it| Check::Problem(format!("{it}. {repair}"))));
    if checks.is_empty() {
        checks.push(Check::Passed("The hook is set at every event".into()));
    }
    match scope {
        Scope::User => checks.extend(project_switches().into_iter().chain(user_switches())),
        Scope::System => checks.extend(ownership(hooks.file.path())),
    }
    checks
}

fn why_ignored(hooks: &HookFile) -> Option<&'static str> {
    let top = hooks.value();
    if hooks.file.text().starts_with('\u{feff}') {
        Some("it starts with a byte order mark")
    } else if top.get("version").is_some_and(|version| version != 1) {
        Some("its version is not 1")
    } else if top[DISABLE_ALL_HOOKS] == true {
        Some("it sets disableAllHooks")
    } else {
        None
    }
}

fn defect(found: &[&Handler], can_block: bool) -> Option<&'static str> {
    let handler = match found {
        [] => return Some("is missing"),
        [handler] => handler,
        _ => return Some("is set more than once"),
    };
    if handler.members.get("matcher").is_some() {
        Some("runs only for some calls")
    } else if !can_block {
        None
    } else if !handler.blocks_on_failure() {
        Some("does not end in its `|| { …; exit 2; }`, so a crash would let the step through")
    } else if !handler.outlasts(&HookLine::parse(&handler.line(), NAME)?) {
        Some("needs a timeout above its own deadline")
    } else if handler.members["env"][START_UP_FILE] != "" {
        Some("does not clear BASH_ENV, so a start-up file could spoil its reply")
    } else {
        None
    }
}

fn project_switches() -> Vec<Check> {
    let here = std::env::current_dir().unwrap_or_default();
    let root = here.ancestors().find(|path| path.join(".git").exists());
    let files = PROJECT_SETTINGS.map(|name| root.unwrap_or(&here).join(name));
    let switches = files
        .iter()
        .filter(|it| read(it)[DISABLE_ALL_HOOKS] == true);
    Vec::from_iter(switches.map(|path| {
        Check::Problem(format!(
            "{DISABLE_ALL_HOOKS} is set in {}, so the hook is off once you trust this project",
            path.display()
        ))
    }))
}

/// `disabledHooks` names each hook by a hash, so it cannot be told whether ours is among them.
fn user_switches() -> Option<Check> {
    let path = DIRECTORY.path_of(SETTINGS).ok()?;
    let settings = read(&path);
    let key = if settings[DISABLE_ALL_HOOKS] == true {
        DISABLE_ALL_HOOKS
    } else {
        settings["disabledHooks"].get(0).map(|_| "disabledHooks")?
    };
    Some(Check::Warning(format!(
        "{key} is set in {}, which may turn the hook off. /env in Copilot CLI lists the hooks that run",
        path.display()
    )))
}

fn ownership(path: &Path) -> Option<Check> {
    let found = path.metadata().ok()?;
    let problem =
        "Copilot CLI ignores the file unless it belongs to root, and only root can write to it";
    (found.uid() != 0 || found.mode() & 0o022 != 0).then(|| Check::Problem(problem.into()))
}

/// Null, if the file cannot be read.
fn read(path: &Path) -> Value {
    let file = SettingsFile::read(path.to_owned()).ok();
    let document = file.and_then(|file| parse_with_comments(file.text()).ok());
    document.as_ref().map(value).unwrap_or_default()
}
