//! The languages that `new` and `build` know.

mod c;
mod go;
mod javascript;
mod python;
mod rust;

use anyhow::{Result, anyhow};

use super::language::Language;

static ALL: &[&Language] = &[
    &rust::LANGUAGE,
    &python::LANGUAGE,
    &javascript::JAVASCRIPT,
    &javascript::TYPESCRIPT,
    &c::LANGUAGE,
    &go::LANGUAGE,
];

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
