//! The path by which an agent is to start Hookcell.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The absolute path that this program was started by, with no link in it resolved. A package
/// manager repoints its link at an upgrade, and deletes the file that the link led to.
///
/// # Errors
/// If the running program's path is unknown.
pub fn own_path() -> io::Result<PathBuf> {
    let real = std::env::current_exe()?;
    let name = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let candidates = if name.as_os_str().as_encoded_bytes().contains(&b'/') {
        vec![name]
    } else {
        let search = std::env::var_os("PATH").unwrap_or_default();
        Vec::from_iter(std::env::split_paths(&search).map(|directory| directory.join(&name)))
    };
    let found = candidates.into_iter().find(|path| same_file(path, &real));
    // A path through `/proc` or `/dev/fd` leads elsewhere for any other process.
    let lasting = |path: &PathBuf| !path.starts_with("/proc") && !path.starts_with("/dev/fd");
    let found = found.and_then(|path| absolute(&path).ok()).filter(lasting);
    Ok(found.unwrap_or(real))
}

/// Counts from the working directory as the shell spells it, which keeps the links on the way there.
fn absolute(path: &Path) -> io::Result<PathBuf> {
    let spelled = std::env::var_os("PWD").map(PathBuf::from);
    let spelled = spelled.filter(|here| here.is_absolute() && same_file(here, Path::new(".")));
    std::path::absolute(spelled.unwrap_or_default().join(path))
}

/// Whether `word`, from an agent's settings, names any copy of Hookcell.
pub(crate) fn is_hookcell(word: &str) -> bool {
    let name = Path::new(word).file_name().unwrap_or_default();
    name.to_string_lossy().starts_with("hookcell") || leads_here(word)
}

/// Whether the program `old` may stay in an agent's settings, where `new` would be written. A link
/// that leads here is not given up for the file itself.
pub(crate) fn is_as_good(old: &str, new: &str) -> bool {
    let has_no_link = Path::new(new)
        .canonicalize()
        .is_ok_and(|real| real == Path::new(new));
    old == new || (has_no_link && leads_here(old))
}

/// Whether `word` is a whole path that leads to the running program.
fn leads_here(word: &str) -> bool {
    let path = hookcell::resolve_path(Path::new(word), Path::new(""));
    let own = std::env::current_exe();
    matches!((path, own), (Ok(path), Ok(own)) if path.is_absolute() && same_file(&path, &own))
}

/// Whether both paths lead to one file that exists.
fn same_file(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    identity(one).is_some_and(|one| Some(one) == identity(other))
}
