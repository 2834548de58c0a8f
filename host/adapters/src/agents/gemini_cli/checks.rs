//! Whether Gemini CLI will run the hook in one of its settings files, in this directory.

use super::settings::{BYTE_ORDER_MARK, HAS_BYTE_ORDER_MARK, SUBSCRIPTIONS};
use super::switches::{self, Layers};
use crate::agents::check::Check;
use crate::agents::claude_style::checks::handlers;
use crate::agents::claude_style::settings::HookSettings;
use crate::agents::ownership::why_replaceable;
use crate::agents::settings::Scope;

pub fn all(settings: &HookSettings) -> Vec<Check> {
    let file = settings.file;
    let mut found = handlers(settings, SUBSCRIPTIONS);
    if file.text().starts_with(BYTE_ORDER_MARK) {
        found.push(Check::Problem(HAS_BYTE_ORDER_MARK.into()));
    }
    if file.scope() == Scope::System
        && let Some(why) = why_replaceable(file.path())
    {
        found.push(Check::Problem(format!(
            "Gemini CLI skips this file, since {why}"
        )));
    }
    let layers = Layers::read();
    found.extend(layers.check_enabled());
    found.extend(layers.check_disabled(&settings.installed()));
    found.extend(layers.check_trust());
    found.extend(switches::check_env_file());
    found
}
