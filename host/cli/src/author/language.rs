//! What `new` and `build` need to know of a language.

use anyhow::Result;

use super::project::Project;

/// [`Language::slow_first_call`] for a language whose stores do not start from a snapshot.
pub const PREPARE_LESS: &str = "Prepare less at the start: make tables constants, and compile a pattern only when a call needs it.";

/// One language. Its template is `templates/<name>/`, laid over `templates/common/`.
pub struct Language {
    /// As in `--lang` and plugin.toml.
    pub name: &'static str,
    /// The embedded folder that becomes a project's `sdk/`.
    pub sdk: &'static str,
    /// What `--target` may be. Empty if there is no choice.
    pub targets: &'static [&'static str],
    /// What to do if a store's first call takes far longer than its second.
    pub slow_first_call: &'static str,
    /// Whether its SDK can report the line at which a call ran out of time.
    pub traces_lines: bool,
    /// Compiles a project, whose `sdk/` is in place, to a core module or a component.
    pub build: fn(&Project, target: Option<&str>) -> Result<Vec<u8>>,
}
