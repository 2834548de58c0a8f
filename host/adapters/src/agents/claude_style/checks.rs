//! Whether the settings make the agent run the hook at every event, and wait for it.

use crate::agents::check::Check;
use crate::agents::claude_style::settings::{Dialect, HookSettings, InstalledHook, Subscription};
use crate::agents::command::OR_DENY;
use crate::agents::hook_line::HookLine;

/// A problem for each subscription whose handler is not sound, or else one passed check.
pub fn handlers(settings: &HookSettings, subscriptions: &[Subscription]) -> Vec<Check> {
    let hooks = settings.installed();
    let mut checks = Vec::from_iter(subscriptions.iter().filter_map(|subscription| {
        let (event, defect) = (subscription.event, defect(settings, subscription, &hooks)?);
        let problem = format!("At {event} the hook {defect}");
        Some(repaired_by_install(settings, &problem))
    }));
    if checks.is_empty() {
        checks.push(Check::Passed("The hook is set at every event".into()));
    }
    checks
}

pub fn repaired_by_install(settings: &HookSettings, problem: &str) -> Check {
    let (agent, flag) = (settings.agent, settings.file.scope().flag());
    Check::Problem(format!(
        "{problem}. `hookcell install {agent}{flag}` repairs this"
    ))
}

fn defect(
    settings: &HookSettings,
    subscription: &Subscription,
    hooks: &[InstalledHook],
) -> Option<&'static str> {
    let found = Vec::from_iter(hooks.iter().filter(|hook| hook.event == subscription.event));
    let hook = match found[..] {
        [] => return Some("is missing"),
        [hook] => hook,
        _ => return Some("is set more than once"),
    };
    let (handler, fails_closed) = (&hook.handler, subscription.fails_closed);
    let deadline = HookLine::parse(hook.command(), settings.agent)?.deadline_ms();
    let waits = settings.dialect.outlasts(&handler["timeout"], deadline);
    let has_on_failure = settings.dialect == Dialect::Original;
    if !hook.matches_all() || handler.get("if").is_some() {
        Some("runs only for some calls")
    } else if handler["async"] == true {
        Some("is async, so its answer is ignored")
    } else if fails_closed && !has_on_failure && !hook.command().contains(OR_DENY) {
        Some("does not end in its `|| { …; exit 2; }`, so a crash would let the action through")
    } else if fails_closed && has_on_failure && handler["onFailure"] != "block" {
        Some("lacks \"onFailure\": \"block\", so a crash would let the action through")
    } else if !fails_closed && handler["onFailure"] == "block" {
        Some("has an onFailure, which does harm there")
    } else if fails_closed && !waits {
        Some("needs a timeout above its own deadline")
    } else {
        None
    }
}
