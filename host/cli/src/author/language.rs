//! What `new` and `build` need to know of a language.

use anyhow::Result;

use super::project::Project;

/// One language. Its template is `templates/<name>/`, laid over `templates/common/`.
pub struct Language {
    /// As in `--lang` and plugin.toml.
    pub name: &'static str,
    /// The embedded folder that becomes a project's `sdk/`.
    pub sdk: &'static str,
    /// What `--target` may be. Empty if there is no choice.
    pub targets: &'static [&'static str],
    /// Compiles a project, whose `sdk/` is in place, to a core module or a component.
    pub build: fn(&Project, target: Option<&str>) -> Result<Vec<u8>>,
}
