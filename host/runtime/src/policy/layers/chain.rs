//! Finds the files of a stack, and their order.

use std::path::PathBuf;

use super::merge::merge;
use crate::error::LoadError;
use crate::files;
use crate::policy::config::Config;
use crate::policy::document;
use crate::policy::toml_source::TomlSource;

/// More than company, division, team, user and project need. Each layer may judge a step once
/// more for each layer below it.
const MAX_LAYERS: usize = 8;

impl Config {
    /// Stacks policies, highest first, as if each named the one before it in `extends`. A file that
    /// is reached twice counts once, at its highest place.
    ///
    /// A policy that has layers is stacked from its files' contents. So change its fields afterwards,
    /// since only a change to `plugins` is kept.
    ///
    /// # Errors
    /// If a lower one would loosen a higher one, or there are more than 8 layers.
    pub fn stack(configs: impl IntoIterator<Item = Self>) -> Result<Self, LoadError> {
        let (mut parts, mut seen) = (Vec::new(), Vec::new());
        for part in configs.into_iter().flat_map(into_parts) {
            let file = real_path(&part);
            if file.is_none() || !seen.contains(&file) {
                seen.push(file);
                parts.push(part);
            }
        }
        stacked(parts)
    }
}

/// `lowest` below all that its `extends` leads to.
pub fn follow(lowest: Config) -> Result<Config, LoadError> {
    let mut parts = vec![lowest];
    while let Some((path, place)) = parts.last().and_then(|part| part.extends.clone()) {
        let shown = path.display();
        let real = path.canonicalize().ok();
        if real.is_some() && parts.iter().any(|part| real_path(part) == real) {
            return Err(place.error(format!(
                "this leads back to {shown}, so the files extend each other in a circle: remove `extends` from the highest one"
            )));
        }
        if parts.len() == MAX_LAYERS {
            return Err(place.error(too_many()));
        }
        let unreadable = |why| {
            place.error(format!(
                "{shown}: {why}. Restore that file, or correct the path, which counts from this file"
            ))
        };
        let text = match path.is_file() || !path.exists() {
            true => files::read_text(files::open(&path)),
            false => Err("it is not a regular file".to_owned()),
        };
        let text = text.map_err(unreadable)?;
        if text.trim_start().starts_with('{') {
            return Err(place.error(format!("{shown}: {NO_DECLARATION}")));
        }
        parts.push(document::read(&TomlSource::new(&text, &path))?);
    }
    parts.reverse();
    stacked(parts)
}

const NO_DECLARATION: &str = "a host declaration states the whole policy, so it cannot be one of several layers: write it as a hookcell.toml";

fn stacked(mut parts: Vec<Config>) -> Result<Config, LoadError> {
    if parts.len() <= 1 {
        return Ok(parts.pop().unwrap_or_default());
    }
    if let Some(excess) = parts.get(MAX_LAYERS) {
        return Err(excess.error("extends", too_many()));
    }
    if let Some(declared) = parts.iter().find(|part| part.declared.is_some()) {
        return Err(declared.error("declaration", NO_DECLARATION));
    }
    merge(parts)
}

fn too_many() -> String {
    format!("a policy can have {MAX_LAYERS} layers at most: join some of the files")
}

/// Each file's own configuration, highest first.
fn into_parts(config: Config) -> Vec<Config> {
    let mut parts = config.parts.to_vec();
    match parts.last_mut() {
        Some(lowest) => lowest.plugins = config.plugins,
        None => parts.push(config),
    }
    parts
}

fn real_path(config: &Config) -> Option<PathBuf> {
    config.file()?.canonicalize().ok()
}
