//! The languages that `new` and `build` know.

mod c;
mod go;
mod javascript;
mod python;
mod rust;

use anyhow::{Result, anyhow};

use super::Project;

static ALL: &[&Language] = &[
    &rust::LANGUAGE,
    &python::LANGUAGE,
    &javascript::JAVASCRIPT,
    &javascript::TYPESCRIPT,
    &c::LANGUAGE,
    &go::LANGUAGE,
];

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

pub fn names() -> Vec<&'static str> {
    ALL.iter().map(|language| language.name).collect()
}

pub fn named(name: &str) -> Result<&'static Language> {
    let found = ALL.iter().find(|language| language.name == name);
    found.copied().ok_or_else(|| {
        let names = names().join(", ");
        anyhow!("`{name}` is not one of {names}")
    })
}
