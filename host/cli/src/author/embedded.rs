//! The SDKs, templates and WIT that the binary carries. `build.rs` lists them from this crate's
//! `sdk/`, `templates/` and `wit/`, following links and dropping a final `.in` from names.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// The files below `folder`, such as `sdk/rust`, as (path within it, text).
pub fn files(folder: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES.iter().filter_map(move |(path, text)| {
        Some((path.strip_prefix(folder)?.strip_prefix('/')?, *text))
    })
}

/// Copies the files below `folder` into `dir`, where none of them may exist yet.
pub fn extract(folder: &str, dir: &Path) -> Result<()> {
    files(folder).try_for_each(|(path, text)| create(&dir.join(path), text))
}

/// Writes a file that must not exist yet, and makes its folders.
pub fn create(path: &Path, text: &str) -> Result<()> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| File::create_new(path)?.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
}
